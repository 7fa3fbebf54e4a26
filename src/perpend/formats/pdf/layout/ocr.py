"""Recognises the words of a picture with Tesseract."""

import io
import os
import re
import shutil
import subprocess
import sys
from functools import cached_property
from typing import NamedTuple
from xml.etree import ElementTree

from babel.core import get_global
from PIL import Image

from perpend.errors import InputError
from perpend.formats.pdf.geometry import Box
from perpend.languages import Language, find_language, language_odds

_SECONDS_A_PAGE = 300
_OWN_NAMES = {"zh-Hans": "chi_sim", "zh-Hant": "chi_tra", "nb": "nor", "no": "nor", "tl": "fil"}
_PREFERRED = {
    *("ara", "aze", "bod", "ces", "cym", "deu", "dzo", "ell", "est", "eus", "fas", "fra", "guj"),
    *("hrv", "hye", "iku", "isl", "kat", "kmr", "lav", "mkd", "mon", "mri", "msa", "mya", "nep"),
    *("nld", "ori", "pus", "que", "ron", "san", "slk", "sqi", "srp", "swa", "uzb", "yid"),
}
"""The code that Tesseract uses for a language that has several of three letters."""
_ENOUGH_TO_TELL = 200
_LINES = {"ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat"}


class NotInstalled(Exception):
    def __init__(self, what: str, pack: str) -> None:
        self.what = what
        extra = "" if pack == "eng" else f" tesseract-ocr-{pack.replace('_', '-')}"
        self.command = {
            "darwin": "brew install tesseract tesseract-lang",
            "win32": "winget install UB-Mannheim.TesseractOCR",
        }.get(sys.platform, f"sudo apt install tesseract-ocr{extra}")


class Word(NamedTuple):
    text: str
    box: Box
    """In pixels, from the lower left."""
    confidence: float
    baseline: float
    stem: float = 0
    """The thickness of its upright strokes."""
    on_band: bool = False
    """It is light type on a dark strip."""

    @property
    def ascent(self) -> float:
        return self.box.top - self.baseline


class Row(NamedTuple):
    words: list[Word]
    height: float
    """From the top of its tall letters to the foot of its deep ones."""
    paragraph: object
    """What the rows of one paragraph share."""


class Engine:
    """Without a named language, the first page with enough words tells it."""

    def __init__(self, language: Language | None) -> None:
        self._language = language

    def read(self, image: Image.Image, dpi: float, *, sparse: bool = False) -> list[Row]:
        rows = self._recognise(image, dpi, sparse)
        text = " ".join(word.text for row in rows for word in row.words if word.confidence > 60)
        if self._language is None and len(text) > _ENOUGH_TO_TELL:
            code, odds = next(iter(language_odds(text).items()))
            guess = find_language(code) if odds > 0.99 else None
            if guess and _pack(guess) in self._packs:
                self._language = guess
                return rows if _pack(guess) == "eng" else self._recognise(image, dpi, sparse)
        return rows

    def turn_of(self, image: Image.Image, dpi: float) -> int:
        """Return the degrees, anticlockwise, by which its text is turned."""
        report = _run(["-", "-", "--psm", "0", "--dpi", f"{dpi:.0f}"], image, check=False)
        found = re.search(r"Rotate: (\d+)", report)
        return int(found[1]) if found else 0

    @cached_property
    def _packs(self) -> set[str]:
        return set(_run(["--list-langs"]).split()) if shutil.which("tesseract") else set()

    def require(self) -> str:
        """Return the name of the language's data, or raise `NotInstalled`."""
        pack = _pack(self._language) if self._language else "eng"
        if not self._packs:
            raise NotInstalled("Tesseract", pack)
        if pack not in self._packs:
            name = self._language.name if self._language else "English"
            raise NotInstalled(f"Tesseract's data for {name}", pack)
        return pack

    def _recognise(self, image: Image.Image, dpi: float, sparse: bool) -> list[Row]:
        options = ["-l", self.require(), "--psm", "11" if sparse else "3", "--dpi", f"{dpi:.0f}"]
        page = ElementTree.fromstring(
            _run(["-", "-", *options, "-c", "tessedit_create_hocr=1"], image)
        )
        rows = (
            _row(line, image.height, paragraph)
            for paragraph in page.iter()
            for line in paragraph
            if line.get("class") in _LINES and "textangle" not in line.get("title", "")
        )
        return [row for row in rows if row.words]


def _pack(language: Language) -> str:
    own = _OWN_NAMES.get(f"{language.code}-{language.script}") or _OWN_NAMES.get(language.code)
    aliases = get_global("language_aliases")
    codes = (code for code, short in aliases.items() if short == language.code and len(code) == 3)
    return own or max(codes, key=_PREFERRED.__contains__, default=language.code)


def _run(arguments: list[str], image: Image.Image | None = None, *, check: bool = True) -> str:
    picture = io.BytesIO()
    if image:
        image.save(picture, "PPM")
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=picture.getvalue(),
            capture_output=True,
            check=check,
            timeout=_SECONDS_A_PAGE,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Its threads mostly wait for each other.
        )
    except (OSError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        raise InputError(
            f"Tesseract failed: {said[-200:] or error}", "Check that it runs."
        ) from None
    return done.stdout.decode(errors="replace")


def _row(line: ElementTree.Element, height: int, paragraph: object) -> Row:
    words = []
    for word in line:
        own = _facts(word)
        x0, y0, x1, y1 = own["bbox"]
        if text := "".join(word.itertext()).strip():
            words.append(
                Word(text, Box(x0, height - y1, x1, height - y0), own["x_wconf"][0], height - y1)
            )
    return Row(words, _facts(line)["x_size"][0], paragraph)


def _facts(element: ElementTree.Element) -> dict[str, list[float]]:
    fields = (each.split() for each in element.get("title", "").split(";"))
    return {name: list(map(float, values)) for name, *values in fields}
