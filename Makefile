# docs/development.md describes these targets and variables.
PYTHON ?= python3
PROVIDER ?= download
WORKERS ?= 6
CLUSTER ?= sandbox/clusters/demo.yaml

BIN := .venv/bin
# Where it is set, every test worker compiles the sources and the tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help setup demo shell lint test bench docs
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-6s %s\n", $$1, $$2}' Makefile

setup: .venv/installed ## Install the Python packages and the pinned programs
	@$(BIN)/python -m sandbox.setup --provider $(PROVIDER)

demo: setup ## Run `pulumi up` and `pulumi destroy` on a local cluster
	@$(BIN)/python -m sandbox demo

shell: setup ## Open a shell on a local cluster; CLUSTER=file picks another one
	@$(BIN)/python -m sandbox shell "$(CLUSTER)"

lint: .venv/installed ## Check style, types and import boundaries
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: setup lint ## Run every check
	$(BIN)/pytest -n logical --dist worksteal
	$(BIN)/pytest tests/e2e tests/build -n $(WORKERS) --dist worksteal

bench: setup ## Measure runs on a large cluster
	$(BIN)/python -m benchmarks

docs: .venv/installed ## Regenerate the reference pages
	$(BIN)/python -m tools.reference

# Touched last, so that an interrupted install runs again.
.venv/installed: requirements.txt requirements-dev.txt pyproject.toml
	@echo "==> Installing the Python packages in .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
