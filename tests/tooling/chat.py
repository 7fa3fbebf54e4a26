"""A scripted model that reads perpend's prompts and "translates" into accented letters."""

import json
import re

from perpend.models.pseudo import pseudo_text
from tests.tooling.server import Server

_BY_FIELD = {"errors": "review", "fix": "refine", "demonstration": "json", "topics": "document"}
_BY_RULES = {
    "You are a professional": "pack",
    "Review translations": "review",
    "Each line is": "compare",
    "You check": "meaning",
    "You compare two texts": "meaning",
    "You shorten": "condense",
    "A person's name is replaced": "cast",
}
_BY_QUESTION = {
    " only.\n": "draft",
    "List the keywords": "keywords",
    "Name the topics": "topics",
    "Write one ": "demonstration",
    "Prepare to translate": "json",
    "Below is part of": "document",
    "Which of these is the best": "judge",
    "\nthe ": "dtg",
}


def kind_of(seen):
    """What a request is for: by the shape that it asks for, or else by its opening words."""
    schema = seen.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    fields, rules = schema.get("properties", {}), seen.body["messages"][0]["content"]
    if "1" in fields:
        return "compare" if "enum" in fields["1"] else "pack"
    kinds = (
        *(kind for field, kind in _BY_FIELD.items() if field in fields),
        *(kind for mark, kind in _BY_RULES.items() if rules.startswith(mark)),
        *(kind for mark, kind in _BY_QUESTION.items() if mark in seen.prompt),
    )
    return kinds[0] if kinds else "draft"


def rows_of(seen):
    """A review's or a comparison's lines: each number's source and translations."""
    rows = re.findall(r"^(\d+) (\[.*\])$", seen.prompt, re.M)
    return {int(number): json.loads(row) for number, row in rows}


def source_of(seen):
    """The text that a prompt is about."""
    patterns = (
        r"Translate each value[^\n]*\n(\{[^\n]*\})",
        r" only\.\n\n(.*)\Z",
        r" only\.\n[^:\n]+: (.*)\n[^:\n]+:\Z",
        r"Given the [^:\n]+: (.*?)\n(?:the [^\n]* is: |Which of these)",
        r"c=d\)\.\n\n(.*)\Z",
        r"\APrepare to[^\n]*\n[^:\n]+: (.*)",
        r"\A[^\n]*\n[^:\n]+: ([^\n]*)",
        r"(.*)",
    )
    return next(found[1] for p in patterns if (found := re.search(p, seen.prompt, re.S)))


def texts_of(seen):
    if kind_of(seen) in ("review", "compare"):
        return [row[0] for row in rows_of(seen).values()]
    text = source_of(seen)
    return list(json.loads(text).values()) if kind_of(seen) == "pack" else [text]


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
