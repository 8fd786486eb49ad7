PYTHON ?= python$(shell cat .python-version)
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

# Twice: as the processor is, and held to the AVX2 of an ordinary laptop.
bench: .venv/installed
	$(BIN)/pip install -e '.[bench]'
	$(BIN)/python -m benchmarks $(PARTS)
	ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2 \
		$(BIN)/python -m benchmarks $(PARTS)

.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

# In this order, as each may use the ones before it. Name those to train again in RECIPES. Each
# is trained aside and then takes the place of the shipped one, from which some recipes start.
CT_MODELS := siamese-vgg16 siamese-alexnet graphcovidnet graphcovidnet-plus
CXR_MODELS := siamese-dinov2 $(CT_MODELS)
RECIPES ?= input-check cxr-lung-finder ct-lung-finder ct-lesion-finder \
	$(CXR_MODELS:%=cxr-%) $(CT_MODELS:%=ct-%) cxr-reading ct-reading

checkpoints: .venv/installed
	for recipe in $(RECIPES); do \
		$(BIN)/covidviz train --recipe $$recipe --output build/checkpoints || exit; \
		rm -rf checkpoints/$$recipe && mv build/checkpoints/$$recipe checkpoints/ || exit; \
	done

MEASURE := $(BIN)/covidviz evaluate --write-card
CXR := $(DATA)/cxr $(DATA)/cxr-lungs
# `soares` has no patient ids, so its split can't be trusted. `ucsd` doesn't say which slice is clear.
CT := $(DATA)/ct-opacity $(DATA)/ct --leave-out soares --leave-out ucsd
UNLABELLED := --leave-out unknown --leave-out no-lung

cards: .venv/installed
	$(MEASURE) $(CXR) $(addprefix --model ,$(CXR_MODELS) reading lung-finder)
	$(MEASURE) $(CXR) $(addprefix --model ,$(CXR_MODELS)) --split external --control
	$(MEASURE) $(CT) $(UNLABELLED) $(addprefix --model ,$(CT_MODELS) reading lesion-finder)
	$(MEASURE) $(CT) --model lung-finder
	$(MEASURE) $(DATA)/cxr $(CT) --leave-out no-lung --model input-check

experiments: .venv/installed
	PATH="$(abspath $(BIN)):$$PATH" bash covidviz/papers/measured/measure.sh
