# Not 3.15, for which scikit-survival has no build yet.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin

.PHONY: setup demo test lint bench environment ship replay failures docs lock

setup: .venv/.horovod
	@$(PYTHON) patent_spark/platform/prerequisites.py
	@$(BIN)/python -c "from patent_spark.platform.jars import delta_jars; delta_jars()"
	@$(BIN)/python -m patent_spark.text.english_model

.venv/.packages: requirements.txt setup.py
	@command -v $(PYTHON) >/dev/null || \
		{ echo "Missing Python $(PYTHON_VERSION): \`uv python install $(PYTHON_VERSION)\` or \`brew install python@$(PYTHON_VERSION)\`"; exit 1; }
	@$(PYTHON) patent_spark/platform/prerequisites.py
	@echo "Installing the pinned packages into .venv (once, 7 GB)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet $$(grep '^uv==' requirements.txt)
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	@touch $@

.venv/.horovod: .venv/.packages
	@$(BIN)/patent-spark install-horovod
	@touch $@

demo: setup
	@rm -rf demo
	@$(BIN)/patent-spark simulate demo/corpus --config demo
	@$(BIN)/patent-spark run demo/corpus --config demo --workspace demo/workspace
	@$(BIN)/patent-spark patentability --config demo --workspace demo/workspace
	@printf "\nTo explore the results in a browser, run this and open http://127.0.0.1:8000/\n"
	@echo "  $(BIN)/patent-spark serve --workspace demo/workspace"

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: setup
	@$(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements.txt -e '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

# The wheel, and an environment with it that needs no checkout. uv links its files from its cache.
environment: setup
	rm -rf dist build/lib
	$(BIN)/uv build --quiet --wheel --out-dir dist
	$(BIN)/uv venv --quiet --relocatable --allow-existing --python $(BIN)/python build/environment
	$(BIN)/uv pip install --quiet --python build/environment --compile-bytecode \
		--reinstall-package patent-spark -c requirements.txt dist/*.whl
	cd build && environment/bin/patent-spark install-horovod
	cd build && environment/bin/python -m patent_spark.text.english_model

# What a cluster needs: the wheel, the whole environment as one archive, and the list of JARs.
ship: environment
	tar -C build/environment -cf dist/environment.tar .
	rm -rf build
	$(BIN)/python -m patent_spark.platform.jars $(if $(S3),s3) > dist/jars.txt

replay: setup
	@$(BIN)/python -m scripts.hosts
	$(MAKE) -o setup environment
	$(BIN)/python -m scripts.replay

failures: setup
	$(BIN)/python -m scripts.failures

docs: setup
	$(BIN)/python -m scripts.settings_page

lock:
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate \
		--extra dev setup.py -o requirements.txt
