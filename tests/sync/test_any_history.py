"""Random edits, approvals, msgmerge, merges, renames, kills and reruns lose nobody's work."""

import json
import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from perpend import Engine
from perpend.models.pseudo import pseudo_text
from perpend.settings import Options, split_settings
from perpend.sync.committing import current_lock_path
from perpend.sync.lock import read_lock
from perpend.sync.lockfiles import lock_path
from perpend.sync.orphans import Wanted, find_orphans, match_renamed

pytestmark = pytest.mark.anyio

WORDS = ["anchor", "buoy", "cove", "dock", "eel", "ferry", "gull", "hull", "islet", "jetty", "keel"]
STEPS = 30
WRITERS = {
    "json": lambda items: json.dumps(
        {key: text for key, text in items if key[-1] in "02468"}
        | {"list": [text for key, text in items if key[-1] in "13579"]},
        indent=1,
    ),
    "po": lambda items: "".join(f'msgid "{text}"\nmsgstr ""\n\n' for _, text in items),
    "md": lambda items: "```\ncode\n```\n\n" + "".join(f"{text}\n\n" for _, text in items),
}


class Killed(BaseException):
    pass


class History:
    """A project, and for each text that a person wrote, the source that they wrote it for."""

    def __init__(self, folder, suffix, seed, translate):
        self.random, self.suffix, self.translate = random.Random(seed), suffix, translate
        self.source, self.output = folder / f"en.{suffix}", folder / f"de.{suffix}"
        self.files = self.source, self.output, lock_path(self.output)
        self.sources, self.theirs, self.notes = {}, {}, set()
        self.outside = ""
        self.items = [self.item() for _ in range(8)]
        self.save()

    def item(self, words=None):
        number = len(self.sources)
        text = f"{words or ' '.join(self.random.sample(WORDS, 3))} {number}."
        self.sources[pseudo_text(text)] = text
        return f"k{number}", text

    def save(self):
        self.source.write_text(WRITERS[self.suffix](self.items))

    async def edit_source(self):
        items, at = self.items, self.random.randrange(len(self.items))
        (key, text), new = items[at], self.item()
        items[at : at + 1] = self.random.choice(
            [
                [new, items[at]],
                [] if len(items) > 4 else [items[at]],
                [(key, new[1])],
                [(key, self.item(text.rpartition(" ")[0])[1])],
                [(new[0], text)],
                [(key, new[1]), (new[0], text)],
            ]
        )
        if self.random.random() < 0.3:
            items.insert(self.random.randrange(len(items)), items.pop())
        self.save()

    def a_models_text(self):
        output = re.sub(r"(?m)^#~.*", "", self.output.read_text())
        texts = [text for text in self.sources if text in output and text not in self.theirs]
        return self.random.choice(texts) if texts else None

    async def correct(self):
        if old := self.a_models_text():
            new = f"Fassung {self.random.randrange(10**6)} von mir."
            self.theirs[new] = self.sources[old]
            self.output.write_text(self.output.read_text().replace(old, new))

    async def approve(self):
        """In a PO editor. In a document, the translator adds a note instead."""
        text, output = self.a_models_text(), self.output.read_text()
        if text and self.suffix == "po":
            self.theirs[text] = self.sources[text]
            self.output.write_text(
                output.replace(
                    f'#, fuzzy\nmsgid "{self.sources[text]}"', f'msgid "{self.sources[text]}"'
                )
            )
        elif text and self.suffix == "md":
            await self.rerun()
            self.notes.add(note := f"Anmerkung {len(self.notes)} dazu.")
            self.output.write_text(f"{self.output.read_text()}{note}\n\n")
            await self.rerun()

    async def edit_outside(self):
        """A comment in the page's code or the catalog's header, or a key of the translator's."""
        await self.rerun()
        if not self.outside:
            old, self.outside = {
                "md": ("code\n", "code # Anmerkung\n"),
                "po": ('msgid ""\n', '# Anmerkung\nmsgid ""\n'),
                "json": ("{\n", '{\n "eigen": 12,\n'),
            }[self.suffix]
            self.output.write_text(self.output.read_text().replace(old, self.outside, 1))
            self.outside = self.outside.splitlines()[self.suffix == "json"]

    async def msgmerge(self):
        """It gives a changed string the text of a similar one, as a fuzzy guess."""
        if self.suffix == "po":
            await self.rerun()
            await self.edit_source()
            subprocess.run(
                ["msgmerge", "-qU", "--backup=off", self.output, self.source], check=True
            )
            await self.rerun()

    async def rename(self):
        await self.rerun()
        name = f"{self.random.randrange(10**6)}.{self.suffix}"
        self.source = self.source.rename(self.source.with_name(f"en{name}"))
        self.output = self.output.with_name(f"de{name}")
        self.files = self.source, self.output, lock_path(self.output)
        wanted = [Wanted(self.source, self.output, Options(to="de", source="en"))]
        (orphan,) = match_renamed(find_orphans([self.output]), wanted)
        orphan.move(self.output)

    async def merge(self):
        """One branch corrects and may append a text, and one edits the source. Conflicts stay."""
        await self.rerun()
        base, items = [path.read_bytes() for path in self.files], self.items.copy()
        added = [self.item()] if self.random.random() < 0.5 else []
        theirs = self.theirs.copy()
        await self.correct()
        reruns = added or self.random.random() < 0.5
        if reruns:
            self.items = items + added
            self.save()
            await self.rerun()
        sides, corrected = [[path.read_bytes() for path in self.files]], self.theirs
        for path, data in zip(self.files, base, strict=True):
            path.write_bytes(data)
        self.items, self.theirs = items, theirs
        await self.edit_source()
        await self.rerun()
        sides.append([path.read_bytes() for path in self.files])
        sources = {corrected[text] for text in corrected.keys() - theirs.keys()}
        if not (reruns or sources <= {text for _, text in self.items}):
            return  # No lock would tell what the correction was written for.
        self.random.shuffle(sides)
        for path, *versions in zip(self.files, base, *sides, strict=True):
            path.write_bytes(self.merge_file(*versions))
        self.items, self.theirs = self.items + added, corrected
        self.save()
        await self.rerun()

    def merge_file(self, *versions):
        paths = [self.source.with_name(name) for name in ("base", "ours", "theirs")]
        for path, data in zip(paths, versions, strict=True):
            path.write_bytes(data)
        command = ["git", "merge-file", "--diff3", "-p", paths[1], paths[0], paths[2]]
        return subprocess.run(command, capture_output=True).stdout

    async def kill(self):
        """The run dies just before one of the renamings by which it writes."""
        left, replace = iter(range(self.random.randrange(5))), Path.replace

        def dying(path, target):
            if next(left, None) is None:
                raise Killed
            return replace(path, target)

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", dying)
            await self.translate(self.source, self.output)

    async def rerun(self):
        report = await self.translate(self.source, self.output, redo=self.random.random() < 0.1)
        lock, output = (
            read_lock(current_lock_path(self.files[2], self.output)),
            self.output.read_text(),
        )
        marked = {e.text: e.written_for or e.source for e in lock.lines if e.protected}
        marked.pop("12", None)
        assert self.outside in output
        assert marked == self.theirs | dict.fromkeys(self.notes, "")
        assert all(note in output for note in self.notes)
        for result in report.results:
            assert result.text in output
            if result.text in self.theirs:
                assert (result.status == "flagged") == (self.theirs[result.text] != result.source)
            else:
                assert result.text == pseudo_text(result.source)

    def check(self):
        lock = read_lock(current_lock_path(self.files[2], self.output))
        marked = {entry.text for entry in lock.lines if entry.protected}
        assert marked <= {"12", *self.theirs, *self.notes}
        assert all(text in marked or text in self.output.read_text() for text in self.theirs)


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))]
)
@pytest.mark.parametrize("suffix", WRITERS)
async def test_each_persons_text_is_with_its_source_or_in_the_lock(tmp_path, chat, suffix, seed):
    setup, options = split_settings(chat.settings)
    options |= {"to": "de", "source": "en", "strategy": "direct", "pack": 1, "neighbours": 0}
    async with Engine(**setup) as engine:
        history = History(
            tmp_path,
            suffix,
            seed,
            lambda *paths, **more: engine.translate_file(*paths, **options, **more),
        )
        await history.rerun()
        weights = {"edit_source": 6, "correct": 4, "approve": 2, "kill": 3, "rerun": 3}
        weights |= {"edit_outside": 1, "rename": 1}
        weights |= {"merge": 2} if shutil.which("git") else {}
        weights |= {"msgmerge": 2} if shutil.which("msgmerge") else {}
        for step in history.random.choices([*weights], [*weights.values()], k=STEPS):
            await getattr(history, step)()
            history.check()
        await history.rerun()
