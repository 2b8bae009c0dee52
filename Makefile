# Every target sets itself up in .venv, given Python 3.14 or later and a C++20 compiler.
# DATA names a folder of public models, for the checks and races that use them.
# ONLY picks the C++ tests whose names hold it.
# PyMatching and pgmpy, which the tests use, have no release for Python 3.15 yet.
PYTHON ?= $(firstword $(shell command -v python$(file < .python-version)) python3)
DATA ?=
ONLY ?=

# Ninja cannot use the job server of make 4.3, and would print an error.
unexport MAKEFLAGS
export PATH := $(CURDIR)/.venv/bin:$(PATH)
python := .venv/bin/python
pip_install := $(python) -m pip install --disable-pip-version-check
install := $(pip_install) --quiet
in_place := --no-build-isolation --config-settings build-dir=build/wheel
build_requirements = $$($(python) -c \
  'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"])')
site = $$($(python) -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
configure = .venv/bin/cmake -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(site)
package_sources := CMakeLists.txt $(shell find cmake cpp/include bindings python -type f ! -name '*.pyc')
cpp_sources := $(shell find cpp bindings -name '*.[ch]pp')

.PHONY: demo test test-python test-cpp test-threads test-install test-oldest lint bench-cpp bench clean

demo: .venv/summax
	.venv/bin/summax demo

test: test-cpp test-install test-python

test-python: .venv/summax .venv/extra-test
	SUMMAX_INSTRUCTION_SETS=all $(install) $(in_place) .
	SUMMAX_ISA=portable $(python) -m pytest -q -m "not integration"
	$(if $(DATA),SUMMAX_DATA=$(DATA)) $(python) -m pytest -q

test-cpp: sanitizers = address,undefined
test-threads: sanitizers = thread
test-cpp test-threads: .venv/tools
	$(configure) -B build/$@ -DSUMMAX_TESTS=ON -DSUMMAX_SANITIZE=$(sanitizers)
	.venv/bin/cmake --build build/$@
	build/$@/cpp/tests/summax_tests_* $(ONLY)

# The built package beside the oldest libraries that it declares, and on many threads.
test-oldest: .venv/summax .venv-oldest/ready
	mkdir -p build/oldest
	ln -sfn $(site)/summax build/oldest/summax
	OMP_NUM_THREADS=24 PYTHONPATH=$(CURDIR)/build/oldest .venv-oldest/bin/python -m pytest -q -k "not dask"

test-install: .venv/tools
	$(configure) -B build/headers
	.venv/bin/cmake --install build/headers --prefix build/prefix > /dev/null
	.venv/bin/cmake -G Ninja -S cpp/example -B build/example -DCMAKE_PREFIX_PATH=$(CURDIR)/build/prefix
	.venv/bin/cmake --build build/example
	build/example/example

# clang-tidy parses the engine once for each half of the sources, not once for each file.
lint: .venv/summax .venv/extra-test .venv/extra-lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/clang-format --dry-run --Werror $(cpp_sources)
	.venv/bin/mypy
	mkdir -p build/tidy
	printf '#include "%s"\n' bindings/*.cpp > build/tidy/bindings.cpp
	printf '#include "%s"\n' cpp/bench/*.cpp > build/tidy/bench.cpp
	ls build/tidy/*.cpp cpp/example/*.cpp | xargs -P 2 -I {} .venv/bin/clang-tidy --quiet {} -- \
	  -std=c++20 -fopenmp -DNDEBUG -I. -Icpp/include -DSUMMAX_MODULE=_portable \
	  -isystem $(site)/eigency/eigen -isystem $(site)/pybind11/include \
	  -isystem $$($(python) -c 'import sysconfig; print(sysconfig.get_path("include"))') \
	  -idirafter $$($(CXX) -print-file-name=include) '-D__malloc__(...)=__malloc__'

bench-cpp: .venv/tools
	$(configure) -B build/bench -DSUMMAX_BENCH=ON
	.venv/bin/cmake --build build/bench

bench: .venv/summax .venv/extra-bench .venv-pgmax/ready
	PGMAX_PYTHON=.venv-pgmax/bin/python $(python) -m bench.race $(if $(DATA),--data $(DATA)) $(RACE)

clean:
	rm -rf .venv .venv-oldest .venv-pgmax build

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(install) cmake ninja $(build_requirements)
	touch $@

.venv/summax: .venv/tools $(package_sources)
	$(pip_install) --verbose $(in_place) .
	touch $@

.venv/extra-%: .venv/tools | .venv/summax
	$(install) $(in_place) ".[$*]"
	touch $@

.venv-oldest/ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet --disable-pip-version-check pytest hypothesis pandas \
	  $$(sed -n '/^dependencies/,/^test/p' $< | grep -o '[a-z]*>=[0-9.]*' | tr '>' '=')
	touch $@

# PGMax needs Numba, which holds numpy back.
.venv-pgmax/ready:
	$(PYTHON) -m venv .venv-pgmax
	.venv-pgmax/bin/pip install --quiet pgmax==0.6.1
	touch $@
