"""Corrections that a person makes to a skeleton. `Skeleton` has each as a method."""
