"""Packaged configs. `--config` takes their paths from here, without `.yaml`."""
