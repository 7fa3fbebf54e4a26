"""A pytest plug-in that lets no skip go unnoticed.

Every run notes what it skipped. `--last-skipped` runs just that, and `--no-skips` fails on a skip.
"""

import pytest

NO_DATA = "needs ../shared/data"
"""The one reason that `--no-skips` accepts, since that folder cannot be installed."""
_NOTE = "perpend/skipped"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if a test is skipped")
    parser.addoption("--last-skipped", action="store_true", help="run what the last run skipped")


def pytest_collection(session):
    config = session.config
    if not config.getoption("--last-skipped"):
        return
    skipped = config.cache.get(_NOTE, None)
    if skipped is None:
        raise pytest.UsageError("No run has noted its skips. Run `make test` first.")
    if not skipped:
        pytest.exit("The last run skipped nothing.", pytest.ExitCode.OK)
    config.args = [f"{config.rootpath}/{test}" for test in skipped]


def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "workerinput"):  # The controller hears every worker's skips.
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skips = reporter.stats.get("skipped", [])
    if hasattr(config, "cache") and not config.getoption("--last-skipped"):
        config.cache.set(_NOTE, list(dict.fromkeys(report.nodeid for report in skips)))
    if config.getoption("--no-skips") and any(NO_DATA not in each.longrepr[2] for each in skips):
        reporter.write_line("\nTests were skipped, and --no-skips forbids that.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
