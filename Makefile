PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

# Through `env`, since some versions of make look for a command in their own, older PATH.
RUN := env
PYTEST := $(RUN) OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
INSTALLED := $(VENV)/.installed
FOR_TESTS := $(VENV)/.installed-for-tests

.PHONY: install vllm repro detector bundle demo sweep ablate ingredients shortcut bench base results track mlflow test quick lint

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(RUN) python -m pip install --quiet --editable '.[pipeline,dev]'
	touch $@

vllm: .venv-vllm/.installed

.venv-vllm/.installed: requirements-vllm.txt
	$(PYTHON) -m venv .venv-vllm
	.venv-vllm/bin/python -m pip install --quiet --requirement $<
	touch $@

detector: install
	$(RUN) dvc repro evaluate_detector@eng

bundle: detector
	$(RUN) python scripts/bundle.py

repro: install
	$(RUN) python scripts/repro.py $(or $(JOBS),1)

# The shell reads these from the environment, so that a value with quotes or brackets stays whole.
sweep: install
	$(RUN) python scripts/sweep.py --param="$$PARAM" --values="$$VALUES" --target="$$TARGET" \
		--baseline="$$BASELINE" --out="$$OUT" --seeds=$(or $(SEEDS),3) --jobs=$(or $(JOBS),1)

ablate: install
	$(RUN) python scripts/ablate.py $(or $(SEEDS),5) $(or $(JOBS),1)

ingredients: detector
	$(RUN) python scripts/ingredients.py

shortcut: install
	$(RUN) dvc repro select@subtask1
	$(RUN) python scripts/shortcut.py

bench: install
	$(if $(filter-out repro,$(or $(PART),default)),$(RUN) dvc repro detector@eng)
	$(RUN) python scripts/bench.py $(PART)

base: install
	$(RUN) python scripts/base.py '$(PART)' $(or $(JOBS),1)

results: install
	$(RUN) python scripts/publish.py

demo: install
	$(RUN) python scripts/demo.py $(or $(JOBS),2)

track: install
	$(RUN) python src/stage.py reporting.track

mlflow: install
	mkdir -p mlflow
	$(RUN) mlflow ui --host 127.0.0.1 --port $(or $(PORT),5000) \
		--backend-store-uri 'sqlite:///$(CURDIR)/mlflow/mlflow.db'

$(FOR_TESTS): $(INSTALLED)
	$(RUN) python -m pip install --quiet --editable '.[pipeline,dev,peers,ray]'
	touch $@

test: $(FOR_TESTS)
	$(PYTEST)

quick: $(FOR_TESTS)
	$(PYTEST) -m 'not slow'

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
