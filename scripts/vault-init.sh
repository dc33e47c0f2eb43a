#!/usr/bin/env bash
# Make a memvault vault with nothing installed: bash vault-init.sh --dir DIR [--demo]
set -euo pipefail
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)

for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
  if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec "$python" -S "$here/vault-init.py" "$@"
  fi
done
found=$("${PYTHON:-python3}" --version 2>/dev/null) || found="no Python"
echo "error: memvault needs Python 3.11 or later, and found $found." >&2
echo 'Get one from python.org, with `brew install python` or with `uv python install`.' >&2
echo "To name one that is not on the PATH: PYTHON=/path/to/python3 bash vault-init.sh ..." >&2
exit 2
