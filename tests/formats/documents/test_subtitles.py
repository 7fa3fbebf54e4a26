import pytest

from perpend.errors import InputError
from tests.formats.documents.support import SAMPLES, read, sources, translate

HEADS = {
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n",
    "ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,",
}


def cue(name, old, new, **options):
    return translate(name, HEADS[name] + old, [new], **options).removeprefix(HEADS[name])


@pytest.mark.parametrize("name", HEADS)
def test_wraps_are_joined_and_dialogue_keeps_its_lines(name):
    assert sources(name, SAMPLES[name])[0].endswith("the <g1>tide</g1> turns")
    assert sources(name, SAMPLES[name])[1] == "Do we sail?<x1/>We sail."


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("- Go?\n- Go.", "Los? <x1/> Los.", "- Los?\n- Los."),
        ("If the tide turns\nbefore noon", "Falls ja", "Falls ja"),
        ("Ask for\nthe doctor", "Frag nach Dr. Marsh am Steg", "Frag nach\nDr. Marsh am Steg"),
        ("We sail\nin May", "Wir segeln am 3. Mai nach Kiel", "Wir segeln\nam 3. Mai nach Kiel"),
        ("If the tide\nturns", "Wenn es ebbt, dann segeln wir", "Wenn es ebbt,\ndann segeln wir"),
        (
            "Go",
            "Wenn die Flut am Mittag kommt, segeln wir alle los",
            "Wenn die Flut am Mittag kommt,\nsegeln wir alle los",
        ),
        ("If the tide\nturns", "潮が変われば、出航します。", "潮が変われば、\n出航します。"),
        ("{\\an8}<i>Go</i>", "Los\n\njetzt", "{\\an8}<i>Los jetzt</i>"),
    ],
)
def test_lines_are_broken_again(old, new, written):
    assert cue("srt", old, new) == written


def test_text_stays_text():
    assert cue("vtt", "Go", "a --> <b> & c") == "a --&gt; &lt;b&gt; &amp; c"
    assert cue("ass", "Go", "{a}, b") == "｛a｝, b"
    assert cue("srt", "Go", "a < b & c --> d") == "a < b & c --> d"


def test_a_translation_without_words_is_still_a_cue():
    assert len(sources("srt", translate("srt", SAMPLES["srt"], ["42", ""]))) == 2


def test_bilingual_cues_are_placed_once():
    assert cue("ass", r"{\an8}{\i1}Go{\i0}", "Los", bilingual=True) == (
        r"{\an8}{\i1}Go{\i0}\N{\i1}Los{\i0}"
    )


def test_drawings_are_no_text():
    assert sources("ass", HEADS["ass"] + r"{\p1}m 0 0 l 9 9{\p0}Sign{\p2}m 1 1 b") == ["Sign"]


@pytest.mark.parametrize("name", ["vtt", "ass"])
def test_the_speaker_is_noted(name):
    assert read(name, SAMPLES[name]).segments[0].note == "spoken by Ann"


def test_the_webvtt_language_header():
    assert read("vtt", SAMPLES["vtt"]).language.tag == "en"
    assert translate("vtt", SAMPLES["vtt"], to="de").startswith(
        b"WEBVTT\nLanguage: de\n\nNOTE kept"
    )


def test_subrip_as_people_type_it():
    text = "\n 1 \n0:0:1.5-->0:0:2.5\n\nOne\n2\n00:00:03,000 --> 00:00:04,000 X1:5\nTwo\n \n\n"
    assert sources("srt", text + "00:00:05,000 --> 00:00:06,000\nThree") == ["One", "Two", "Three"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("srt", "Just words", "line 1: expected a timing"),
        ("srt", HEADS["srt"] + "Go\n\n2\n00:00:03,000 -- 00:0\nOn", "line 6: expected a timing"),
        ("vtt", HEADS["srt"] + "Go", "line 1: .* starts with WEBVTT"),
        ("vtt", "WEBVTT\n\n00:01.000 --> soon\nGo", "line 3: expected a timing"),
        ("ass", "[Events]\nDialogue: 0,1,Go", "line 2: this dialogue has 3 fields"),
        ("ass", "Just words", "line 1: expected a section"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)
