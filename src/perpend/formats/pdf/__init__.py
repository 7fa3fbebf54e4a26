"""PDF: each paragraph's glyphs are taken out, and its new text is set in their place."""

from perpend.formats.base import Document, Format, Reading


def read(data: bytes, reading: Reading) -> Document:
    from perpend.formats.pdf.document import read_pdf

    return read_pdf(data, reading)


def read_picture(data: bytes, reading: Reading) -> Document:
    from perpend.formats.pdf import pictures

    return pictures.read_picture(data, reading)


def picture_as_markdown(data: bytes) -> bytes:
    from perpend.formats.pdf import pictures

    return as_markdown(pictures.wrap_in_pdf(pictures.decode(data)))


def as_markdown(data: bytes) -> bytes:
    from perpend.formats.pdf.markdown import markdown_of

    return markdown_of(data).encode()


FORMAT = Format(read, "document", (".pdf",), binary=True, as_markdown=as_markdown, reads_back=False)
PICTURE = Format(
    read_picture,
    "document",
    (".png", ".jpg", ".jpeg"),
    binary=True,
    as_markdown=picture_as_markdown,
    reads_back=False,
    in_folders=False,
)
