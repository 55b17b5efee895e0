"""The papers' tables, from their runs to one page: `python -m skelight.reproduction -h`."""
