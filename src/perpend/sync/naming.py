"""Names the outputs of files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.registry import (
    detect_format,
    formats_by_suffix,
    load_format,
    to_markdown,
)
from perpend.languages import Language, find_language
from perpend.settings import Options
from perpend.settings.resolving import task_of
from perpend.sync.sources import Source
from perpend.system.storage import read_text

FIELDS = ("lang", "locale", "android", "name", "stem", "base", "ext", "dir")
_FIELD = re.compile(r"\{(\w*)\}")
_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}


def linked_headings(paths: Iterable[Path]) -> dict[Path, list[str]]:
    """The slugs that Markdown files among `paths` link to, by the resolved path of their page."""
    from perpend.formats.documents.markdown.anchors import links_out

    found: dict[Path, list[str]] = {}
    for path in paths:
        if detect_format(path, b"") not in ("markdown", "mdx"):
            continue
        with suppress(InputError, ValueError):  # It is reported when its turn comes.
            for page, slug in links_out(read_text(path)):
                names = [f"{page.rstrip('/')}.{suffix}" for suffix in ("md", "mdx")]
                for name in [page] if Path(page).suffix else names:
                    found.setdefault((path.parent / name).resolve(), []).append(slug)
    return found


def output_path(
    source: Source,
    pattern: str | None,
    lang: Language | None,
    label: str,
    source_lang: str | None,
    name: str = "",
) -> Path:
    """Where `source` goes. `label` is the language's tag, or for a rewrite the task's name.

    `name` is the language's own name on disk.
    """
    path = source.path
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    inside = path.relative_to(source.folder) if source.folder else Path(path.name)
    inside = inside.with_name(path.stem + suffix)
    if pattern is None and source.folder:
        folder = source.folder.resolve() if source.folder.name in ("", "..") else source.folder
        return folder.with_name(_add_label(folder.name, name or label, source_lang)) / inside
    if pattern is None:
        stem = _add_label(path.stem, name or label, source_lang)
        if _ends_in_a_word(path) and not path.with_name(stem + suffix).exists():
            stem = f"{path.stem}.{name or label}"
        if suffix.lower() == ".properties" and stem == f"{path.stem}.{label}":
            stem = f"{path.stem}_{label.replace('-', '_')}"  # As Java looks for it.
        return path.with_name(stem + suffix)
    names = spellings(lang) if lang else dict.fromkeys(("lang", "locale", "android"), label)
    values = {
        **(dict.fromkeys(names, name) if name else names),
        "name": str(inside),
        "stem": str(inside.with_suffix("")),
        "base": re.sub(rf"\.{re.escape(source_lang or 'en')}$", "", str(inside.with_suffix(""))),
        "ext": suffix.lstrip("."),
        "dir": str(source.folder or path.parent),
    }
    used = set(_FIELD.findall(pattern))
    for unknown in used - set(FIELDS):
        known = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise InputError(f"-o has no field {{{unknown}}}.", hint=f"Use {known}.")
    output = Path(_FIELD.sub(lambda field: values[field[1]], pattern))
    one_of_many = source.folder and not source.named
    a_folder = one_of_many or pattern.endswith(("/", os.sep)) or output.is_dir()
    output = output / inside if a_folder and not used & {"name", "stem", "base"} else output
    if "android" in used and lang and lang.code in _ANDROID_CODES and not (name or output.exists()):
        # A file under the language's modern code may hold people's work, and so stays in use.
        modern = output_path(source, pattern, lang, label, source_lang, lang.tag.replace("-", "-r"))
        return modern if modern.exists() else output
    return output


def spellings(lang: Language) -> dict[str, str]:
    """A language's name in each of the fields for it."""
    simple = not lang.given_script and not lang.region.isdigit()
    android = _ANDROID_CODES.get(lang.code, lang.code) + (f"-r{lang.region}" if lang.region else "")
    return {
        "lang": lang.tag,
        "locale": lang.tag.replace("-", "_"),
        "android": android if simple else "b+" + lang.tag.replace("-", "+"),
    }


def refuse_conversion(source: Path, output: Path, options: Options) -> None:
    """Under another format's suffix, an output would be a file that its programs cannot open."""
    own, other = formats_by_suffix(source), formats_by_suffix(output)
    if options.format or not (own and other) or set(own) & set(other) or task_of(options).whole:
        return
    as_text = other == ["text"] and not load_format(own[0])[1].binary
    if not (as_text or to_markdown(source, output) or (own, other) == (["text"], ["markdown"])):
        raise InputError(
            f"perpend keeps a file's format, so it cannot make {output.name} from {source.name}.",
            hint=f"End -o with {source.suffix}, and convert the result afterwards.",
        )


def _ends_in_a_word(path: Path) -> bool:
    """Whether a document's name ends as `just-do-it` does, which is no mark of Italian."""
    is_catalog = any(load_format(name)[1].kind == "catalog" for name in formats_by_suffix(path))
    return not is_catalog and bool(
        re.search(r"-(?:am|as|be|he|hi|is|it|my|no|or|so|to)$", path.stem)
    )


def _add_label(name: str, label: str, source_lang: str | None) -> str:
    """`en` gives `de`, `app_en` gives `app_de`, and `guide` gives `guide.de`."""
    code = (find_language(source_lang or "en") or Language("en")).code
    found = re.search(rf"(?:^|(?<=[._-])){code}(?:[_-][A-Z]{{2}})?$", name)
    if not found or not find_language(label) or found[0].replace("_", "-") == label:
        return f"{name}.{label}"
    head = name[: found.start()]
    return head + (label.replace("-", "_") if head.endswith("_") else label)
