"""Trees and forest plots: terrain, stems, and a model of each tree. It uses no network."""
