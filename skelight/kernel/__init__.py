"""Comparing shapes by their geodesics."""
