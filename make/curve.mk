CURVE_FIT := $(RUNS)/curve/checkpoints/last.ckpt
CURVE_START := bbf7e8e
CURVE_TUNED := $(RUNS)/curve-tuned/checkpoints/best.ckpt
PEERS := .venv/peers

.PHONY: bench-peers curve-weights curve-results curve-fine-tuning

# pc-skeletor's own pins do not install. Open3D needs the system's libusb and libGL.
$(PEERS): | $(INSTALLED)
	$(UV) venv --quiet $@
	$(UV) pip install --quiet --python $@ pygel3d==0.8.2 open3d robust_laplacian mistree==2.0.0 \
		matplotlib tqdm imageio networkx scipy
	$(UV) pip install --quiet --python $@ --no-deps pc-skeletor==1.0.0

bench-peers: install $(PEERS) ## Score and time curve skeletons beside PyGEL3D and pc-skeletor
	$(BIN)/python benchmarks/curve_accuracy.py $(PEERS)/bin/python

# The first stage is the weights of release 0.4.0, which that release's `make curve-weights` trained.
curve-weights: install ## Retrain the shipped curve weights' second stage, and replace them
	mkdir -p $(RUNS)
	git show $(CURVE_START):skelight/weights/curve.safetensors > $(RUNS)/curve-0.4.0.safetensors
	$(SKELIGHT) fit --config axis_field/second_stage --name curve $(IN_RUNS) \
		--model.weights=$(RUNS)/curve-0.4.0.safetensors $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CURVE_FIT) --name curve-test
	$(BIN)/python -m skelight.tools.ship $(CURVE_FIT) --scores $(RUNS)/curve-test

curve-results: install ## Score the shipped curve weights for docs/results/curve.md (needs DATA=)
	$(SKELIGHT) test --config axis_field/generated --model.weights=curve $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean3d --data.root=$(DATA)/soybean3d $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean_mvs --data.root=$(DATA)/soybean_mvs_4096 $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/crops --data.root=$(DATA)/crops $(IN_RUNS)
	$(BIN)/python benchmarks/crop_leaves.py
	$(BIN)/python benchmarks/curve_supports.py

# Split by variety, as `SoybeanMVS` is. The generated shapes show whether radii and lengths hold.
curve-fine-tuning: install ## Fine-tune the curve weights on Soybean-MVS, and score them (needs DATA=)
	mkdir -p $(RUNS)
	(echo file,split; ls $(DATA)/soybean_mvs_4096 \
		| sed -e 's/.*HN51.*/&,test/;t' -e 's/.*DN253.*/&,val/;t' -e 's/$$/,train/') > $(RUNS)/soybeans.csv
	$(SKELIGHT) fit --config axis_field/folder --name curve-tuned $(IN_RUNS) \
		--data.root=$(DATA)/soybean_mvs_4096 --data.labels=5 --data.split_file=$(RUNS)/soybeans.csv
	$(SKELIGHT) test --config axis_field/soybean_mvs --model.weights=$(CURVE_TUNED) $(IN_RUNS) \
		--data.root=$(DATA)/soybean_mvs_4096
	$(SKELIGHT) test --config axis_field/generated --model.weights=$(CURVE_TUNED) $(IN_RUNS) --data.test=40
