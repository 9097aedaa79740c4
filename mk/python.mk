# Hermes needs Python 3.11 to 3.13.
PYTHON ?= python3
VENV := $(TOOLS)/venv
# Depend on this to use the environment. It is named after the requirements, so a change to them redoes it.
VENV_READY := $(VENV)/installed-$(firstword $(shell cksum tests/python/requirements.txt))
# The tests spend most of their time waiting out the radio's gaps, so there are more workers than cores.
PYTEST_ARGS ?= --numprocesses 8 tests/python

.PHONY: venv test-python lint-python
venv: $(VENV_READY)
$(VENV_READY):
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement tests/python/requirements.txt
	rm -f $(VENV)/installed-*
	touch $@

test: test-python
test-python: $(VENV_READY)
	$(VENV)/bin/pytest $(PYTEST_ARGS)

# The repository is the package, and mypy needs it under a name that Python can import.
lint: lint-python
lint-python: $(VENV_READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	links=$$(mktemp -d) && trap 'rm -r "$$links"' EXIT && ln -s "$(CURDIR)" "$$links/radio_dm_gateway" && \
		cd "$$links" && $(abspath $(VENV))/bin/mypy --config-file radio_dm_gateway/mypy.ini --cache-dir "$(CURDIR)/.mypy_cache"

.PHONY: bench-hermes
bench-hermes: build $(VENV_READY)
	$(VENV)/bin/python tests/python/bench_hermes.py bin/radio-dm-gateway
