PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

# Through `env`, since some versions of make look for a command in their own, older PATH.
RUN := env
INSTALLED := $(VENV)/.installed

.PHONY: install repro demo mlflow test quick lint

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(RUN) python -m pip install --quiet --editable '.[dev]'
	touch $@

repro: install
	$(RUN) dvc repro

demo: install
	$(RUN) python scripts/scratch.py demo

mlflow: install
	mkdir -p mlflow
	$(RUN) mlflow ui --host 127.0.0.1 --port $(or $(PORT),5000) \
		--backend-store-uri 'sqlite:///$(CURDIR)/mlflow/mlflow.db'

test: install
	$(RUN) pytest

quick: install
	$(RUN) pytest -m 'not slow'

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
