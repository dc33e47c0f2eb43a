name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Some tests run the first release, from the history.
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends syncthing rclone
          make lint
      - if: runner.os != 'Windows'
        run: make test
      - if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install --editable '.[dev]'
          python -X utf8 -m pytest -n auto --dist worksteal
