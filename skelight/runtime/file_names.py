"""Showing the names of users' files."""


def printable(text: str) -> str:
    """A file's name may hold bytes that are no text. Each becomes a question mark."""
    return text.encode(errors="replace").decode()
