PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SOURCES = setup.py pyproject.toml $(wildcard hscfeat/_kernels/*.p[xy][ix] hscfeat/_kernels/*.h)

.PHONY: demo test lint docs clean

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py demo.png

test: $(VENV)/installed
	$(BIN)/python -m pytest

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint hscfeat/_kernels/*.pyx
	$(BIN)/mypy

docs: $(VENV)/installed
	$(BIN)/sphinx-build -q -W --keep-going docs build/docs

$(VENV)/installed: $(SOURCES)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[examples,video,test,docs]"
	touch $@

clean:
	rm -rf build dist $(VENV) hscfeat/_kernels/*.so
