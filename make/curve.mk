CURVE_FIT := $(RUNS)/curve/checkpoints/last.ckpt
PEERS := .venv/peers

.PHONY: bench-peers curve-weights curve-results

# pc-skeletor's own pins do not install. Open3D needs the system's libusb and libGL.
$(PEERS): | $(INSTALLED)
	$(UV) venv --quiet $@
	$(UV) pip install --quiet --python $@ pygel3d==0.8.2 open3d robust_laplacian mistree==2.0.0 \
		matplotlib tqdm imageio networkx scipy
	$(UV) pip install --quiet --python $@ --no-deps pc-skeletor==1.0.0

bench-peers: install $(PEERS) ## Score and time curve skeletons beside PyGEL3D and pc-skeletor
	$(BIN)/python benchmarks/curve_accuracy.py $(PEERS)/bin/python

curve-weights: install ## Retrain the shipped curve weights, and replace them
	$(SKELIGHT) fit --config axis_field/generated --name curve $(IN_RUNS) $(ARGS)
	$(SKELIGHT) test --ckpt_path $(CURVE_FIT) --name curve-test
	$(BIN)/python -m skelight.tools.ship $(CURVE_FIT) --scores $(RUNS)/curve-test

curve-results: install ## Score the shipped curve weights for docs/results.md (needs DATA=)
	$(SKELIGHT) test --config axis_field/generated --model.weights=curve $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean3d --data.root=$(DATA)/soybean3d $(IN_RUNS)
	$(SKELIGHT) test --config axis_field/soybean_mvs --data.root=$(DATA)/soybean_mvs_4096 $(IN_RUNS)
	$(BIN)/python benchmarks/curve_supports.py
