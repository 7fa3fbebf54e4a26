"""A team's way with perpend, on an app and on a docs site made of real files."""

import shutil
import subprocess
from pathlib import Path

import pytest

from perpend.models.pseudo import pseudo_text

APP = {
    "locale/en/LC_MESSAGES/django.po": "po/allauth.en.po",
    "locale/pl/LC_MESSAGES/django.po": "po/allauth.pl.po",
    "web/locales/en.json": "json/icu-ipfs-files.en.json",
    "web/locales/pl.json": "json/icu-ipfs-files.pl.json",
}
SITE = {
    "docs/en/index.md": "markdown/mkdocs-footnotes.md",
    "docs/en/more/tables.md": "markdown/mkdocs-data-tables.md",
}
# For each tree: a source, its German output, a text that a person corrects, and each branch's edit.
STORIES = {
    "app": (
        APP,
        "locale/en/LC_MESSAGES/django.po",
        "locale/de/LC_MESSAGES/django.po",
        "Bad Token",
        [
            (f"#: {place}", f'#: new.py:1\nmsgid "New {n} string"\nmsgstr ""\n\n#: {place}')
            for n, place in (("first", "account/apps.py"), ("second", "mfa/apps.py"))
        ],
    ),
    "site": (
        SITE,
        "docs/en/index.md",
        "docs/de/index.md",
        "Configuration",
        [
            (heading, f"New {n} string\n\n{heading}")
            for n, heading in (("first", "## Usage"), ("second", "### Adding footnote content"))
        ],
    ),
}


def git(*arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    run = subprocess.run(["git", *identity, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new, 1), "utf-8")


@pytest.mark.parametrize(
    ("files", "source", "output", "corrected", "edits"), STORIES.values(), ids=STORIES
)
def test_from_init_to_ci(perpend, data, files, source, output, corrected, edits):
    def commit():
        git("add", "-A")
        git("commit", "-m", "Step")

    for name, sample in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data / "files" / sample, name)
    Path("mkdocs.yml").write_text("site_name: Tides\n")
    git("init", "-b", "main")
    commit()

    assert perpend("init", "--to", "de,pl", "--yes").status == 0
    edit("perpend.toml", '# model = "openai:gpt-6-luna"', 'model = "pseudo"')
    assert sum(row["missing"] for row in perpend("status", "--json").rows) > 20
    assert perpend("translate").status == 0
    assert git("diff", "--", "*.po") == ""
    assert {path.parent.name for path in Path().rglob("*.perpend-lock")} == {".perpend-locks"}
    edit(output, pseudo_text(corrected), "Von Hand")
    perpend("translate")
    commit()

    for number, (old, new) in enumerate(edits):
        git("checkout", "-b", f"branch{number}", "main")
        edit(source, old, new)
        stale = perpend("translate", "--frozen", "--annotations")
        assert (stale.status, f"::error file={source},line=" in stale.out) == (1, True)
        assert perpend("translate").status == 0
        assert {
            line.split()[1] for line in git("diff", "--numstat", ":!.perpend-locks").splitlines()
        } == {"0"}
        commit()
    git("merge", "branch0", "-m", "Merge")

    assert perpend("translate", "--frozen").status == 0
    text = Path(output).read_text("utf-8")
    assert all(
        each in text for each in ("Von Hand", pseudo_text("New first"), pseudo_text("New second"))
    )
    rows = {row["output"]: row for row in perpend("status", "--json").rows}
    assert rows[output]["person"] == 1
    assert not any(row["missing"] or row["outdated"] for row in rows.values())
    checks = (f"--skip-check={name}" for name in ("language", "untranslated"))
    assert perpend("check", "--to", "de", "--summary", "summary.md", *checks).status == 0
    assert "segments checked" in Path("summary.md").read_text("utf-8")
