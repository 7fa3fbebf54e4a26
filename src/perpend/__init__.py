"""Translate and rewrite text with a language model that deliberates first.

The names below are the public API. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

_MODULES = {
    "api.blocking": "check rewrite rewrite_file translate translate_file",
    "api.checking": "Verdict",
    "api.engine": "Engine",
    "api.files": "Report",
    "errors": "InputError PerpendError SetupError Stopped",
    "evaluation.compare": "compare",
    "evaluation.comparison": "Comparison",
    "strategies.base": "Choice Run",
    "types": "Candidate Example Finding Knowledge Result Segment Term Usage",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from perpend.api.blocking import check as check
    from perpend.api.blocking import rewrite as rewrite
    from perpend.api.blocking import rewrite_file as rewrite_file
    from perpend.api.blocking import translate as translate
    from perpend.api.blocking import translate_file as translate_file
    from perpend.api.checking import Verdict as Verdict
    from perpend.api.engine import Engine as Engine
    from perpend.api.files import Report as Report
    from perpend.errors import InputError as InputError
    from perpend.errors import PerpendError as PerpendError
    from perpend.errors import SetupError as SetupError
    from perpend.errors import Stopped as Stopped
    from perpend.evaluation.compare import compare as compare
    from perpend.evaluation.comparison import Comparison as Comparison
    from perpend.strategies.base import Choice as Choice
    from perpend.strategies.base import Run as Run
    from perpend.types import Candidate as Candidate
    from perpend.types import Example as Example
    from perpend.types import Finding as Finding
    from perpend.types import Knowledge as Knowledge
    from perpend.types import Result as Result
    from perpend.types import Segment as Segment
    from perpend.types import Term as Term
    from perpend.types import Usage as Usage
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'perpend' has no attribute {name!r}")
        return getattr(import_module(f"perpend.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
