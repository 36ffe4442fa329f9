PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench picture detector

demo: .venv/has-all
	$(BIN)/rosenblatt demo

test: .venv/has-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

picture: .venv/has-all
	$(BIN)/python docs/images/draw.py

# Remakes the built-in detector. WAVEFORMS is the folder that holds california/.
detector: .venv/has-all
	$(BIN)/rosenblatt seismic train $(WAVEFORMS)/california --picks $(WAVEFORMS)/california/picks.csv \
		--out src/rosenblatt/seismic/california.json

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
