"""What Sphinx adds to reStructuredText."""

import pytest

from tests.formats.documents.support import read, sources, translate

GLOSSARY = """\
Moor at the :term:`quay` or :term:`a pier <quay>`.

.. glossary::
   :sorted:

   quay
   wharf
      A wall by the water.

   Dock : d
      A basin.
"""


def test_a_reference_still_finds_its_glossary_term():
    texts = ["Am <g1>Kai</g1> oder <g2>Steg</g2>.", "Kai", "Eine Mauer.", "dock", "Ein Becken."]
    new = translate("rst", GLOSSARY, texts)
    assert new.startswith("Am :term:`Kai <quay>` oder :term:`Steg <quay>`.\n")
    assert "\n   Kai\n   quay\n   wharf\n      Eine Mauer.\n\n   dock : d\n      Ein" in new
    assert sources("rst", new) == texts


def test_a_toctrees_titles_are_translated_and_its_targets_kept():
    text = ".. toctree::\n   :caption: {}\n\n   {} <travel>\n   boats/index\n\n{}\n".format
    assert translate("rst", text("Trips", "Getting there", "End"), ["A", "B", "C"]) == text(*"ABC")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("+---+---+\n| Both  |\n+---+---+\n| a | b |\n+---+---+", "a table with joined cells"),
        (".. shout::\n\n   Mind the gap.", "text in the directive shout"),
        (".. |gap| replace:: Mind the gap", "text in a substitution"),
    ],
)
def test_text_that_is_left_out_is_named(text, reason):
    code = ".. code-block:: text\n\n   Mind the gap.\n"
    (left_out,) = read("rst", f"Hi\n\n{text}\n\n{code}").left_out
    assert (left_out.place, left_out.reason) == ("line 3", reason)
