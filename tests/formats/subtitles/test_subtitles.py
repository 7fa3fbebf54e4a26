import pytest

from perpend.errors import InputError
from perpend.formats.base import Approved
from perpend.languages import language
from perpend.quality.base import Pair
from perpend.quality.checks.markup import tags
from perpend.text.remask import remask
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
    assert read(name, SAMPLES[name]).segments[0].speaker == "Ann"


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


@pytest.mark.parametrize(
    ("to", "written"),
    [
        ("de", "Wir bringen heute Abend\ndie Netze zum alten Hafen"),
        ("de", "Wir segeln heute nicht hinaus\nweil es stark stürmt"),
        ("fr", "Nous avons tous attendu\nle bateau du matin ici"),
        ("en", "We all waited an hour\nfor old Dr. Marsh of Dover"),
        ("de", "Das Boot dort drüben -\nes gehört uns allen seit Mai"),
        ("ja", "明日の朝早くに港から\n小さな船で出発します"),
        (
            "de",
            "Dieser Satz ist viel zu lang\nfür zwei Zeilen und muss deshalb\nauf drei verteilt werden, leider",
        ),
    ],
)
def test_lines_end_where_a_subtitler_would_end_them(to, written):
    assert cue("srt", "Go", written.replace("\n", "" if to == "ja" else " "), to=to) == written


def test_a_long_source_line_is_no_excuse():
    line = "If the tide turns before noon today, we sail out to the bank."
    assert cue("srt", line, line.upper(), to="en").count("\n") == 1
    assert cue("srt", line, line.upper(), to="en", line_length=70).count("\n") == 0


@pytest.mark.parametrize("name", HEADS)
def test_right_to_left_lines_are_marked_and_read_back_without_marks(name):
    line = "\\N" if name == "ass" else "\n"
    written = cue(name, f"- Is Ann there?{line}- Yes.", "Ann שם?<x1/>כן.", to="he")
    assert written == f"\u202b- Ann שם?\u202c{line}\u202b- כן.\u202c"
    assert sources(name, HEADS[name] + written) == ["Ann שם?<x1/>כן."]
    assert cue(name, written, "Da?<x1/>Ja.", to="de") == f"- Da?{line}- Ja."


@pytest.mark.parametrize(
    ("name", "old", "written"),
    [
        (
            "ass",
            r"{\k9}The {\k20}har{\k15}bour {\k30}slept",
            r"{\k9}Der {\k20}{\k15}Hafen {\k30}schlief",
        ),
        ("ass", r"The h{\c&H1&}arb{\c&H2&}our slept", r"Der H{\c&H1&}afe{\c&H2&}n schlief"),
        (
            "vtt",
            "The<00:01.200><c> harbour</c><00:01.600><c> slept</c>",
            "Der <00:01.200>Hafen <00:01.600>schlief",
        ),
    ],
)
def test_tags_that_time_or_paint_leave_words_whole(name, old, written):
    assert sources(name, HEADS[name] + old) == ["The harbour slept"]
    assert cue(name, old, "Der Hafen schlief") == written
    assert sources(name, HEADS[name] + written) == ["Der Hafen schlief"]


@pytest.mark.parametrize("name", ["srt", "vtt"])
@pytest.mark.parametrize("words", ["Door slams shut", "Laughs", "I give up"])
def test_words_in_angle_brackets_are_translated(name, words):
    assert sources(name, f"{HEADS[name]}<{words}>") == [words]
    assert cue(name, f"<{words}>", "Tür zu") == "<Tür zu>"


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_line_ends_that_were_converted_twice(name):
    clean = SAMPLES[name].decode()
    assert translate(name, clean.replace("\n", "\r\r\n")) == translate(name, clean).replace(
        "\n", "\r\r\n"
    )


def test_a_stray_byte_is_named():
    data = f"{HEADS['srt']}Schön, geöffnet\n".encode() + b"Caf\xe9\n"
    with pytest.raises(InputError, match="line 4: the byte 0xE9"):
        read("srt", data)


def test_a_reading_in_a_cue_is_left_out():
    assert cue("vtt", "<ruby>海<rt>うみ</rt></ruby>だ", "The sea") == "The sea"


@pytest.mark.parametrize(
    ("name", "second", "old", "new"),
    [
        ("srt", "\n\n2\n00:00:02,500 --> 00:00:04,000\nOn", "00:00:02,000", "00:00:02,410"),
        ("vtt", "\n\n00:09.000 --> 00:10.000\nOn", "00:02.000", "00:03.000"),
        ("ass", "\nDialogue: 0,0:00:09.00,0:00:10.00,A,,0,0,0,,On", "0:00:02.00", "0:00:03.00"),
    ],
)
def test_a_cue_runs_into_the_gap_only_on_request(name, second, old, new):
    texts, source = ["x" * 34, "Los"], HEADS[name] + "Go" + second
    plain = translate(name, source, texts, to="de")
    assert old in plain
    assert translate(name, source, texts, to="de", extend_cues=True) == plain.replace(old, new)


def test_the_language_chooses_the_code_page_of_a_short_file():
    data = "1\n00:00:01,000 --> 00:00:02,000\nniño\n".encode("cp1252")
    assert read("srt", data, source=language("es")).segments[0].text == "niño"
    assert read("srt", data, source=language("pl")).segments[0].text == "nińo"


def test_ruby_readings_are_named_as_left_out():
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n<ruby>潮<rt>しお</rt></ruby>だ\n"
    assert [each.place for each in read("vtt", text).left_out] == ["line 4"]


@pytest.mark.parametrize(("name", "written"), [("srt", "<i>ja</i>"), ("ass", r"{\i1}ja{\i0}")])
def test_italics_that_a_person_adds_are_styling(name, written):
    document = read(name, SAMPLES[name])
    cue = document.segments[0]
    typed = remask(cue, f"{cue.text} <i>ja</i>")
    assert not list(tags(Pair(cue, typed, language("en"), language("de"))))
    assert written in document.merge({cue.id: Approved(typed.text, typed.masks)}).decode()


def test_a_correction_in_a_code_page_survives_a_new_cue(perpend, tmp_path):
    source, output = tmp_path / "a.srt", tmp_path / "es.srt"
    cue = "1\n00:00:01,000 --> 00:00:04,000\n{}\n".format
    output.write_bytes(cue("niño").encode("cp1252"))
    source.write_text(cue("boy") + "\n2\n00:00:05,000 --> 00:00:07,000\nYes.\n")
    perpend("translate", source, "--from", "en", "--to", "es", "-o", output, "--model", "pseudo")
    assert sources("srt", output.read_bytes()) == ["niño", "Ýéš."]
