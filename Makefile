PYTHON ?= python3
BIN := .venv/bin
INSTALL_FOR_WINDOWS := $(BIN)/uv pip install --quiet --target .venv/windows/python/Lib/site-packages \
	--python $(BIN)/python --python-platform x86_64-pc-windows-msvc --python-version 3.12

.PHONY: demo test test-uncompiled test-lowest test-windows lint docs bench picture detector

demo: .venv/has-all
	$(BIN)/rosenblatt demo

# Each core has a process already, so the references' idle threads must not spin.
test: .venv/has-dev
	OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

# The kernels as plain Python, where an index out of bounds is an error.
test-uncompiled: .venv/has-dev
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -n 2 --dist loadfile -m uncompiled tests/kernels tests/models

# A quick part of the tests, with every dependency at the lowest version that is stated for it.
# That Numba uses its own cache, and the one in .venv uses ours.
test-lowest: .venv/lowest/ready
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/lowest/cache .venv/lowest/bin/pytest -n 2 --dist loadfile tests/io \
		tests/cli/test_commands.py tests/cli/test_predict.py tests/preprocessing/test_tables.py tests/persistence/modelfile/test_tables.py \
		tests/data/dask/test_row_order.py tests/explorer/test_session.py tests/seismic/test_format_1.py \
		tests/kernels/test_compile.py tests/kernels/test_small_cases.py

# The package as Windows users get it, under Wine. It needs wine and micromamba on PATH.
test-windows: .venv/windows/ready
	$(INSTALL_FOR_WINDOWS) --no-deps --reinstall-package rosenblatt .
	.ci/windows -m pytest -p no:cacheprovider tests/windows

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, from build/docs/docs/index.html on. A warning fails the build.
docs: .venv/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs

picture: .venv/has-all
	$(BIN)/python docs/images/draw.py

# Remakes the built-in detector. WAVEFORMS is the folder that holds these sets.
DETECTOR_SETS = california california-more close-range ridgecrest
detector: .venv/has-all
	$(BIN)/rosenblatt seismic train $(DETECTOR_SETS:%='$(WAVEFORMS)/%/*.mseed') \
		$(DETECTOR_SETS:%=--picks '$(WAVEFORMS)/%/picks.csv') --out src/rosenblatt/seismic/california.json

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

.venv/lowest/ready: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv --clear .venv/lowest
	$(BIN)/python .ci/lowest.py > .venv/lowest/versions.txt
	.venv/lowest/bin/python -m pip install --quiet --no-compile -r .venv/lowest/versions.txt -e . pytest pytest-xdist polars psutil
	touch $@

# Python asks _wmi for the system's version, which fails under Wine. Without that module it asks another way.
.venv/windows/ready: pyproject.toml | .venv/has-dev
	rm -rf .venv/windows
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/windows/python --channel conda-forge --platform win-64 python=3.12
	rm .venv/windows/python/DLLs/_wmi.pyd
	$(INSTALL_FOR_WINDOWS) ".[dask]" pytest
	touch $@

# On Python 3.11 PyOcto asks for NumPy 1, though it runs with NumPy 2.
.venv/has-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]" pyproj
	$(BIN)/python -m pip install --quiet --no-deps pyocto==0.2.2
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
