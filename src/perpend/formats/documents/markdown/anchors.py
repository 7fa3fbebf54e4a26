"""A link to `#tide-table` must still reach that heading once it is translated.

The heading gets the old name as an explicit id. Links keep their targets, so they also survive a
later correction of the heading.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from perpend.formats.core.passages import Passage

ANCHORS = re.compile(r'(?:<a id="[^"<>]*"></a>)+')
_LINKED = re.compile(r"""(?:\]\(|\]:|href=)\s{0,9}["'<]?([^\s"'<>()#]{0,300})#([^\s"'<>()]+)""")
_NAMED = re.compile(r"""(?:\s(?:id|name)=["']?|\{(?::|/\*)? ?#)([^\s"'<>{}]+)""")
_ID = re.compile(r"(\{(?::|/\*)? ?#)[\w-]+( ?(?:\*/)?\})")


class Heading(NamedTuple):
    title: str
    passage: Passage | None
    ending: str
    """Its own id or attributes."""


def links_out(text: str) -> list[tuple[str, str]]:
    """Return the relative path and the slug of each link to a heading in another file."""
    links = (link for link in _LINKED.findall(text) if link[0] and "://" not in link[0])
    return [(unquote(path), unquote(unescape(name))) for path, name in links]


def links_within(text: str) -> set[str]:
    return {unquote(unescape(name)) for path, name in _LINKED.findall(text) if not path}


def keep_anchors(
    text: str, headings: Sequence[Heading], linked_elsewhere: Iterable[str], syntax: str
) -> None:
    """Give an id to each heading, by its title, that `text` or another file links to.

    It is written as the page's other ids are, or else in the site's `syntax`, or else as HTML.
    """
    own = (found for heading in headings if (found := _ID.fullmatch(heading.ending)))
    syntax = next((f"{found[1]}%s{found[2]}" for found in own), syntax)
    linked = links_within(text).union(linked_elsewhere) - set(_NAMED.findall(text))
    seen: Counter[tuple[str, str]] = Counter()
    for title, passage, ending in headings if linked else ():
        names = {title.replace(" ", "-")}  # Jupyter's.
        for slug, joint in ((_github_slug(title), "-"), (_mkdocs_slug(title), "_")):
            repeats = seen[slug, joint]
            seen[slug, joint] += 1
            names.add(f"{slug}{joint}{repeats}" if repeats else slug)
        if passage:
            wanted = sorted(names & linked)
            if wanted and syntax and not ending and re.fullmatch(r"[\w-]+", wanted[-1]):
                passage.companions = [(passage.end, passage.end, " " + syntax % wanted.pop())]
            passage.preface = "".join(f'<a id="{name}"></a>' for name in wanted)
            linked -= names


def _github_slug(title: str) -> str:
    kept = (c for c in title.lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def _mkdocs_slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())
