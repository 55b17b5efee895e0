"""What any layer may need of the machine: atomic writes, caches, compilation and ranks."""
