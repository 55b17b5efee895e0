from tests.support.browser import browser, extract, page  # noqa: F401
