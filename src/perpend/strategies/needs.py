"""What a strategy declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

_Strategy = TypeVar("_Strategy", bound=Callable[..., object])


@dataclass(frozen=True)
class Needs:
    purposes: tuple[str, ...] = ()
    takes_draft: bool = True
    surveys: bool = False
    published: bool = True
    verifies: bool = False
    takes_passage: bool = False


def needs(*purposes: str, **traits: bool) -> Callable[[_Strategy], _Strategy]:
    """Declare what a strategy needs, so that a job that cannot work is refused up front.

    `purposes` are the kinds of request that a model must follow. With `takes_draft=False`, --draft
    is refused. With `surveys`, a long file is mined for its topics and terms first. With
    `published=False`, --faithful is refused. With `verifies`, the review flags errors in its
    results. With `takes_passage`, it is a `Method`.
    """

    def mark(strategy: _Strategy) -> _Strategy:
        strategy.__dict__["needs"] = Needs(purposes, **traits)
        return strategy

    return mark


def needs_of(strategy: object) -> Needs:
    declared = getattr(strategy, "needs", None)
    return declared if isinstance(declared, Needs) else Needs()
