"""The library makes the command's refusals, and shows its keywords."""

import inspect
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import pytest

from perpend import Engine, InputError, translate_file
from perpend.api import keywords
from perpend.api.files import Rerun
from perpend.settings import Options, Setup
from perpend.terms.glossary import Glossary
from perpend.terms.memory import Memory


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


def hints(kind):
    return get_type_hints(kind, localns={"Glossary": Glossary, "Memory": Memory})


def test_the_keywords_are_the_settings(monkeypatch):
    monkeypatch.setattr(keywords, "Glossary", Glossary, raising=False)
    monkeypatch.setattr(keywords, "Memory", Memory, raising=False)
    assert hints(keywords.SetupKeywords) | {"model": str} == hints(Setup)
    assert hints(keywords.OptionKeywords) == hints(Options)
    assert hints(keywords.FileKeywords) == hints(Options) | hints(Rerun)
    own = inspect.signature(Engine.stream).parameters.keys() - {"self", "texts", "options"}
    assert hints(keywords.TextKeywords).keys() == {each.name for each in fields(Options)} | own
