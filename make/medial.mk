FIRST_STAGE := $(RUNS)/medial/checkpoints/best.ckpt
SECOND_STAGE := $(RUNS)/medial-2/checkpoints/best.ckpt

.PHONY: medial-weights medial-results

medial-weights: install ## Retrain the shipped medial weights, and replace them
	$(SKELIGHT) fit --config skeleton_point/generated --name medial $(IN_RUNS) $(ARGS) \
		--data.families=[tube,rod,plate,slab,block,shell,branches,bulk,assembly]
	$(SKELIGHT) fit --config skeleton_point/generated --name medial-2 $(IN_RUNS) $(ARGS) \
		--model.weights=$(FIRST_STAGE) --model.learning_rate=0.0015 \
		--data.train=3600 --data.split_seed=1 --trainer.max_epochs=3
	$(SKELIGHT) test --ckpt_path $(SECOND_STAGE) --data.split_seed=0 --name medial-test
	$(BIN)/python -m skelight.tools.ship $(FIRST_STAGE) $(SECOND_STAGE) --scores $(RUNS)/medial-test

medial-results: install ## Score the default and its baselines for docs/results/medial.md (needs DATA=)
	$(BIN)/python benchmarks/medial_results.py --data $(DATA) --runs $(RUNS)
