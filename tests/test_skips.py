"""What CI relies on: a test that `make test` skips runs later, or the run fails."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tooling.skips import NO_DATA

SOME = f"""
import os, pytest

def test_plain(): pass

def test_data(): pytest.skip({NO_DATA!r})

@pytest.mark.parametrize("text", ["a::b [c]"])
def test_program(text):
    if not os.path.exists("program"): pytest.skip("needs a program")
"""
WHOLE = "import pytest\npytest.importorskip('an_extra')\ndef test_extra(): pass"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test_some.py").write_text(SOME)
    Path("test_whole.py").write_text(WHOLE)
    command = [sys.executable, "-m", "pytest", "-v", "-p", "tests.tooling.skips"]
    root = str(Path(__file__).parents[1])
    env = os.environ | {"PYTHONPATH": root, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return lambda *flags: subprocess.run(
        [*command, *flags], env=env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("installed", "status"),
    [(["program", "an_extra.py"], 0), (["program"], 1), (["an_extra.py"], 1)],
)
def test_what_was_skipped_must_run_once_its_needs_are_installed(run, installed, status):
    assert "1 passed, 3 skipped" in run().stdout
    for name in installed:
        Path(name).touch()
    again = run("--last-skipped", "--no-skips")
    assert again.returncode == status, again.stdout + again.stderr
    assert f"{len(installed)} passed, {3 - len(installed)} skipped" in again.stdout
    assert "test_plain" not in again.stdout


def test_no_note_is_an_error_and_an_empty_one_is_not(run):
    assert run("--last-skipped").returncode == pytest.ExitCode.USAGE_ERROR
    assert run("test_some.py::test_plain").returncode == 0
    again = run("--last-skipped")
    assert (again.returncode, "passed" in again.stdout) == (0, False)
