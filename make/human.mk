HUMAN_FIT := $(RUNS)/human/checkpoints/last.ckpt
MOTIONS := --data.motions=$(DATA)/cmu_mocap

.PHONY: human-weights human-results human-paper

human-weights: install ## Retrain the shipped human weights, and replace them (needs DATA=)
	$(SKELIGHT) fit --config ensemble_seg/generated $(MOTIONS) --name human $(IN_RUNS) $(ARGS)
	$(BIN)/python -m skelight.tools.ship $(HUMAN_FIT) --half
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS) \
		--name human-test
	$(BIN)/python -m skelight.tools.ship $(HUMAN_FIT) --half --scores $(RUNS)/human-test

human-results: install ## Score the shipped human weights for docs/results.md (needs DATA=)
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS)
	$(SKELIGHT) test --config ensemble_seg/generated --model.weights=human $(MOTIONS) $(IN_RUNS) \
		--data.conditions=[dressed,depth] --data.test=400
	$(SKELIGHT) test --config ensemble_seg/rigged --data.root=$(DATA)/rigged $(MOTIONS) $(IN_RUNS)
	$(BIN)/python benchmarks/human_real.py $(DATA)

human-paper: install ## Train and score the paper's Medium ensemble on generated bodies (needs DATA=)
	$(SKELIGHT) fit --config paper/ensemble_seg/generated $(MOTIONS) --name human-paper $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(RUNS)/human-paper/checkpoints/best.ckpt
