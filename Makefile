PYTHON ?= python3
# The tests train with Stable-Baselines3. Any build of PyTorch will do; the CPU one is smallest.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/gridnav demo

# The second run makes compiled code check every index; it leaves out what starts new processes.
test: lint
	$(BIN)/pytest -q -n 2
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q "$(TORCH)"
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
