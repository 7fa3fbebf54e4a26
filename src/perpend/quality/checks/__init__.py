"""The built-in checks. Each is a pure function from a `Pair` to findings, named by its id."""

from perpend.quality.checks.address import address
from perpend.quality.checks.figures import numbers, symbols
from perpend.quality.checks.languages import language, script, untranslated
from perpend.quality.checks.leaks import leak
from perpend.quality.checks.lengths import addition, empty, length, loop, omission, truncation
from perpend.quality.checks.markup import emails, placeholders, tags, urls
from perpend.quality.checks.subtitles import line_length, reading_speed
from perpend.quality.checks.vocabulary import concepts, glossary

__all__ = [
    "addition",
    "address",
    "concepts",
    "emails",
    "empty",
    "glossary",
    "language",
    "leak",
    "length",
    "line_length",
    "loop",
    "numbers",
    "omission",
    "placeholders",
    "reading_speed",
    "script",
    "symbols",
    "tags",
    "truncation",
    "untranslated",
    "urls",
]
