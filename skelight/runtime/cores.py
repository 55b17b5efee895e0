"""How much can run at once."""

import os


def cores() -> int:
    """The number of cores that this process may use."""
    return os.process_cpu_count() or 1
