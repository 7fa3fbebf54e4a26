"""Java's `MessageFormat`: arguments, choices, and the apostrophes that quote its syntax."""

import re
from dataclasses import replace

from perpend.masks import Mask, MaskBuilder, Masked

_PIECE = re.compile(
    r"""(?P<apostrophes>(?:'')++)|'(?P<quoted>[{}|\#<≤][^']*+)'
      | (?P<markup><[A-Za-z][^<>]*+>|https?://[^\s{}|]++)
      | (?P<choice>\{\d+,\s*choice,[^{}\#<≤]*+[\#<≤]) | (?P<argument>\{\d+(?:,[^{}]*+)?\})
      | (?P<branch>\|[-\d.∞\s]++[\#<≤]) | \}""",
    re.VERBOSE,
)
_TWINS = str.maketrans("{}|#<≤", "｛｝｜＃＜≦")


def quotes_apostrophes(text: str) -> bool:
    """Return whether apostrophes quote in this text.

    A bare one shows that its program is less strict.
    """
    return "'" not in _PIECE.sub("", text) or any(each["choice"] for each in _PIECE.finditer(text))


def read_message(text: str) -> Masked:
    """Return the message with its arguments masked, and a pair of masks around each `choice`."""
    builder, at, depth, branch = MaskBuilder(), 0, 0, 0
    for found in _PIECE.finditer(text):
        builder.text(text[at : found.start()])
        at = found.end()
        branch = at if found["choice"] or found["branch"] else branch
        if found["choice"]:
            depth += 1
            builder.open(found[0], "choice")
        elif found[0] == "}" and depth:
            depth -= 1
            builder.close(found[0], "choice")
        elif found["argument"] or (found["branch"] and depth):
            builder.single(found[0], "placeholder")
        elif found["apostrophes"]:
            twice = depth and _has_argument(text, branch)
            builder.text(re.sub("''(?:'')?" if twice else "''", "'", found[0]))
        else:
            builder.text(found["quoted"] or found[0])
    builder.text(text[at:])
    return builder.build()


def _has_argument(text: str, branch: int) -> bool:
    """Return whether the branch that starts here holds an argument."""
    pieces = _PIECE.finditer(text, branch)
    syntax = (each for each in pieces if not (each["apostrophes"] or each["quoted"]))
    first = next((each[0] for each in syntax if not each["markup"] or "{" in each[0]), "")
    return "{" in first


def write_message(masked: Masked) -> str:
    """Return the pattern that shows this text."""
    whole = Masked(masked.text, tuple(replace(mask, verbatim=True) for mask in masked.masks))
    out, run, depth = "", list[str | Mask](), 0
    for piece in whole.pieces():
        syntax = _PIECE.fullmatch(piece.value) if isinstance(piece, Mask) else None
        if not (syntax and (syntax["choice"] or syntax["branch"] or syntax[0] == "}")):
            run.append(piece)
            continue
        out, run = out + _write_run(run, in_branch=depth > 0) + syntax[0], []
        depth += bool(syntax["choice"]) - (syntax[0] == "}")
    return out + _write_run(run, in_branch=depth > 0)


def _write_run(run: list[str | Mask], *, in_branch: bool) -> str:
    """Return text and arguments as a pattern.

    Java parses a branch once more if it holds an argument, so its apostrophes double again.
    """
    parsed_twice = in_branch and any(isinstance(p, Mask) and "{" in p.value for p in run)
    apostrophe = "''''" if parsed_twice else "''"

    def quote(text: str) -> str:
        if in_branch:  # A quoted brace would set off that second parse.
            text = re.sub("[{}]", _full_width, text)
        signs = "[|#<≤]+" if in_branch else "[{}]+"
        text = re.sub(f"(?<='){signs}|{signs}(?=')", _full_width, text)
        return re.sub(signs, r"'\g<0>'", text.replace("'", apostrophe))

    return "".join(quote(piece) if isinstance(piece, str) else piece.value for piece in run)


def _full_width(found: re.Match[str]) -> str:
    """Full-width look-alikes, for signs that cannot be quoted so that all programs agree."""
    return found[0].translate(_TWINS)
