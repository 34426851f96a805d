PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q
OLDEST_GYMNASIUM := gymnasium==1.2.2
NOT_OF_GYMNASIUM := expert or trains or copies or commands or tutorial or site_builds or drawn_again \
	or ppo_learns or stock_one and AisleTurn

# Packages are installed without bytecode. Unless Python may keep it, every new process of the
# tests would compile PyTorch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-plain test-checked test-install test-ray lint bench gallery docs

demo: .venv/installed
	$(BIN)/gridnav demo

# The two halves need different compiled code, so each gets a core and compiles its own.
test: .venv/installed-dev .oldest/installed
	$(MAKE) --jobs=2 test-plain test-checked

test-plain: .venv/installed-dev
	$(PYTEST) -m plain

# Compiled code checks every index. Then the Gymnasium that RLlib pins stands in front of the
# installed one.
test-checked: lint .oldest/installed
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not plain"
	PYTHONPATH=$(CURDIR)/.oldest $(PYTEST) tests/test_contract.py tests/test_docs.py \
		tests/test_play.py tests/test_recording.py tests/experiments/test_curricula.py \
		-k "not ($(NOT_OF_GYMNASIUM))"

test-install:
	tests/installed/run $(PYTHON) $(OLDEST_GYMNASIUM)

# Ray probes outside addresses, so it gets a network of its own with only loopback (Linux).
test-ray: .venv-ray/installed
	unshare --map-root-user --net sh -c 'ip link set lo up && .venv-ray/bin/pytest -q tests/cluster'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/installed
	$(BIN)/pip install -q -e ".[docs]"
	$(BIN)/mkdocs build --strict

gallery: .venv/installed
	$(BIN)/python examples/make_gallery.py
	$(BIN)/python examples/make_figures.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-compile -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q --no-compile -e ".[dev]"
	touch $@

.oldest/installed: .venv/installed
	$(BIN)/pip install -q --upgrade --no-deps --target .oldest $(OLDEST_GYMNASIUM)
	touch $@

.venv-ray/installed: pyproject.toml
	$(PYTHON) -m venv .venv-ray
	.venv-ray/bin/pip install -q -e ".[dev,ray]"
	touch $@
