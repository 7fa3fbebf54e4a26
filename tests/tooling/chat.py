"""A scripted model that "translates" into accented letters.

It knows no prompt's wording. It tells a request by the schema that it asks for, or else by the
template that made it, so a reworded template changes only the prompt snapshots.
"""

import json
import re
from functools import cache

from perpend.languages import language
from perpend.models.pseudo import pseudo_text
from perpend.prompts.cast import ask_gender
from perpend.prompts.render import LABELS, Guide, Prompts
from perpend.prompts.task import load_task
from perpend.prompts.verdicts import strict_verdict_query, verdict_query
from tests.tooling.server import Server

_BY_FIELD = {"errors": "review", "fix": "refine", "demonstration": "json", "topics": "document"}
_PAIR = language("en"), language("de")
_PROMPTS = Prompts(load_task("translate"), *_PAIR)
_SLOTS = {"<TEXT>": r"(?P<text>.*?)", "<WORDS>": r"[^\n]*?", "<LINES>": r".*?"}


def _pattern(template, **values):
    """Return a pattern for what a template gives, whatever its text, task and languages."""
    words = dict.fromkeys(("source", "target", "instruction", "input", "output", "noun"), "<WORDS>")
    pattern = re.escape(_PROMPTS.render(template, "<TEXT>", **words | values))
    for slot, anything in _SLOTS.items():
        pattern = pattern.replace(slot, anything)
    return pattern


@cache
def _system_messages():
    """Return each kind of request that its system message tells, with a pattern for that."""
    fixed = (
        ("meaning", verdict_query(*_PAIR, "", "").messages),
        ("meaning", strict_verdict_query(*_PAIR, "", "").messages),
        ("cast", ask_gender("X", [])),
    )
    templates = {"pack": "translator", "review": "review", "compare": "compare"}
    # What holds for a whole file comes after the first line.
    starts = {k: _pattern(t, guide=Guide()).split("\\\n")[0] for k, t in templates.items()}
    return [
        *((kind, re.escape(messages[0]["content"])) for kind, messages in fixed),
        *starts.items(),
        ("condense", _pattern("condense")),
    ]


@cache
def _questions():
    """Return each kind of question about one text, with a pattern that finds the text."""
    flawed = {"flawed": "<LINES>", "errors": ["<WORDS>"], "error": "<WORDS>"}
    forms = [
        *(("draft", {"translating": each}) for each in (True, False)),
        *(("dtg", flawed | {"detection": each}) for each in ("free", "listed", "none", "fixed")),
        *((aspect, {}) for aspect in ("keywords", "topics", "demonstration")),
        *((aspect, {"most": most}) for aspect in ("json", "document") for most in (0, 99)),
        *(("readdress", {"formality": f, "pronoun": "<WORDS>"}) for f in ("formal", "informal")),
        ("judge", {"options": [("A", "<LINES>")]}),
        ("pairwise", {"first": "<LINES>", "second": "<LINES>"}),
    ]
    patterns = ((kind, _pattern(kind, **values).replace("99", r"\d+")) for kind, values in forms)
    return [(kind, re.compile(rf"^{pattern}\Z", re.M | re.S)) for kind, pattern in patterns]


def _read_question(prompt):
    """Return a question's kind and text. One that no template made is a draft of all it says."""
    for kind, pattern in _questions():
        if found := pattern.search(prompt):
            return kind, found["text"]
    return "draft", prompt


def kind_of(seen):
    """Return what a request is for."""
    schema = seen.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    fields, first = schema.get("properties", {}), seen.body["messages"][0]["content"]
    if "1" in fields:
        return "compare" if "enum" in fields["1"] else "pack"
    kinds = (
        *(kind for field, kind in _BY_FIELD.items() if field in fields),
        *(kind for kind, pattern in _system_messages() if re.match(pattern, first)),
    )
    return kinds[0] if kinds else _read_question(seen.prompt)[0]


def rows_of(seen):
    """Return a review's or a comparison's lines: each number's source and translations."""
    rows = re.findall(r"^(\d+) (\[.*\])$", seen.prompt, re.M)
    return {int(number): json.loads(row) for number, row in rows}


def source_of(seen):
    """Return the text that a prompt is about. A passage's is a JSON object."""
    if kind_of(seen) in ("review", "compare"):
        return "\n".join(texts_of(seen))
    if kind_of(seen) == "pack":
        return re.findall(r'^\{"1": .*\}$', seen.prompt, re.M)[-1]
    return _read_question(seen.prompt)[1]


def texts_of(seen):
    if kind_of(seen) in ("review", "compare"):
        return [row[0] for row in rows_of(seen).values()]
    text = source_of(seen)
    return list(json.loads(text).values()) if kind_of(seen) == "pack" else [text]


def knowledge_of(seen):
    """Return the aspects of knowledge that a draft is shown."""
    lines = seen.prompt.split("\n") if kind_of(seen) in ("draft", "pack") else ()
    return [aspect for aspect, label in LABELS.items() if any(x.startswith(label) for x in lines)]


def answer(seen, translate=pseudo_text):
    kind, text = kind_of(seen), source_of(seen)
    if kind == "pack":
        return json.dumps(
            {id: translate(each) for id, each in json.loads(text).items()}, ensure_ascii=False
        )
    if kind == "review":
        return json.dumps({"errors": [], "minor": [], "guesses": []})
    if kind == "compare":
        return json.dumps(dict.fromkeys(rows_of(seen), "both"))
    names = dict.fromkeys(
        re.findall(r"\b[A-Z][a-z]+ [A-Z][a-z]+\b", text) or [max(text.split(), key=len).strip(".")]
    )
    keywords = ", ".join(f"{name}={pseudo_text(name)}" for name in names)
    related = {"source": "It is late.", "translation": "Es ist spät."}
    fixed = {
        "keywords": keywords,
        "topics": "Travel, boats",
        "demonstration": "\t".join(related.values()),
        "json": json.dumps({"keywords": keywords, "topics": "Travel", "demonstration": related}),
        "document": json.dumps({"topics": "Travel", "keywords": keywords}),
        "judge": "B",
        "pairwise": "A",
        "meaning": "Yes",
        "cast": "unknown",
    }
    if kind == "dtg":
        return f"incorrect translation, the refined text is: {translate(text)}"
    return fixed[kind] if kind in fixed else translate(text)


class ChatServer(Server):
    def __init__(self, script=answer):
        super().__init__(script)
        self.model = ("--model", "openai:test", "--base-url", self.url)
        self.small = ("--model", "openai:test-3b", "--base-url", self.url)
        """A model that gets short passages, and reviews by verdicts."""
        self.flags = (*self.model, "--skip-check", "language", "--skip-check", "script")
        """For the accented letters, which are no real language."""
        self.settings = {
            "model": "openai:test",
            "base_url": self.url,
            "skip_checks": ("language", "script"),
        }

    def asked(self, kind="draft"):
        """The texts that prompts of this kind were about. Drafts count alone or in a passage."""
        kinds = (kind, "pack") if kind == "draft" else (kind,)
        return [text for seen in self.requests if kind_of(seen) in kinds for text in texts_of(seen)]
