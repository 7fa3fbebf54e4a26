"""Whatever `translate` writes passes `check`, in every format."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from perpend.formats.registry import load_format
from perpend.masks import TOKEN
from tests.formats.catalogs.support import SAMPLES as CATALOGS
from tests.formats.documents.support import SAMPLES as DOCUMENTS
from tests.tooling.chat import answer

WORDS = [
    "Boot",
    "der Hafen",
    "Dr. Ott",
    "-",
    "– ja",
    "Hinweis:",
    "(leise)",
    "[Ruf]",
    "OTT:",
    "3. Mai",
    "„so“",
    "&",
    "*",
    "_",
    "#",
    "'s",
    "ein Steg",
    "…",
]


def reworded(text, seed):
    """Other words, and now and then none beside a tag, so that markup comes to stand at an edge."""
    rng = random.Random(f"{seed} {text}")

    def words(old):
        if not re.search(r"\w", old):
            return old
        count = 0 if old != text and rng.random() < 0.25 else rng.randint(1, 3 + len(old) // 5)
        return " ".join(["", *rng.choices(WORDS, k=count), "Wort" * bool(count), ""])

    pieces = re.split(f"({TOKEN.pattern})", text)
    return "".join(p if at % 2 else words(p) for at, p in enumerate(pieces)).strip()


@pytest.mark.parametrize("name", [*DOCUMENTS, *CATALOGS])
@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 30), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_check_rejects_only_what_translate_gave_up_on(perpend, chat, name, seeds):
    sample, format = (
        DOCUMENTS.get(name) or CATALOGS[name].encode(),
        {"icu": "json", "xliff2": "xliff"}.get(name, name),
    )
    source, output = (side + load_format(format)[1].suffixes[0] for side in ("en", "de"))
    Path(source).write_bytes(sample)
    shared = (
        "--from",
        "en",
        "--to",
        "de",
        "--format",
        format,
        "--json",
        "--skip-check",
        "language",
    )
    shared += ("--column", "text") * (name in ("csv", "tsv", "jsonl"))
    for seed in seeds:
        chat.script = lambda seen, seed=seed: answer(seen, lambda text: reworded(text, seed))
        flags = ("--strategy", "direct", "--no-cache", "--overwrite", *chat.model)
        made = perpend("translate", source, "-o", output, *shared, *flags)
        checked = perpend("check", source, output, *shared)
        assert made.status < 2, made.err
        assert checked.status < 2, checked.err
        delivered = {row["id"] for row in made.rows if row["status"] != "failed"}
        assert delivered
        for row in (row for row in checked.rows if row["id"] in delivered):
            critical = [f["message"] for f in row["findings"] if f["severity"] == "critical"]
            assert not critical, (critical, row["text"])


def epub_errors(path):
    run = subprocess.run(
        ["java", "-jar", shutil.which("epubcheck"), "-e", path], capture_output=True, text=True
    )
    assert "Messages:" in run.stdout + run.stderr
    return set(re.findall(r"(?m)^(?:ERROR|FATAL)\((\S+)\): .*?\): (.*)", run.stderr))


@pytest.mark.slow
@pytest.mark.parametrize(
    "book", ["childrens-literature", "hefty-water", "regime-anticancer-arabic", "wasteland"]
)
def test_epubcheck_finds_no_new_error(perpend, data, book):
    if not shutil.which("epubcheck"):
        pytest.skip("needs epubcheck")
    source = data / f"files/epub/{book}.epub"
    known = epub_errors(source)
    for output, flags in (("plain.epub", ()), ("both.epub", ("--bilingual",))):
        assert (
            perpend(
                "translate", source, "--to", "de", "--model", "pseudo", "-o", output, *flags
            ).status
            == 0
        )
        assert epub_errors(output) <= known
