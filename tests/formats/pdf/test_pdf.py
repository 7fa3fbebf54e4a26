"""PDF, as PDFium reads it."""

import importlib
import io
import random
import zlib
from pathlib import Path

import pikepdf
import pypdfium2
import pytest

from perpend.errors import InputError
from perpend.formats.pdf.reading import passwords
from perpend.formats.pdf.writing import fonts
from perpend.models.pseudo import pseudo_text as ps
from tests.formats.documents.support import latin_words, read, saved, sources, translate
from tests.formats.fuzzing import capped, every_length, mutated
from tests.formats.pdf.pdfs import needs_a_font, pdf_of, text_of

PAGE = b"""
BT /B 16 Tf 50 750 Td (Tides) Tj ET
BT /R 10 Tf 12 TL 50 720 Td (The ferry leaves the northern pier at noon and its pas-) Tj
(sengers wait in the ) ' /B 10 Tf 1 0 0 rg (red) Tj /R 10 Tf 0 g ( hall with ) Tj /C 10 Tf (gate) Tj
/R 10 Tf ( until the crew has) Tj ET
BT 320 720 Td (opened the door and lowered the gangway to) Tj (the quay.) ' ET
50 690 200 1 re f
BT /C 10 Tf 50 670 Td (print(tide)) Tj ET
"""
PARAGRAPH = (
    "The ferry leaves the northern pier at noon and its passengers wait in the <g1>red</g1> hall "
    "with <x2/> until the crew has opened the door and lowered the gangway to the quay."
)


pytestmark = needs_a_font


def pdf(content=PAGE, **options):
    def add_link(file):
        link = pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[48, 746, 95, 765])
        file.pages[0].Annots = [link]

    return pdf_of(content, change=add_link, **options)


def test_lines_are_joined_across_hyphens_and_columns_and_code_is_left_alone():
    assert sources("pdf", pdf()) == ["Tides", PARAGRAPH]


def test_the_old_text_is_gone_and_the_new_one_is_in_its_place():
    new = translate("pdf", pdf(), ["Ebbe und Flut", PARAGRAPH.replace("ferry", "boat")], to="de")
    assert text_of(new, 40, 740, 300, 770) == "Ebbe und Flut"
    assert text_of(new, 310, 700, 600, 740).endswith("the quay.")
    assert text_of(new, 40, 660, 300, 685) == "print(tide)"
    assert not {"Tides", "ferry"} & {*text_of(new).split()}
    assert [s.shown for s in read("pdf", new).segments][1].count("<b>red</b> hall with gate") == 1
    with pikepdf.open(io.BytesIO(new)) as file:
        assert file.pages[0].Annots[0].Rect[2] > 120  # The link covers the longer title.
        assert b"50 690 200 1 re" in pikepdf.unparse_content_stream(
            pikepdf.parse_content_stream(file.pages[0])
        )


def test_a_password_is_needed_only_to_open_and_the_output_keeps_it(monkeypatch):
    unprintable = pikepdf.Encryption(user="", owner="b", allow=pikepdf.Permissions(extract=False))
    assert sources("pdf", pdf(encryption=unprintable))[0] == "Tides"
    locked = pdf(encryption=pikepdf.Encryption(user="oar", owner="b"))
    monkeypatch.setenv("PERPEND_PDF_PASSWORD", "sail")
    with pytest.raises(InputError, match="does not open"):
        read("pdf", locked)
    token = passwords.ASK.set(iter(["keel", "oar"]).__next__)
    try:
        new = translate("pdf", locked, ["Ebbe", PARAGRAPH])
    finally:
        passwords.ASK.reset(token)
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(new))
    assert "Ebbe" in pypdfium2.PdfDocument(new, "oar")[0].get_textpage().get_text_bounded()


def test_arabic_is_joined_and_runs_from_the_right():
    new = translate("pdf", pdf(), ["بب 12 سلام", PARAGRAPH], to="ar")
    page = pypdfium2.PdfDocument(new)[0].get_textpage()
    lefts = {
        page.get_text_range(at, 1): page.get_charbox(at)[0] for at in range(page.count_chars())
    }
    assert lefts["س"] < lefts["1"] < lefts["2"] < lefts["ب"]
    font = fonts.Fonts(None, None).for_text("ب", "sans", False, False)
    assert len({glyph.id for glyph in font.shape("بب", "ar", rtl=True)}) == 2


