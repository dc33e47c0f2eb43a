#!/bin/sh
# Runs pytest, with the arguments given, on a real Windows Python under Wine. Needs wine, micromamba and pip.
# The first run sets up about 1.6 GB in WINE_DIR; remove that folder to start again.
set -eu

cd "$(dirname "$0")/.."
for program in wine micromamba; do
    command -v "$program" >/dev/null || {
        echo "make test-windows needs $program. On Debian: apt-get install wine wine64; for micromamba see mamba.readthedocs.io." >&2
        exit 1
    }
done

mkdir -p "${WINE_DIR:=.wine}/home"
folder=$(cd "$WINE_DIR" && pwd)
python=$folder/prefix/drive_c/py
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8 WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='

# Wine links its user folders to the home folder, so it gets an empty one. Python needs pipes there, not a terminal.
in_wine() { HOME=$folder/home "$@" </dev/null; }

if [ ! -e "$folder/ready" ]; then
    in_wine wine wineboot --init
    in_wine wine winecfg -v win10
    rm -rf "$python"
    # Under Wine 8, Python 3.12 crashes pytest, and a newer rpds-py does not load.
    micromamba create --quiet --yes --prefix "$python" --platform win-64 --channel conda-forge python=3.11
    rm -rf "${python:?}/lib" # It collides with Lib.
    "${PYTHON:-python3}" -m pip install --quiet --target "$python/Lib/site-packages" \
        --platform win_amd64 --python-version 3.11 --only-binary=:all: \
        pytest colorama tzdata hypothesis diff-match-patch skills-ref \
        PyYAML python-frontmatter jsonschema rpds-py==0.18.0 schedule rich
    touch "$folder/ready"
fi

# Compiled files name their source by its Windows path, so they are kept apart from those of other runs.
export PYTHONPYCACHEPREFIX='C:\pycache' PYTHONDONTWRITEBYTECODE=
# Asking the mount manager for the drive's serial number takes two fifths of each `stat`.
WINEDLLOVERRIDES="mountmgr.sys,$WINEDLLOVERRIDES"
# The tests' own files are UTF-8. The processes that they start do not inherit -X, and get Windows' code page.
{
    status=0
    in_wine wine 'C:\py\python.exe' -X utf8 -m pytest -p no:cacheprovider "$@" 2>&1 || status=$?
    echo "$status" >"$folder/status.$$"
} | cat
status=$(cat "$folder/status.$$")
rm "$folder/status.$$"
exit "$status"
