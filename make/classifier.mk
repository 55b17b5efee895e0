UPRIGHT_CLASSIFIER := $(RUNS)/classifier-0.4.0.safetensors
CLASSIFIER_FIT := $(RUNS)/classifier/checkpoints

.PHONY: kernel-weights kernel-results classifier-weights classifier-results

kernel-weights: install ## Fit the similarity's linear maps again, and replace them
	$(BIN)/python -m skelight.tools.fit_metric

kernel-results: install ## Score retrieval, and draw the paper's matrices (needs DATA=)
	$(BIN)/python benchmarks/kernel_retrieval.py $(DATA)
	$(REPRODUCE) kernel-matrices --data $(DATA) --runs $(RUNS) --results $(RUNS)

# It starts from the weights of 0.4.0, which that release's own target trains from nothing.
classifier-weights: install ## Retrain the shipped classifier, and replace it (needs DATA= and git)
	mkdir -p $(RUNS)
	git show bbf7e8e:skelight/weights/classifier.safetensors > $(UPRIGHT_CLASSIFIER)
	$(SKELIGHT) fit --config kernel_cnn/modelnet40_any_pose --data.root=$(DATA)/modelnet40 \
		--model.weights=$(UPRIGHT_CLASSIFIER) --name classifier $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CLASSIFIER_FIT)/last.ckpt --name classifier-test
	$(BIN)/python -m skelight.tools.ship $(CLASSIFIER_FIT)/last.ckpt --scores $(RUNS)/classifier-test

classifier-results: install ## Score the classifier in any pose, on floors and on files (needs DATA=)
	$(BIN)/python benchmarks/classifier_conditions.py $(DATA) --conditions any-axis any-rotation floor one-side one-side-told-up --every 10
	$(BIN)/python benchmarks/classifier_meshes.py $(DATA)
