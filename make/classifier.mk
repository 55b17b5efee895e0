POINTS_FIT := $(RUNS)/classifier-points/checkpoints/best.ckpt
CLASSIFIER_FIT := $(RUNS)/classifier/checkpoints/best.ckpt
MODELNET := --config kernel_cnn/modelnet40 --data.root=$(DATA)/modelnet40

.PHONY: kernel-weights kernel-results classifier-weights

kernel-weights: install ## Fit the similarity's linear map again, and replace it
	$(BIN)/python -m skelight.tools.fit_metric

kernel-results: install ## Score retrieval and raw meshes, and draw the paper's matrices (needs DATA=)
	$(BIN)/python benchmarks/kernel_retrieval.py $(DATA)
	$(BIN)/python benchmarks/classifier_meshes.py $(DATA)
	$(REPRODUCE) kernel-matrices --data $(DATA) --runs $(RUNS) --results $(RUNS)

classifier-weights: install ## Retrain the shipped classifier, and replace it (needs DATA=)
	$(SKELIGHT) fit $(MODELNET) --config ablation/points_alone --name classifier-points $(IN_RUNS) $(ARGS)
	$(SKELIGHT) fit $(MODELNET) --model.weights=$(POINTS_FIT) --model.frozen=true \
		--trainer.max_epochs=40 --name classifier $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CLASSIFIER_FIT) --name classifier-test
	$(BIN)/python -m skelight.tools.ship $(POINTS_FIT) $(CLASSIFIER_FIT) --scores $(RUNS)/classifier-test
