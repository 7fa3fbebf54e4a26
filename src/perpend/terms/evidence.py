"""A pair of texts that a project's words are learnt from."""

from dataclasses import dataclass

from perpend.masks import Masked, protect


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a pair stands."""

    file: str = ""
    id: str = ""


@dataclass(frozen=True, slots=True)
class Evidence:
    """A source and its translation. Plain strings have their placeholders and tags found anew."""

    source: Masked | str
    target: Masked | str
    file: str = ""
    id: str = ""
    by_person: bool = True


def as_masked(text: Masked | str) -> Masked:
    """Return the text with masks for whatever is not prose."""
    return protect(text) if isinstance(text, str) else text
