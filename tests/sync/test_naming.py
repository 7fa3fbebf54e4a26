"""The library and the command refuse an output whose name promises another format."""

from pathlib import Path

import pytest

from perpend import InputError, translate_file
from perpend.settings import Options
from perpend.sync.naming import refuse_conversion


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        ("a.md", "b.docx", "keeps a file's format"),
        ("a.json", "b.xml", "keeps a file's format"),
        ("a.xml", "b.json", "keeps a file's format"),
        ("a.docx", "b.txt", "keeps a file's format"),
        ("a.parquet", "b.parquet", "only on Ray"),
    ],
)
def test_both_refuse_alike(perpend, source, output, cause):
    Path(source).write_text("<resources></resources>")
    with pytest.raises(InputError, match=cause) as refusal:
        translate_file(source, output, "de", model="pseudo")
    outcome = perpend("translate", source, "-o", output, "--to", "de", "--model", "pseudo")
    assert (outcome.status, refusal.value.message in outcome.err) == (2, True)
    assert not Path(output).exists()


@pytest.mark.parametrize(
    ("source", "output", "options"),
    [
        ("a.md", "b.txt", {}),
        ("a.txt", "b.md", {}),
        ("a.pdf", "b.md", {}),
        ("a.json", "b.xml", {"format": "json"}),
        ("a.docx", "b.md", {"task": "summarize"}),
    ],
)
def test_a_name_that_the_output_can_bear_is_allowed(source, output, options):
    assert refuse_conversion(Path(source), Path(output), Options(**options)) is None
