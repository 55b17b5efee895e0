"""Scores of one result against the truth, a module for each kind of skeleton."""
