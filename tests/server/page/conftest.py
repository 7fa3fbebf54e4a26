import pytest


# Playwright holds this thread's event loop, so the window cannot outlast the package.
@pytest.fixture(scope="package")
def window():
    from tests.server.page.browser import open_window

    yield from open_window()


@pytest.fixture
def page(window):
    from tests.server.page.browser import open_watched_tab

    yield from open_watched_tab(window)
