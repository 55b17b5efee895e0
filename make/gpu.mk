.PHONY: test-gpu bench-gpu

test-gpu: install ## Train and score every method on a GPU, and compare with the CPU
	$(BIN)/python -m pytest --gpu -q tests/training/test_gpu.py

bench-gpu: install ## Time every method's training on a GPU and on the CPU
	$(BIN)/python benchmarks/gpu.py
