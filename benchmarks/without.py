"""Runs the command with a part of the brief left out, for `benchmarks.brief --without`."""

import sys
from dataclasses import replace
from unittest.mock import patch

from perpend.cli import main
from perpend.engine.context import guide_for

LEFT_OUT = {
    "keywords": {"labels": (), "settled": (), "preferred": (), "terms_so_far": ()},
    "topics": {
        "kind": "",
        "topics": (),
        "formality": "",
        "pronoun": "",
        "ending": "",
        "manner": (),
    },
    "demonstrations": {"examples": (), "so_far": ()},
}

if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    with patch(
        "perpend.engine.prepare.guide_for",
        lambda *each: replace(guide_for(*each), **LEFT_OUT[part]),
    ):
        sys.exit(main(arguments))
