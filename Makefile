PYTHON ?= python3
BIN := .venv/bin

.PHONY: test test-windows test-hosts lint format docs schedules bench recall standing

# Many tests start a process, and each would otherwise compile the source again.
test: .venv/ready
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto --dist worksteal $(PYTEST_FLAGS)

# The same tests on a Windows Python under Wine, which is set up in WINE_DIR (default .wine) on the first run.
test-windows:
	PYTHON='$(PYTHON)' sh tests/wine.sh $(PYTEST_FLAGS)

# Real agent hosts from npm, each in a scratch home folder, against a loopback stand-in for the model.
# Not under /tmp, which their sandboxes leave writable. On Linux the sandboxes need bubblewrap and socat.
HOSTS_DIR ?= /var/tmp/memvault-hosts
test-hosts: .venv/ready
	mkdir -p '$(HOSTS_DIR)'
	cp tests/real_hosts/package.json '$(HOSTS_DIR)'
	npm update --prefix '$(HOSTS_DIR)' --no-audit --no-fund
	PATH='$(HOSTS_DIR)/node_modules/.bin':"$$PATH" $(BIN)/python -m pytest -v --basetemp='$(HOSTS_DIR)/runs' \
		tests/real_hosts/chats.py $(PYTEST_FLAGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache

format: .venv/ready
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Rewrites docs/commands.md from the commands' own help.
docs: .venv/ready
	PYTHONPATH=src $(BIN)/python tests/project/reference.py

# 100,000 random three-device schedules through the real reconcile.
schedules: .venv/ready
	$(BIN)/python benchmarks/schedules.py

# What reaches the next agent, through the real hooks, and what search finds. DATA holds the corpora.
recall: .venv/ready
	$(BIN)/python benchmarks/handover.py '$(DATA)' --all $(RECALL_FLAGS)

# TEXT names a folder of Markdown to draw the notes' text from. Recall by meaning needs PYTHON=.venv/bin/python.
bench:
	$(PYTHON) benchmarks/speed.py $(if $(TEXT),--text '$(TEXT)') $(BENCH_FLAGS)

# Whether replaced claims and changed sources are noticed. DATA is as for `recall`.
standing: .venv/ready
	$(BIN)/python benchmarks/standing.py '$(DATA)' $(BENCH_FLAGS)

.venv/ready: pyproject.toml
	@$(PYTHON) -S scripts/memvault --version >/dev/null # Under too old a Python, this says how to get a newer one.
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
