"""The run's seed, from which all randomness in training derives."""

import os


def run_seed() -> int:
    """The value of `--seed_everything`, or 0 where `seed_everything` was never called."""
    return int(os.environ.get("PL_GLOBAL_SEED", "0"))
