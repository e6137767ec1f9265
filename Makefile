BIN := .venv/bin

.PHONY: demo test lint docs install install-dev

demo: install
	@$(BIN)/python docs/demo/demo.py

test: install-dev
	$(BIN)/python -m pytest

lint: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/commands.py

install:
	@bash .ci/install

install-dev:
	@bash .ci/install dev
