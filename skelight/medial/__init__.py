"""Medial skeletons: Graph-SENet, and the default method."""
