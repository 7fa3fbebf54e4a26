"""Turns the templates into chat messages. Text from users and models is only ever a value."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from perpend.languages import Language
from perpend.models.base import Message
from perpend.prompts.pieces import as_numbered_json
from perpend.prompts.shots import Shot, built_in_shots
from perpend.prompts.task import Task
from perpend.types import Example, Knowledge, Term

Messages = tuple[Message, ...]

LABELS = {"keywords": "Keyword pairs", "topics": "Topics", "demonstration": "Related example"}


@dataclass(frozen=True, slots=True)
class Guide:
    """What a prompt says about its segment beyond the papers' templates."""

    kind: str = ""
    """The kind of file."""
    topics: tuple[str, ...] = ()
    instructions: str = ""
    formality: str = ""
    pronoun: str = ""
    ending: str = ""
    """How sentences end in that register, in Japanese and Korean."""
    manner: tuple[Example, ...] = ()
    """Examples of that form of address."""
    before: str = ""
    after: str = ""
    notes: tuple[str, ...] = ()
    """What concerns this segment alone: its key, comment, limit and placeholders."""
    required: tuple[Term, ...] = ()
    """The user's glossary."""
    labels: tuple[Term, ...] = ()
    """The project's labels that the text quotes."""
    settled: tuple[Term, ...] = ()
    """What people's translations agree on."""
    preferred: tuple[Term, ...] = ()
    """What they mostly say, and what was mined."""
    marked: bool = False
    cuts: str = ""
    """The sign that ends each cue within the text, if it has any."""
    examples: tuple[Example, ...] = ()
    """People's translations of like texts. The nearest is last, where a model heeds it most."""
    most_examples: int = 0
    """How many of these a whole passage is shown."""
    so_far: tuple[Example, ...] = ()
    """What the output already says around it."""
    terms_so_far: tuple[Term, ...] = ()
    """What a model has chosen earlier, where people have not."""
    rejected: str = ""
    problems: tuple[str, ...] = ()
    """An earlier try, and why it could not be used."""


@dataclass(frozen=True, slots=True)
class Query:
    """A question that is no draft."""

    purpose: str
    messages: Messages
    max_tokens: int
    schema: Mapping[str, Any] | None = None
    rivals: int = 0


NO_GUIDE = Guide()
_GATHERED = ("required", "labels", "settled", "preferred", "so_far", "terms_so_far")
_UNLESS_GIVEN = {"labels": LABELS, "knowledge": {}, "previous": "", "most": 0, "error": ""}


def merge_guides(guides: Sequence[Guide]) -> tuple[Guide, dict[tuple[int, ...], list[str]]]:
    """Return a passage's guide, and its notes by the numbers of the lines that they are about."""

    def gather(name: str) -> Any:
        return tuple(dict.fromkeys(each for guide in guides for each in getattr(guide, name)))

    forms = Counter((guide.formality, guide.pronoun) for guide in guides)
    formality, pronoun = forms.most_common(1)[0][0]
    lines_of: dict[str, list[int]] = {}
    for number, guide in enumerate(guides, 1):
        own = [*guide.notes]
        if guide.formality and guide.formality != formality:
            own.append(f'Say "{guide.pronoun}".' if guide.pronoun else f"Be {guide.formality}.")
        if guide.problems:
            own.append(f"An earlier try was rejected: {' '.join(guide.problems)}")
        for note in dict.fromkeys(own):
            lines_of.setdefault(note, []).append(number)
    notes: dict[tuple[int, ...], list[str]] = {}
    for note, numbers in lines_of.items():
        notes.setdefault(tuple(numbers), []).append(note)
    nearest_first = zip_longest(*(reversed(guide.examples) for guide in guides))
    examples = dict.fromkeys(each for rank in nearest_first for each in rank if each)
    whole = replace(
        guides[0],
        examples=tuple(examples)[: guides[0].most_examples],
        formality=formality,
        pronoun=pronoun,
        before="" if guides[0].so_far else guides[0].before,
        after=guides[-1].after,
        notes=(),
        problems=(),
        cuts=max(guide.cuts for guide in guides),
        marked=any(guide.marked for guide in guides),
        **{name: gather(name) for name in _GATHERED},
    )
    so_far = tuple(each for each in whole.so_far if each not in whole.examples)
    return replace(whole, so_far=so_far), notes


def chat_turns(system: str, shots: Iterable[Example], question: str) -> Messages:
    """Return the messages for a question, with each shot as an earlier question and answer."""
    turns: list[Message] = [{"role": "system", "content": system}] if system else []
    for shot in shots:
        turns.append({"role": "user", "content": shot.source})
        turns.append({"role": "assistant", "content": shot.target})
    return (*turns, {"role": "user", "content": question})


