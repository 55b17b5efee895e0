HUMAN_FIRST := $(RUNS)/human/checkpoints/last.ckpt
HUMAN_FITS := $(HUMAN_FIRST) $(RUNS)/human-second/checkpoints/last.ckpt
HUMAN_TEST = $(SKELIGHT) test --config ensemble_seg/generated --model.weights=human
MOTIONS := --data.motions=$(DATA)/cmu_mocap

.PHONY: human-weights human-results human-paper

human-weights: install ## Retrain the shipped human weights, and replace them (needs DATA=)
	$(SKELIGHT) fit --config ensemble_seg/generated $(MOTIONS) --name human $(IN_RUNS) $(ARGS)
	$(SKELIGHT) fit --config ensemble_seg/second_stage $(MOTIONS) --model.weights=$(HUMAN_FIRST) \
		--data.banks=$(RUNS)/body-banks --name human-second $(IN_RUNS) $(ARGS)
	$(BIN)/python -m skelight.tools.ship $(HUMAN_FITS) --half
	$(HUMAN_TEST) $(MOTIONS) $(IN_RUNS) --data.conditions=[dressed,depth] --data.test=400 --name human-test
	$(BIN)/python -m skelight.tools.ship $(HUMAN_FITS) --half --scores $(RUNS)/human-test

human-results: install ## Score the shipped human weights for docs/results/human.md (needs DATA=)
	$(HUMAN_TEST) $(MOTIONS) $(IN_RUNS) --data.conditions=[dressed,depth] --data.test=400
	$(BIN)/python benchmarks/human_calibration.py $(DATA) test 30
	$(SKELIGHT) test --config ensemble_seg/rigged --data.root=$(DATA)/rigged $(MOTIONS) $(IN_RUNS) \
		--data.poses=25
	$(BIN)/python benchmarks/human_real.py $(DATA)
	$(BIN)/python benchmarks/human_scenes.py $(DATA)
	$(BIN)/python benchmarks/human_rigs.py $(DATA)
	$(BIN)/python benchmarks/human_sequences.py $(DATA)

human-paper: install ## Train and score the paper's Medium ensemble on generated bodies (needs DATA=)
	$(SKELIGHT) fit --config paper/ensemble_seg/generated $(MOTIONS) --name human-paper $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(RUNS)/human-paper/checkpoints/best.ckpt
