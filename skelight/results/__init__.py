"""The output folder: which file came from which input, and how to write one without loss."""