def pairs(terms: Iterable[Term]) -> str:
    return ", ".join(f"{term.source}={term.target}" for term in terms)


def knowledge_lines(knowledge: Knowledge) -> dict[str, str]:
    """Each aspect that is present, as a mining reply would state it."""
    shown = knowledge.demonstration
    lines = {
        "keywords": pairs(knowledge.keywords),
        "topics": ", ".join(knowledge.topics),
        "demonstration": f"{shown.source}\t{shown.target}" if shown else "",
    }
    return {aspect: line for aspect, line in lines.items() if line}


class Prompts:
    """The prompts of one task and language pair."""

    def __init__(self, task: Task, source: Language, target: Language, style: str = "") -> None:
        self._task, self._style = task, style
        self._source, self._target = source, target
        self.words = self._words(source, target)
        self._mining_shots: dict[str, list[Example]] = {}

    def render(self, template: str, about: str | Shot, **values: Any) -> str:
        """A template about a text, or about a shot in that shot's own languages."""
        if isinstance(about, str):
            words = self.words | {"text": about}
        else:
            words = self._words(about.source, about.target) | {"text": about.example.source}
        filled = _templates().get_template(f"{template}.j2").render(_UNLESS_GIVEN | words | values)
        return filled.strip("\n")

    def messages(
        self,
        question: str,
        guide: Guide = NO_GUIDE,
        shots: Iterable[Example] = (),
        system: str = "",
    ) -> Messages:
        """The question, after what the guide has to say."""
        if guide is not NO_GUIDE and (guidance := self.render("guidance", "", guide=guide)):
            question = f"{guidance}\n{question}"
        return chat_turns(system, shots, question)

    def passage(
        self,
        texts: Sequence[str],
        guides: Sequence[Guide],
        examples: Sequence[Example],
        knowledge: Mapping[str, str],
    ) -> Messages:
        """What holds for all passages comes first, with `examples` as an earlier exchange."""
        guide, notes = merge_guides(guides)
        ask = partial(self.render, "passage")
        sources, targets = ([each.source for each in examples], [each.target for each in examples])
        earlier = ask(as_numbered_json(sources), guide=Guide(pronoun=guide.pronoun), notes={})
        about_file = replace(guide, pronoun="", formality="") if guide.pronoun else guide
        return self.messages(
            ask(as_numbered_json(texts), guide=guide, notes=notes, knowledge=knowledge),
            shots=[Example(earlier, as_numbered_json(targets))] if examples else [],
            system=self.render("translator", "", guide=about_file),
        )

    def mining(self, aspect: str, text: str, most: int = 0) -> Messages:
        """One aspect after five examples; several as JSON after one."""
        if aspect not in self._mining_shots:
            count = 1 if aspect in ("json", "document") else 5
            self._mining_shots[aspect] = [
                Example(self.render(aspect, shot), _mining_reply(aspect, shot.knowledge))
                for shot in built_in_shots(self._source, self._target)[:count]
            ]
        return self.messages(self.render(aspect, text, most=most), shots=self._mining_shots[aspect])

    def judge(self, text: str, options: Sequence[str]) -> Messages:
        lettered = zip(ascii_uppercase, options, strict=False)
        return self.messages(self.render("judge", text, options=lettered))

    def pairwise(self, text: str, first: str, second: str) -> Messages:
        return self.messages(self.render("pairwise", text, first=first, second=second))

    def _words(self, source: Language, target: Language) -> dict[str, Any]:
        def fill(wording: str) -> str:
            named = wording.replace("{source}", source.name).replace("{target}", target.name)
            return named.replace("{style}", self._style)

        task = self._task
        return {
            "source": source.name,
            "target": target.name,
            "instruction": fill(task.instruction),
            "input": fill(task.input),
            "output": fill(task.output),
            "noun": fill(task.noun or task.output),
            "errors": task.errors,
            "translating": task.translates,
        }


def _mining_reply(aspect: str, knowledge: Knowledge) -> str:
    lines = knowledge_lines(knowledge)
    if aspect == "document":
        return json.dumps({key: lines[key] for key in ("topics", "keywords")}, ensure_ascii=False)
    if aspect != "json":
        return lines[aspect]
    source, translation = lines["demonstration"].split("\t")
    related = {"demonstration": {"source": source, "translation": translation}}
    return json.dumps(lines | related, ensure_ascii=False)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.filters["pairs"] = pairs
    environment.filters["quoted"] = partial(json.dumps, ensure_ascii=False)
    environment.globals.clear()  # No template uses them, and each rendering would copy them.
    return environment
