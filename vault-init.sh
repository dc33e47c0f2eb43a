#!/usr/bin/env bash
# Make a memvault vault with nothing installed: bash vault-init.sh --dir DIR [--demo]
exec bash "$(dirname -- "${BASH_SOURCE[0]}")/scripts/vault-init.sh" "$@"
