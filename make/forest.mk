FOREST_PEERS := .venv/forest-peers

.PHONY: forest-results bench-forest-peers

forest-results: install ## Score trees and plots for docs/results/forest.md (needs data/forest)
	$(BIN)/python benchmarks/forest_accuracy.py
	$(BIN)/skelight test --config axis_field/forest_plots
	$(BIN)/skelight test --config axis_field/forest
	$(BIN)/python benchmarks/forest_scale.py copies
	$(BIN)/python benchmarks/forest_scale.py write data/generated_hectare 10
	$(BIN)/python benchmarks/forest_scale.py tiles data/generated_hectare

# PyTLidar takes no later Python, and these two releases install together.
$(FOREST_PEERS): | $(INSTALLED)
	$(UV) venv --quiet --python 3.12 $@
	$(UV) pip install --quiet --python $@ 3DFin==0.5.0 PyTLidar==1.1.2

bench-forest-peers: install $(FOREST_PEERS) ## Score and time trees beside PyTLidar and 3DFin
	$(BIN)/python benchmarks/forest_peers.py $(FOREST_PEERS)
