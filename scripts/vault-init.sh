#!/usr/bin/env bash
# Make a memvault vault with nothing installed: bash vault-init.sh --dir DIR [--demo]
set -euo pipefail
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)

for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
  if "$python" -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec "$python" -S "$here/vault-init.py" "$@"
  fi
done
echo "error: memvault needs Python 3.11 or later, and none is on the PATH." >&2
echo "Install one, or name it: PYTHON=/path/to/python3 bash vault-init.sh ..." >&2
exit 2
