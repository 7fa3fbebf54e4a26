"""Opens a PDF within limits, and turns whatever is wrong with it into a message."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pikepdf
from pdfminer.psexceptions import PSException

from perpend.errors import InputError

MAX_PAGES = 2000
MAX_STREAM_BYTES = 64 * 2**20
_LOCKED = "The PDF is locked with a password."
_UNLOCK = "Save a copy without one, as `qpdf --decrypt --password=… in.pdf out.pdf` does."
# Where a damaged file has an object of the wrong kind, both libraries raise Python's own errors.
_DAMAGE = (
    pikepdf.PdfError,
    PSException,
    TypeError,
    ValueError,
    LookupError,
    AttributeError,
    AssertionError,
    ArithmeticError,
)


@contextmanager
def opened(data: bytes) -> Iterator[pikepdf.Pdf]:
    try:
        with pikepdf.open(io.BytesIO(data)) as pdf:
            if pdf.is_encrypted:
                raise InputError(_LOCKED, _UNLOCK)
            if len(pdf.pages) > MAX_PAGES:
                raise InputError(f"It has more than the limit of {MAX_PAGES} pages.", "Split it.")
            _refuse_bombs(pdf)
            yield pdf
    except pikepdf.PasswordError:
        raise InputError(_LOCKED, _UNLOCK) from None
    except _DAMAGE as error:
        cause = str(error).rpartition(">: ")[2].rstrip(".")[:200]
        raise InputError(f"This is not a readable PDF: {cause}.", "Export it again.") from None


def _refuse_bombs(pdf: pikepdf.Pdf) -> None:
    """Images are copied as they are, and never expanded."""
    for each in pdf.objects:
        if isinstance(each, pikepdf.Stream) and each.get("/Subtype") != "/Image":
            data = each.read_raw_bytes()
            with suppress(zlib.error):
                while data := zlib.decompressobj().decompress(data, MAX_STREAM_BYTES):
                    if len(data) == MAX_STREAM_BYTES:
                        limit = f"its limit of {MAX_STREAM_BYTES >> 20} MB"
                        raise InputError(f"A page would expand past {limit}.", "Export it again.")
