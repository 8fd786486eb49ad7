PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

# Where the data folder exists, the app takes its examples and datasets from it.
ifneq ($(wildcard $(DATA)/.),)
run checkpoints cards experiments: export COVIDVIZ_DATA ?= $(abspath $(DATA))
run: export COVIDVIZ_EXAMPLES ?= $(abspath $(DATA))/examples
endif

.PHONY: run test lint bench checkpoints cards experiments

run: .venv/installed
	$(BIN)/covidviz

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

bench: .venv/installed
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

# In this order, as each may use the ones before it. Delete a checkpoint to train it again.
MODELS := siamese-vgg16 siamese-alexnet graphcovidnet graphcovidnet-plus
RECIPES := cxr-lung-finder ct-lung-finder input-check ct-lesion-finder \
	$(MODELS:%=cxr-%) $(MODELS:%=ct-%) cxr-reading ct-reading

checkpoints: .venv/installed
	for recipe in $(RECIPES); do \
		test -d checkpoints/$$recipe || $(BIN)/covidviz train --recipe $$recipe --output checkpoints || exit; \
	done

MEASURED := $(addprefix --model ,$(MODELS) reading lung-finder)

cards: .venv/installed
	$(BIN)/covidviz evaluate $(DATA)/cxr $(DATA)/cxr-lungs $(MEASURED) --control --write-card
	$(BIN)/covidviz evaluate $(DATA)/ct $(MEASURED) --model lesion-finder --control --write-card
	$(BIN)/covidviz evaluate $(DATA)/cxr $(DATA)/ct --model input-check --write-card

experiments: .venv/installed
	PATH="$(abspath $(BIN)):$$PATH" bash covidviz/papers/measured/measure.sh
