PYTHON ?= python3
MODEL ?= starter
VENV := .venv
BIN := $(VENV)/bin
# Empty, it lets pip take the newest versions that pyproject.toml allows.
LOCK := constraints.txt
INSTALL := $(BIN)/python -m pip install --quiet $(addprefix --constraint ,$(LOCK))
# The extras live apart, so that `make test` always sees what a plain install has.
EXTRAS := .venv-extras
NEWEST := .venv-newest
# `make bench BENCH=selection` runs one.
BENCH ?= selection false_alarms escalation hallucinations corpus terms memory file_size overhead http_calls starter placement matching folder status bare review llama subtitles cast load methods moving learning pdf

.PHONY: install install-extras demo lint test test-optional test-slow test-newest lock bench

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml $(LOCK)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(INSTALL) -e ".[dev]"
	touch $@

# torch comes first and by its version, so that a local CPU build can serve.
$(VENV)/.extras: pyproject.toml $(LOCK)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	$(INSTALL) -e ".[dev,neural,ray]"
	touch $(VENV)/.installed $(VENV)/.dev $@

install-extras:
	$(MAKE) VENV=$(EXTRAS) $(EXTRAS)/.extras

demo: install
	$(BIN)/perpend translate examples/harbour.txt --from en --to de --model $(MODEL) --strategy maps --explain
# The starter cannot follow DTG.
ifneq ($(MODEL),starter)
	$(BIN)/perpend translate examples/harbour.txt --from en --to de --model $(MODEL) --strategy dtg --explain
endif

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_FLAGS)

# After `make test`: what it skipped, and mypy where it sees the extras' own types.
test-optional: install-extras
	$(EXTRAS)/bin/mypy --cache-dir $(EXTRAS)/.mypy_cache
	$(EXTRAS)/bin/pytest --last-skipped --no-skips $(PYTEST_FLAGS)

test-slow: install-extras
	$(EXTRAS)/bin/pytest -m slow $(PYTEST_FLAGS)

# The closing list shows what the caps hold back.
test-newest:
	rm -rf $(NEWEST)
	$(MAKE) VENV=$(NEWEST) LOCK= $(NEWEST)/.extras
	$(MAKE) VENV=$(NEWEST) LOCK= test
	$(NEWEST)/bin/python -m pip list --outdated

# torch and its GPU libraries are left out, since their builds differ by platform.
lock: test-newest
	$(NEWEST)/bin/python -m pip list --format freeze --exclude-editable > $(NEWEST)/versions
	echo '# The tested versions, which make installs. `make lock` renews them.' > constraints.txt
	grep -viE '^(pip|setuptools|torch|triton|(nvidia|cuda)[-_].*)==' $(NEWEST)/versions >> constraints.txt

bench: $(VENV)/.dev
	for name in $(BENCH); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || exit; done
