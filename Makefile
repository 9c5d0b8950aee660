PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MARKET

.PHONY: run test test-team lint bench install

run: install
	@if [ -n "$$MARKET" ]; then ipocast init . --market "$$MARKET"; fi
	.venv/bin/dvc repro

test: install
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

# Needs PostgreSQL's and SeaweedFS's servers; docs/teams.md says where to get them.
test-team: install
	.venv/bin/pytest tests/team/test_team.py

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: install
	.venv/bin/python -m benchmarks

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[dev,live,llm,cluster]'
	touch $@
