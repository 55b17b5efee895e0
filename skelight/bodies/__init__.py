"""The human joint tree and its parts, skinning, body models and motion files."""
