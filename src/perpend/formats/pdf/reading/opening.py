"""Opens a PDF within limits, and turns whatever is wrong with it into a message."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, Self

import pikepdf
from pdfminer.psexceptions import PSException
from pypdfium2 import PdfiumError

from perpend.errors import InputError
from perpend.formats.pdf.reading import passwords
from perpend.formats.pdf.reading.rendering import Renderer

MAX_PAGES = 2000
MAX_STREAM_BYTES = 64 * 2**20
# Where a damaged file has an object of the wrong kind, the libraries raise Python's own errors.
_DAMAGE = (
    pikepdf.PdfError,
    PdfiumError,
    PSException,
    struct.error,
    TypeError,
    ValueError,
    LookupError,
    AttributeError,
    AssertionError,
    ArithmeticError,
)


class Source(NamedTuple):
    """A file that is known to open."""

    data: bytes
    password: str

    @classmethod
    def unlock(cls, data: bytes) -> Self:
        for password in passwords.candidates():
            with suppress(pikepdf.PasswordError), cls(data, password).open() as pdf:
                if len(pdf.pages) > MAX_PAGES:
                    limit = f"the limit of {MAX_PAGES} pages"
                    raise InputError(f"It has more than {limit}.", "Split it.")
                _refuse_bombs(pdf)
                return cls(data, password)
        raise passwords.Locked(
            "The password does not open the PDF." if password else "The PDF needs a password.",
            hint=f"Run the command in a terminal to be asked for it, or set {passwords.VARIABLE}.",
        )

    @contextmanager
    def open(self) -> Iterator[pikepdf.Pdf]:
        try:
            with pikepdf.open(io.BytesIO(self.data), password=self.password) as pdf:
                yield pdf
        except pikepdf.PasswordError:
            raise
        except _DAMAGE as error:
            cause = str(error).rpartition(">: ")[2].rstrip(".")[:200]
            raise InputError(f"This is not a readable PDF: {cause}.", "Export it again.") from None

    def renderer(self, pdf: pikepdf.Pdf) -> closing[Renderer]:
        """Return a renderer with the same pages as `pdf`, which may have been repaired."""
        renderer = Renderer(self.data, self.password)
        if len(renderer) != len(pdf.pages):
            renderer.close()
            pdf.save(repaired := io.BytesIO())
            renderer = Renderer(repaired.getvalue())
        return closing(renderer)


def _refuse_bombs(pdf: pikepdf.Pdf) -> None:
    """Raise if a stream other than an image expands past the limit.

    Images are copied as they are. Only PDFium expands them, within limits of its own.
    """
    for each in pdf.objects:
        if isinstance(each, pikepdf.Stream) and each.get("/Subtype") != "/Image":
            data = each.read_raw_bytes()
            with suppress(zlib.error):
                while data := zlib.decompressobj().decompress(data, MAX_STREAM_BYTES):
                    if len(data) == MAX_STREAM_BYTES:
                        limit = f"its limit of {MAX_STREAM_BYTES >> 20} MB"
                        raise InputError(f"A page would expand past {limit}.", "Export it again.")
