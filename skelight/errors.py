"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class SkelightError(ValueError):
    """Something is wrong with a file, a setting or a checkpoint that the user gave."""


class LeftOutWarning(UserWarning):
    """A format could not hold all of a skeleton."""


class DatasetNotFoundError(SkelightError):
    """Says what was looked for, where, and how to obtain it."""

    def __init__(
        self, name: str, root: object, looked_for: str, obtain: str, option: str = "root"
    ) -> None:
        super().__init__(
            f"{name} was not found.\n"
            f"  Looked in:  {root}\n"
            f"  Looked for: {looked_for}\n"
            f"  To get it:  {obtain}\n"
            f"If it is somewhere else, pass --data.{option}=FOLDER."
        )


@contextmanager
def error_context(source: object) -> Iterator[None]:
    """Put the name of the file or shape at fault in front of any error about it."""
    try:
        yield
    except (SkelightError, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        prefix = f"{source}: "
        raise SkelightError(prefix + cause.removeprefix(prefix)) from error


@contextmanager
def unreadable_as(format_name: str) -> Iterator[None]:
    """Report whatever a parser raises on a damaged file as the file's fault."""
    try:
        yield
    except SkelightError, FileNotFoundError, PermissionError, IsADirectoryError:
        raise
    except MemoryError as error:
        raise SkelightError("there is not enough memory to read it") from error
    except Exception as error:
        raise SkelightError(f"cannot be read as {format_name}: {error}") from error
