"""A reply adds no structure, in any format. People's sound text passes the same checks."""

import json
import random
from collections import Counter
from pathlib import Path

import lxml.html
import pytest

from perpend.languages import language
from perpend.masks import Masked, protect
from perpend.quality.base import Pair
from perpend.quality.checks import markup
from perpend.text.remask import intact, place, remask, reply_faults
from tests.formats.catalogs import support as catalogs
from tests.formats.documents import support as documents

INVENTED = [
    "<svg/onload=x()>",
    "<img src=x onerror=x() ",
    "<IMG\nsrc=x>",
    "<iframe srcdoc='a' sandbox>",
    "<details open ontoggle=x()>",
    "<x-y onclick=x()>",
    "<script>",
    "</div>",
    "<br>",
    "<!--",
    "<?php ",
    "<%= x %>",
    "{evil}",
    "{{ a b }}",
    "${x()}",
    " %1$n ",
    " %(evil)s ",
    " @:other.key ",
    "[a](javascript:x())",
    "a | b",
]
BITS = [*"<<<>>/= \"'!", "img", "b", "a", " on", "click=x", "Wort"]


def segments_of(name):
    if name in documents.SAMPLES:
        return documents.read(name, documents.SAMPLES[name]).segments
    return catalogs.read(name, to="de").segments


def findings(source, target, to="de"):
    pair = Pair(source, target, language("en"), language(to))
    checks = (markup.placeholders, markup.tags)
    return {finding.severity for check in checks for finding in check(pair)}


def elements(text):
    """What a parser of its own finds in a string that is shown within a page."""
    root = lxml.html.document_fromstring(f"<div>{text}</div><hr>")
    return Counter((str(each.tag), *each.attrib) for each in root.iter())


@pytest.mark.parametrize("name", [*documents.SAMPLES, *catalogs.SAMPLES])
def test_invented_syntax_is_refused_wherever_it_stands(name):
    rng = random.Random(name)
    for segment in segments_of(name):
        assert not reply_faults(segment, remask(segment, segment.text))
        for invented in rng.sample(INVENTED, 6):
            words = segment.text.split(" ")
            words.insert(rng.randint(0, len(words)), invented)
            reply = remask(segment, " ".join(words))
            assert reply_faults(segment, reply), reply.shown
            assert reply_faults(segment, place(segment, reply)), reply.shown


@pytest.mark.parametrize(
    "source",
    ["Read the <b>notice</b>.", '<a href="/a" download>Get</a> https://a.example if a < b'],
)
def test_a_reply_that_passes_gives_a_parser_no_new_element(source):
    rng, masked, passed = random.Random(source), protect(source), 0
    for _ in range(1500):
        pieces = [p if isinstance(p, str) else p.token for p in masked.pieces()]
        for _ in range(rng.randint(1, 2)):
            pieces.insert(rng.randint(0, len(pieces)), "".join(rng.choices(BITS, k=3)))
        reply = remask(masked, "".join(pieces))
        if not reply_faults(masked, reply):
            passed += 1
            assert not elements(reply.shown) - elements(source), reply.shown
    assert passed > 200


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("True if a < b", "Wahr, wenn a < b"),
        ("True if a < b", "Wahr, wenn a <b"),
        ("<b>Few</b>: less than {n}", "<g1>Wenige</g1>: <<x2/>"),
        ("Press <any other key>", "Drücke <Taste>"),
        ("50% of {n}", "<x1/> öğenin %50'si"),
        ("no oars | one oar | {n} oars", "keine Ruder | ein Ruder | <x1/> Ruder"),
        ("It is late. Go home.", "देर हो गई है | घर जाओ |"),
    ],
)
def test_a_sound_reply_passes(source, reply):
    masked = protect(source)
    assert not reply_faults(masked, remask(masked, reply))


@pytest.mark.parametrize("reply", ["keine Ruder, ein Ruder, <x1/> Ruder", "eins | <x1/> Ruder"])
def test_a_reply_keeps_every_plural_form(reply):
    masked = protect("no oars | one oar | {n} oars")
    assert reply_faults(masked, remask(masked, reply)) == [
        "Keep all 3 parts, with a | between them."
    ]


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("Read the <b>notice</b>.", "Lies den <g1>Hinweis</g1>. <svg/onload=x()>"),
        ("Read the <b>notice</b>.", "Lies den <g1>Hinweis</g1>. <img src=x"),
        ("Copy <file> now", "Kopiere jetzt <script>"),
        ("no oars | one oar | {n} oars", "keine Ruder, ein Ruder, <x1/> Ruder"),
    ],
)
def test_such_a_reply_never_reaches_the_file(perpend, chat, source, reply):
    Path("en.json").write_text(json.dumps({"a": source}))
    chat.script = lambda seen: reply
    flags = ("--from", "en", "--to", "de", "--strategy", "direct", *chat.flags)
    assert perpend("translate", "en.json", "-o", "de.json", *flags).status == 1
    assert json.loads(Path("de.json").read_text()).get("a", source) == source


@pytest.mark.parametrize(
    ("source", "target", "to"),
    [
        ("Berth ({number})", "Liegeplatz #{number}", "de"),
        ("Berth #{number}", "Liegeplatz Nr. {number}", "de"),
        ("{share}% full", "%{share} dolu", "tr"),
        ("Only ${price}", "Nur {price} $", "de"),
        ("%s has %d oars", "%2$d Ruder hat %1$s", "de"),
        ("one oar | {n} oars", "オール{n}本", "ja"),
        ("Tides | Harbour news", "Gezeiten – Neues vom Hafen", "de"),
        ("Type a name", "Tippe <x> oder ‹x>", "de"),
    ],
)
def test_peoples_sound_text_is_not_critical(source, target, to):
    assert "critical" not in findings(protect(source), protect(target), to)


def test_a_sign_that_belongs_to_a_placeholder_must_stay():
    assert findings(protect("Hi %{name}"), protect("Hallo {name}")) == {"critical"}


def test_numbered_arguments_stand_for_the_sources():
    source = protect("%s has %d oars")
    assert intact(source, remask(source, "%2$d Ruder hat %1$s"))
    assert not intact(source, remask(source, "%1$d Ruder hat %2$s"))
    assert not intact(source, Masked("%2$d Ruder"))
