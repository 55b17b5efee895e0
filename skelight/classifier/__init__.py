"""The shape classifier: a branch for the points, and one for the geodesic graph."""
