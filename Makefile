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

BIN := .venv/bin
INSTALLED := .venv/.installed
SKELIGHT := $(BIN)/skelight
IN_RUNS := --trainer.default_root_dir $(RUNS)
FIRST_STAGE := $(RUNS)/medial/checkpoints/best.ckpt
SECOND_STAGE := $(RUNS)/medial-2/checkpoints/best.ckpt
CURVE_FIT := $(RUNS)/curve/checkpoints/last.ckpt
HUMAN_FIT := $(RUNS)/human/checkpoints/last.ckpt
MOTIONS := --data.motions=$(DATA)/cmu_mocap
PEERS := .venv/peers
REPRODUCE := $(BIN)/python -m skelight.reproduction
POINTS_FIT := $(RUNS)/classifier-points/checkpoints/best.ckpt
CLASSIFIER_FIT := $(RUNS)/classifier/checkpoints/best.ckpt
MODELNET := --config kernel_cnn/modelnet40 --data.root=$(DATA)/modelnet40

.PHONY: help install demo test lint bench bench-peers curve-weights curve-results medial-weights \
	medial-results human-weights human-results human-paper kernel-weights kernel-results \
	classifier-weights results-page check-install

help: ## List the targets
	@grep -hE '^[a-z%-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 20

install: $(INSTALLED) ## Build .venv with every extra but torch-cluster

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bodies,wandb,dev]'
	touch $@

demo: install ## Train briefly, score, and extract a stool and a plant into demo/
	rm -rf demo/fit demo/test
	$(SKELIGHT) fit --config skeleton_point/generated --config overlays/demo --name fit
	$(SKELIGHT) test --ckpt_path demo/fit/checkpoints/best.ckpt --name test
	$(BIN)/python -m skelight.synthetic.example demo/stool.xyz demo/plant.xyz
	$(SKELIGHT) extract demo/stool.xyz --kind medial --format png,ply --out demo/skeletons
	$(SKELIGHT) extract demo/plant.xyz --format csv,png,html --out demo/skeletons
	cat demo/skeletons/plant.summary.csv

lint: install ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy skelight lightning_modules datamodules callbacks

test: lint ## Run ruff, mypy and pytest
	$(BIN)/pytest --numprocesses 2 --dist worksteal -q

check-install: install ## Install a wheel and a git URL elsewhere, and run the commands there
	$(BIN)/python tests/check_install.py

reproduce-%: install ## Run a paper's tables: graph-senet, kinematic, kernel, one like kernel-2, or all
	$(REPRODUCE) $* --scale $(SCALE) --data $(DATA) --runs $(RUNS) --devices $(DEVICES) \
		--seeds $(SEEDS) --args="$(ARGS)" $(addprefix --row ,$(ROW))

results-page: install ## Write docs/tables.md from docs/records
	$(REPRODUCE)

bench: install ## Time every feature, and its peers; check known axes
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/training_step.py
	$(BIN)/python benchmarks/neighbours.py
	$(BIN)/python benchmarks/extraction.py
	$(BIN)/python benchmarks/known_axes.py
	$(BIN)/python benchmarks/curve_scale.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/human_speed.py
	$(BIN)/python benchmarks/kernel_speed.py

# pc-skeletor's own pins do not install. Open3D needs the system's libusb and libGL.
$(PEERS):
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet pygel3d==0.8.2 open3d robust_laplacian mistree==2.0.0 \
		matplotlib tqdm imageio networkx scipy
	$@/bin/pip install --quiet --no-deps pc-skeletor==1.0.0

bench-peers: install $(PEERS) ## Score and time curve skeletons beside PyGEL3D and pc-skeletor
	$(BIN)/python benchmarks/curve_accuracy.py $(PEERS)/bin/python

curve-weights: install ## Retrain the shipped curve weights, and replace them
	$(SKELIGHT) fit --config axis_field/generated --name curve $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CURVE_FIT) --name curve-test
	$(BIN)/python -m skelight.weights.ship $(CURVE_FIT) --scores $(RUNS)/curve-test

curve-results: install ## Score the shipped curve weights for docs/results.md (needs DATA=)
	$(SKELIGHT) test --config axis_field/generated --model.weights=curve $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean3d --data.root=$(DATA)/soybean3d $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean_mvs --data.root=$(DATA)/soybean_mvs_4096 $(IN_RUNS)
	$(BIN)/python benchmarks/curve_supports.py

medial-weights: install ## Retrain the shipped medial weights, and replace them
	$(SKELIGHT) fit --config skeleton_point/generated --name medial $(IN_RUNS) $(ARGS) \
		--data.families=[tube,rod,plate,slab,block,shell,branches,bulk,assembly]
	$(SKELIGHT) fit --config skeleton_point/generated --name medial-2 $(IN_RUNS) $(ARGS) \
		--model.weights=$(FIRST_STAGE) --model.learning_rate=0.0015 \
		--data.train=3600 --data.split_seed=1 --trainer.max_epochs=3
	$(SKELIGHT) test --ckpt_path $(SECOND_STAGE) --data.split_seed=0 --name medial-test
	$(BIN)/python -m skelight.weights.ship $(FIRST_STAGE) $(SECOND_STAGE) --scores $(RUNS)/medial-test

medial-results: install ## Train and score every medial row of docs/results.md (needs DATA=)
	$(BIN)/python benchmarks/medial_results.py --data $(DATA) --runs $(RUNS) --args="$(ARGS)"

human-weights: install ## Retrain the shipped human weights, and replace them (needs DATA=)
	$(SKELIGHT) fit --config ensemble_seg/generated $(MOTIONS) --name human $(IN_RUNS) $(ARGS)
	$(BIN)/python -m skelight.weights.ship $(HUMAN_FIT) --half
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS) \
		--name human-test
	$(BIN)/python -m skelight.weights.ship $(HUMAN_FIT) --half --scores $(RUNS)/human-test

human-results: install ## Score the shipped human weights for docs/results.md (needs DATA=)
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS)
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS) \
		--data.conditions=[dressed,depth] --data.test=400
	$(SKELIGHT) test --config ensemble_seg/rigged --data.root=$(DATA)/rigged $(MOTIONS) $(IN_RUNS)
	$(BIN)/python benchmarks/human_real.py $(DATA)

human-paper: install ## Train and score the paper's Medium ensemble on generated bodies (needs DATA=)
	$(SKELIGHT) fit --config paper/ensemble_seg/generated $(MOTIONS) --name human-paper $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(RUNS)/human-paper/checkpoints/best.ckpt

kernel-weights: install ## Fit the similarity's linear map again, and replace it
	$(BIN)/python -m skelight.kernel.fit_metric

kernel-results: install ## Score retrieval and raw meshes, and draw the paper's matrices (needs DATA=)
	$(BIN)/python benchmarks/kernel_retrieval.py $(DATA)
	$(BIN)/python benchmarks/classifier_meshes.py $(DATA)
	$(REPRODUCE) kernel-matrices --data $(DATA) --runs $(RUNS) --results $(RUNS)

classifier-weights: install ## Retrain the shipped classifier, and replace it (needs DATA=)
	$(SKELIGHT) fit $(MODELNET) --config ablation/points_alone --name classifier-points $(IN_RUNS) $(ARGS)
	$(SKELIGHT) fit $(MODELNET) --model.weights=$(POINTS_FIT) --model.frozen=true \
		--trainer.max_epochs=40 --name classifier $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CLASSIFIER_FIT) --name classifier-test
	$(BIN)/python -m skelight.weights.ship $(POINTS_FIT) $(CLASSIFIER_FIT) --scores $(RUNS)/classifier-test
