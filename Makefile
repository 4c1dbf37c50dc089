PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SOURCES = setup.py pyproject.toml $(wildcard hscfeat/_kernels/*.p[xy][ix] hscfeat/_kernels/*.h)

.PHONY: demo test lint docs wheel-check clean

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py demo.png

test: $(VENV)/installed
	$(BIN)/python -m pytest

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" $(BIN)/cython-lint hscfeat/_kernels/*.pyx
	$(BIN)/mypy

docs: $(VENV)/installed
	$(BIN)/sphinx-build -q -W --keep-going docs build/docs

# Builds a wheel from the sdist, and runs the main job from it outside the checkout.
wheel-check: $(VENV)/installed
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	$(BIN)/python -m build --outdir "$$work" . > "$$work/build.log" && \
	$(PYTHON) -m venv "$$work/env" && cp examples/demo.py examples/detect.py "$$work" && \
	cd "$$work" && env/bin/pip install --quiet "$$(ls *.whl)[examples]" && \
	env/bin/python demo.py && env/bin/python detect.py demo.png

$(VENV)/installed: $(SOURCES)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[examples,video,test,docs]"
	touch $@

clean:
	rm -rf build dist $(VENV) hscfeat/_kernels/*.so
