PYTHON ?= python3
DATA ?= data
RUNS ?= runs
# More arguments for every training run, such as ARGS="--config overlays/bf16".
ARGS ?=
# For reproduce-*: smoke, cpu or paper; devices per run; seeds; and a config of your own to add.
SCALE ?= cpu
DEVICES ?= 1
SEEDS ?= 0
ROW ?=

# uv finds or fetches the Python of .python-version. Without one on the path, it goes into .uv.
OWN_UV := .uv/bin/uv
UV := $(or $(shell command -v uv),$(OWN_UV))
export UV_SYSTEM_CERTS ?= 1
# Or each start would compile torch again wherever Python may not write its bytecode.
export UV_COMPILE_BYTECODE ?= 1
EXTRAS := bodies,dask,wandb,dev
BIN := .venv/bin
INSTALLED := .venv/.installed
BODY_CACHE := .venv/anny
SKELIGHT := $(BIN)/skelight
IN_RUNS := --trainer.default_root_dir $(RUNS)
REPRODUCE := $(BIN)/python -m skelight.reproduction

.PHONY: help install demo test lint docs bench results-page check-install

help: ## List the targets
	@grep -hE '^[a-z%-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

install: $(INSTALLED) ## Build .venv with every extra but torch-cluster, and compile the kernels

# From outside this folder, where pyenv would refuse to run without the Python of .python-version.
$(OWN_UV):
	cd / && $(PYTHON) -m venv '$(CURDIR)/.uv'
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv

$(INSTALLED): pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python .venv --constraint constraints.txt --editable '.[$(EXTRAS)]'
	$(BIN)/python -m skelight.cli.warm_up
	touch $@

demo: install ## Train briefly, score, and extract a stool and a plant into demo/
	rm -rf demo/fit demo/test
	$(SKELIGHT) fit --config skeleton_point/generated --config overlays/demo --name fit
	$(SKELIGHT) test --ckpt_path demo/fit/checkpoints/best.ckpt --name test
	$(BIN)/python -m skelight.synthetic.example demo/stool.xyz demo/plant.xyz
	$(SKELIGHT) extract demo/stool.xyz --kind medial --format png,html,ply --out demo/skeletons
	$(SKELIGHT) extract demo/plant.xyz --unit m --format csv,png,html --out demo/skeletons
	@$(BIN)/python -m skelight.cli.overview demo/skeletons

lint: install ## Run ruff, import-linter and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy skelight lightning_modules datamodules callbacks

# The body model unpacks a gigabyte on its first use, which the tests would otherwise do each time.
$(BODY_CACHE): $(INSTALLED)
	ANNY_CACHE_DIR=$@ $(BIN)/python -c 'import numpy; \
		from skelight.synthetic.people.body_bank import make_body_bank; \
		make_body_bank(numpy.random.default_rng(0), 1)'
	touch $@

# One thread for each of the two processes, and a heap that keeps freed memory for the next step.
test: export OMP_NUM_THREADS = 1
test: export MALLOC_MMAP_THRESHOLD_ = 1000000000
test: export MALLOC_TRIM_THRESHOLD_ = 1000000000
test: $(BODY_CACHE) lint ## Run the linters and pytest
	ANNY_CACHE_DIR='$(CURDIR)/$(BODY_CACHE)' $(BIN)/pytest --numprocesses 2 --dist worksteal -q

check-install: install ## Install a wheel and a git URL elsewhere, and run the commands there
	$(BIN)/python tests/check_install.py $(UV)

docs: install ## Build the manual into site/
	$(BIN)/zensical build --strict

reproduce-%: install ## Run a paper's tables: graph-senet, kinematic, kernel, one like kernel-2, or all
	$(REPRODUCE) $* --scale $(SCALE) --data $(DATA) --runs $(RUNS) --devices $(DEVICES) \
		--seeds $(SEEDS) --args="$(ARGS)" $(addprefix --row ,$(ROW))

results-page: install ## Write docs/tables.md from docs/records
	$(REPRODUCE)

bench: install ## Time every feature, and its peers; check known axes
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/training_step.py
	$(BIN)/python benchmarks/neighbours.py
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/known_axes.py
	$(BIN)/python benchmarks/curve_scale.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/human_speed.py
	$(BIN)/python benchmarks/kernel_speed.py

# Each method's targets, to train its shipped weights and to measure its results.
include $(sort $(wildcard make/*.mk))
