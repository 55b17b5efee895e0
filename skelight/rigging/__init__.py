"""From a human skeleton to bones, skin weights and a T-pose."""
