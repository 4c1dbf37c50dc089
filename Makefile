PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SOURCES = setup.py pyproject.toml $(wildcard hscfeat/_kernels/*.p[xy][ix] hscfeat/_kernels/*.h)

.PHONY: demo test lint docs wheel-check sanitize clean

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

# Runs the tests on a copy built with bounds checks and AddressSanitizer (GCC on Linux).
# A bounds error in a kernel without the GIL is unraisable, so that warning fails the run.
sanitize: $(VENV)/installed
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	git ls-files -z | xargs -0 cp --parents -t "$$work" && cd "$$work" && \
	HSCFEAT_BOUNDSCHECK=1 CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address \
	"$(abspath $(BIN))/python" setup.py --quiet build_ext --inplace && \
	PYTHONPATH="$$work" ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	"$(abspath $(BIN))/python" -m pytest --capture=sys -m "not slow" \
	-W error::pytest.PytestUnraisableExceptionWarning

$(VENV)/installed: $(SOURCES)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[examples,video,test,docs]"
	touch $@

clean:
	rm -rf build dist $(VENV) hscfeat/_kernels/*.so
