"""Curve skeletons: a field of votes for the axis, a graph through them, and its measurements."""
