"""Generated shapes whose skeletons are known."""
