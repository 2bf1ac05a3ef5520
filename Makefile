PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS := .venv-bench
BENCHMARKS ?= engine peak scoring cores commands default_fits large_networks paths scaling \
    report_scaling gradients rival_speed control_speed

.PHONY: run install test test-install test-cluster lint reproduce bench data

run: install ## the main job; or others, as in: make run ARGS="problem=xor"
	$(BIN)/python -m gaexp $(or $(ARGS),problem=cmos penalty=adjacent)

install: $(VENV)/.base

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto --dist worksteal

test-install: $(VENV)/.dev ## a wheel and a git URL, each in a clean environment
	$(BIN)/python -m pytest -n auto -m install

test-cluster: $(VENV)/.dev ## needs root, and Debian's slurmctld, slurmd, slurm-client and munge
	$(BIN)/python -m pytest -m cluster

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

reproduce: install
	$(BIN)/python -m gaexp reproduce

bench: $(PEERS)/.peers
	for script in $(BENCHMARKS); do \
	    $(PEERS)/bin/python benchmarks/$$script.py || exit 1; \
	done

data: install ## needs ngspice
	$(BIN)/python -m gaexp.problems.spice

# uv installs many times faster than pip.
%/bin/uv:
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet uv
.PRECIOUS: %/bin/uv

PIP = $(@D)/bin/uv pip install --quiet --compile-bytecode --python $(@D)/bin/python

$(VENV)/.base: pyproject.toml | $(VENV)/bin/uv
	$(PIP) -e . && touch $@

$(VENV)/.dev: pyproject.toml | $(VENV)/bin/uv
	$(PIP) -e ".[dev]" && touch $@

$(PEERS)/.peers: pyproject.toml | $(PEERS)/bin/uv
	$(PIP) -e ".[gym]" openpyxl evosax gymnax pymoo pygad deap pyoperon sympy && touch $@
