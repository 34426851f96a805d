PYTHON ?= python3
# The tests train with Stable-Baselines3. Any build of PyTorch will do; the CPU one is smallest.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test test-ray lint bench gallery

demo: .venv/installed
	$(BIN)/gridnav demo

# The second run makes compiled code check every index; it leaves out what starts new processes.
test: lint
	$(BIN)/pytest -q -n 2
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 -m "not slow"

# Ray probes outside addresses, so it gets a network of its own with only loopback (Linux).
# RLlib pins the oldest Gymnasium that we support, so the contract tests run here too.
test-ray: .venv-ray/installed
	unshare --map-root-user --net sh -c 'ip link set lo up && \
		.venv-ray/bin/pytest -q tests/cluster && .venv-ray/bin/pytest -q -n 2 tests/test_contract.py'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

gallery: .venv/installed
	$(BIN)/python examples/make_gallery.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q "$(TORCH)"
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.venv-ray/installed: pyproject.toml
	$(PYTHON) -m venv .venv-ray
	.venv-ray/bin/pip install -q "$(TORCH)"
	.venv-ray/bin/pip install -q -e ".[dev,ray]"
	touch $@
