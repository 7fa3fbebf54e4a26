"""A task is data: its wording, examples, checks and metrics, in a TOML file."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.system.storage import read_text, reading
from perpend.types import Example

_BUILT_IN = Path(__file__).with_name("tasks")
_LISTS = ("checks", "metrics", "errors")
_SWITCHES = ("whole", "keeps_meaning")
_REWRITE_CHECKS = ("empty", "leak", "loop", "truncation", "placeholders", "tags")


@dataclass(frozen=True)
class Task:
    """In the wording, `{source}` and `{target}` are language names and `{style}` is the style."""

    name: str
    instruction: str
    input: str = "{source} text"
    output: str = "rewrite"
    noun: str = ""
    """The output in one word, where `output` is longer."""
    whole: bool = False
    """Reads its input as a whole, as a summary does, rather than sentence by sentence."""
    keeps_meaning: bool = False
    """The output must say what the input does, which a model can verify."""
    checks: tuple[str, ...] | None = _REWRITE_CHECKS
    """None is every check of a translation."""
    metrics: tuple[str, ...] = ("chrf",)
    errors: tuple[str, ...] = ("changed meaning", "missing information", "grammar")
    """The error types that DTG's `listed` variant offers."""
    examples: tuple[Example, ...] = ()

    @property
    def translates(self) -> bool:
        return self.name == "translate"


def task_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_task(name: str | Path, style: str = "") -> Task:
    """A built-in task by name, or the user's from a TOML file, with the examples of `style`."""
    key = str(name).lower()
    built_in = key in task_names()
    if not (built_in or key.endswith(".toml")):
        choices = ", ".join(task for task in task_names() if task != "translate")
        raise InputError(f"{name!r} is not a task.", f"Choose from {choices}, or name a TOML file.")
    path = _BUILT_IN / f"{key}.toml" if built_in else Path(name)
    text = read_text(path)
    with reading(path):
        try:
            task = _task(key if built_in else f"custom:{path.stem}", tomllib.loads(text), style)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"This is not TOML: {error}.", "Mend the file.") from None
    if ("{style}" in task.instruction) != bool(style):
        raise InputError(
            f"The task {name} {'takes no' if style else 'needs a'} style.",
            "Leave out --style, or use --task restyle."
            if style
            else "Give --style formal, informal, positive, negative, or a few words of your own.",
        )
    return task


def _task(name: str, data: dict[str, Any], style: str) -> Task:
    keys = [field.name for field in fields(Task) if field.name != "name"]
    for key, value in data.items():
        if key not in keys:
            raise InputError(f"{key!r} is not part of a task.", f"Use: {', '.join(keys)}.")
        kind = list if key in (*_LISTS, "examples") else bool if key in _SWITCHES else str
        items = value if key in _LISTS and isinstance(value, list) else []
        wrong_items = not all(isinstance(item, str) for item in items)
        if not isinstance(value, kind) or wrong_items:
            wanted = {list: "a list", bool: "true or false", str: "text"}[kind]
            raise InputError(f"{key!r} must be {wanted}.", "See the task files in the manual.")
    if not data.get("instruction"):
        raise InputError("The task has no instruction.", 'Add: instruction = "Rewrite …"')
    data |= {key: tuple(data[key]) for key in _LISTS if key in data}
    data["examples"] = tuple(read_examples(data.get("examples", []), style))
    if name == "translate":
        data["checks"] = None
    return Task(name, **data)


def read_examples(rows: list[Any], style: str) -> list[Example]:
    """Rows with a `source` and a `target` or `references`. Other styles are left out."""
    examples = []
    for row in rows:
        row = row if isinstance(row, Mapping) else {}
        references = row.get("references")
        first = references[0] if isinstance(references, list) and references else None
        source, target = row.get("source"), row.get("target", first)
        if not (isinstance(source, str) and isinstance(target, str) and source and target):
            raise InputError("An example lacks its source or target.", "Give both as text.")
        if str(row.get("style", style)).casefold() == style.casefold():
            examples.append(Example(source.strip(), target.strip()))
    return examples
