"""The training commands. This is the only part of the library that imports Lightning."""