def test_a_missing_font_is_named(monkeypatch, tmp_path):
    own = next(Path("/usr/share/fonts").rglob("*.ttf"), None)
    monkeypatch.setattr(fonts, "_system_fonts", list)
    with pytest.raises(InputError, match="No font on this machine has 'E'") as error:
        translate("pdf", pdf(), ["Ebbe", PARAGRAPH])
    assert "--font" in error.value.hint
    assert not own or "Ebbe" in text_of(translate("pdf", pdf(), ["Ebbe", PARAGRAPH], font=own))
    with pytest.raises(InputError, match="is not a font"):
        read("pdf", pdf(), font=tmp_path / "none.ttf")


def test_the_shaper_and_llama_cpp_load_together():
    assert importlib.import_module("xllamacpp").Server and fonts.hb.Face


def test_bilingual_pages_stand_beside_their_sources():
    new = translate("pdf", pdf(), ["Ebbe", PARAGRAPH], bilingual=True)
    assert pypdfium2.PdfDocument(new)[0].get_size() == (1200, 800)
    assert [text_of(new, x, 740, x + 600, 770) for x in (-600, 0)] == ["Tides", "Ebbe"]


def test_markdown_comes_out_and_a_rerun_keeps_a_correction(perpend):
    Path("a.pdf").write_bytes(pdf())
    command = ("translate", "a.pdf", "--from", "en", "--to", "de", "--model", "pseudo", "-o")
    assert perpend(*command, "a.md").status == perpend(*command, "b.pdf").status == 0
    page = Path("a.md").read_text()
    assert page.startswith(f"# {ps('Tides')}\n\n{ps('The ferry')}")
    assert f"**{ps('red')}** {ps('hall with')} `gate`" in page
    assert page.endswith("~~~~\nprint(tide)\n~~~~\n")
    Path("a.md").write_text(page := page.replace(ps("Tides"), "Gezeiten"))
    assert (perpend(*command, "a.md", "--redo").status, Path("a.md").read_text()) == (0, page)
    assert perpend(*command, "b.pdf", "--frozen").status == 0


def bomb():
    file = pikepdf.open(io.BytesIO(pdf()))
    file.pages[0].Contents.write(zlib.compress(b" " * 2**26, 1), filter=pikepdf.Name.FlateDecode)
    return saved(file)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pdf(b"0 0 9 9 re f"), "no text"),
        (lambda: pdf(b"BT 3 Tr /R 10 Tf 50 700 Td (Recognised text) Tj ET"), "no text"),
        (lambda: pdf(encryption=pikepdf.Encryption(user="a", owner="b")), "password"),
        (lambda: b"Hello", "not a readable PDF"),
        (bomb, "limit of 64 MB"),
    ],
)
def test_what_cannot_be_translated_is_refused_with_its_cause(make, message):
    with pytest.raises(InputError, match=message) as error:
        read("pdf", make())
    assert error.value.hint


@every_length
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_is_read_or_refused(rounds):
    rng, accepted, syntax = (
        random.Random(rounds),
        0,
        [*"()[]<>/ -.0", "1e999", " Q ", " Do ", " null "],
    )
    for _ in range(rounds):
        whole = rng.random() < 0.5
        data = (
            mutated(pdf(compress_streams=False), rng, syntax)
            if whole
            else pdf(mutated(PAGE, rng, syntax))
        )
        try:
            with capped():
                translate("pdf", data, to="de")
            accepted += 1
        except InputError as error:
            assert error.hint
    assert accepted


def test_real_files(data):
    for path in (data / "more-files/pdf").iterdir():
        if "password" in path.name or "images-only" in path.name:
            continue
        old, new = path.read_bytes(), translate("pdf", path.read_bytes(), to="de")
        assert len(latin_words(text_of(new))) <= 0.05 * len(latin_words(text_of(old))), path.name
        assert len(text_of(new).split()) >= 0.9 * len(text_of(old).split())
        with pikepdf.open(path) as before, pikepdf.open(io.BytesIO(new)) as after:
            assert not after.check_pdf_syntax()
            for one, other in zip(before.pages, after.pages, strict=True):
                assert len(one.get("/Annots", ())) == len(other.get("/Annots", ()))
                assert len(one.get_images()) == len(other.get_images())
            assert len(before.open_outline().root) == len(after.open_outline().root)
