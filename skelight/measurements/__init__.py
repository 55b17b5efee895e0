"""Tables of figures that are computed from a skeleton."""
