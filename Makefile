# The first Python on PATH that is new enough; `make PYTHON=...` chooses another.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
CORES := $(shell getconf _NPROCESSORS_ONLN)
# More than eight workers would mostly use more memory.
PYTEST = $(BIN)/pytest -q --dist loadgroup --maxprocesses 8
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test test-quick lint redis

run: .venv/installed redis
	@$(BIN)/k8snotes start

# Two workers for each core, since the tests that start processes spend much of their time waiting.
test: .venv/installed-dev redis
	$(PYTEST) --numprocesses $$(( 2 * $(CORES) ))

test-quick: .venv/installed-dev redis
	$(PYTEST) --numprocesses $(CORES) -m "not processes"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

redis: | .venv/installed
	@sh deploy/install-redis.sh .venv

.venv/installed: pyproject.toml requirements.txt requirements-mcp.txt
	@test -n "$(PYTHON)" || { echo "k8snotes needs Python 3.11 or later, and none is on PATH." >&2; exit 1; }
	@echo "Installing k8snotes in .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) -r requirements.txt -r requirements-mcp.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@echo "Installing the test tools in .venv" >&2
	@$(INSTALL) -r requirements-dev.txt
	@touch $@
