"""The benchmarks are too slow for every run, so these show that they still fit the code."""

import importlib
import pkgutil

import pytest

import benchmarks
from benchmarks import file_size, matching
from tests.formats.pdf.pdfs import needs_a_font


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(benchmarks.__path__)])
def test_each_imports_and_says_what_it_measures(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__


@needs_a_font
@pytest.mark.parametrize("name", file_size.FILES)
def test_a_generated_file_is_read_and_written(name):
    assert file_size.translate(name, file_size.generate(name, 2000))


@pytest.mark.parametrize("kind", ["keys", "array", "document"])
def test_a_changed_source_is_reconciled(kind, tmp_path):
    found = matching.prepared(kind, 100, tmp_path)()
    decisions = found[0] if kind == "document" else found
    assert len(decisions) >= 90
