import pytest
from hypothesis import given
from hypothesis import strategies as st

from perpend.masks import Masked, protect
from perpend.text.remask import intact, place, portable, remask

PIECES = ["Open ", "the door", ". ", "{n}", "%s", "<b>", "</b>", "<i>", "</i>", "<x1/>", "<g2>",
          "</g2>", "< X 1 />", "https://a.example/x ", "门", " "]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


def test_placeholders_addresses_and_tags_are_masked():
    masked = protect("{{guest}} booked %1$d <b>rooms</b> at https://a.example/x. Ask a@b.example.")
    assert masked.text == "<x1/> booked <x2/> <g3>rooms</g3> at <x4/>. Ask <x5/>."


@pytest.mark.parametrize("text", ["50% off, 100% sure", "a < b > c", "{ so to speak }", "5%ige"])
def test_prose_is_not_masked(text):
    assert protect(text) == Masked(text)


@pytest.mark.parametrize(
    "reply",
    [
        "<g2>Hallo</g2> <x1/>",
        "< G2 >Hallo</ g2> <X1 />",
        "&lt;g2&gt;Hallo&lt;/g2&gt; <x1>",
        "<b>Hallo</b> {name}",
    ],
)
def test_a_mask_with_changed_case_or_spacing_is_restored(reply):
    source = protect("{name}, <b>hello</b>")
    text = remask(source, reply)
    assert (text.shown, intact(source, text)) == ("<b>Hallo</b> {name}", True)


@pytest.mark.parametrize(
    "reply", ["<g2>Hallo</g2>", "</g2>Hallo<g2> <x1/>", "<g2>Hallo</g2> <x7/>"]
)
def test_lost_or_crossed_masks_are_not_intact(reply):
    source = protect("{name}, <b>hello</b>")
    assert not intact(source, remask(source, reply))


@pytest.mark.parametrize(
    ("source", "reply", "placed"),
    [
        ("Welcome back, {name}!", "Willkommen zurück,!", "Willkommen zurück, {name}!"),
        ("%d files were saved.", "Dateien wurden gespeichert.", "%d Dateien wurden gespeichert."),
        ("Open <b>Berlin</b> now.", "Jetzt Berlin öffnen.", "Jetzt <b>Berlin</b> öffnen."),
        ("Hi {name}.", "Hallo <x1/> <x1/>.", "Hallo {name}."),
    ],
)
def test_lost_masks_are_placed_by_position(source, reply, placed):
    masked = protect(source)
    assert place(masked, remask(masked, reply)).shown == placed


@given(texts | st.text())
def test_masking_loses_nothing(text):
    masked = protect(text)
    assert masked.shown == text
    assert intact(masked, masked)
    assert remask(masked, portable(masked, masked)).shown == text


@given(texts, texts)
def test_placing_makes_any_reply_intact(source, reply):
    masked = protect(source)
    assert intact(masked, place(masked, remask(masked, reply)))
