# Each target makes the environment that it needs. MindSpore needs Python 3.10 to 3.12.
PYTHON ?= $(shell for python in python3 python3.12 python3.11 python3.10; do \
	$$python -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 13))' 2>/dev/null \
	&& echo $$python && break; done)

export DATASETS_CORE_OFFLINE = 1

.PHONY: demo test quick lint docs installs floors bench

demo: .venv-demo/ready
	@PATH="$(CURDIR)/.venv-demo/bin:$$PATH" examples/demo/run

# One BLAS thread for each worker, or they fight over the cores.
test: .venv/ready
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --dataset-mode both -n 2 -q -rs $(PYTEST_FLAGS)

# Every layer's own tests, without the frameworks, the plugin's pytest runs and the slowest recordings.
quick: .venv/ready
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -n 2 -q -m "not slow" tests/core tests/fakes datasets_core stubs

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

docs: .venv/ready
	.venv/bin/mkdocs build --strict

installs floors: .venv/ready
	.ci/$@

# `make bench PARTS="loading startup"` runs only those modules of benchmarks/.
bench: .venv-bench/ready
	.venv-bench/bin/python benchmarks/run.py $(PARTS)

.venv-demo/ready: PACKAGES = -c constraints.txt -e '.[mindspore]' pytest
.venv/ready: PACKAGES = -c constraints.txt -e '.[dev,faker,huggingface,jax,mindspore,pandas,report,torch]'
.venv-bench/ready: PACKAGES = -r benchmarks/requirements.txt -e .
.venv-bench/ready: benchmarks/requirements.txt
# Only its data files are read, and its own requirements would change NumPy.
.venv/ready .venv-bench/ready: DATA_PACKAGES = aeon==1.6.0
# It pins an old NumPy, and runs on the new one. What else it needs is in benchmarks/requirements.txt.
.venv-bench/ready: DATA_PACKAGES += anonymeter==1.1.0

%/ready: pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "No Python 3.10 to 3.12 found. Name one: make PYTHON=/path/to/python"; exit 1; }
	@echo "Installing into $* (several GB; the first time takes a few minutes)"
	@$(PYTHON) -m venv $*
	@$*/bin/python -m pip install -qq --disable-pip-version-check --no-compile $(PACKAGES)
	@$(if $(DATA_PACKAGES),$*/bin/python -m pip install -qq --disable-pip-version-check --no-compile --no-deps $(DATA_PACKAGES))
	@touch $@
