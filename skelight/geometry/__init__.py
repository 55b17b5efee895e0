"""Neighbours, sampling, cleaning and normalising."""
