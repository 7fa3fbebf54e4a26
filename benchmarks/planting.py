"""Changes the sense of a German text by one word, and leaves its form sound."""

import random
import re

# Model-written. Either word of a pair is put in the other's place.
_OPPOSITES = (
    "vor/nach mit/ohne immer/nie mehr/weniger alle/einige Alle/Einige über/unter oben/unten "
    "links/rechts erste/letzte ersten/letzten neue/alte neuen/alten Neue/Alte neu/alt gut/schlecht "
    "gute/schlechte guten/schlechten groß/klein große/kleine großen/kleinen heute/gestern "
    "früh/spät schnell/langsam kann/muss können/müssen kannst/musst öffnen/schließen "
    "Öffnen/Schließen geöffnet/geschlossen aktivieren/deaktivieren aktiviert/deaktiviert "
    "hinzufügen/entfernen hinzugefügt/entfernt speichern/löschen gespeichert/gelöscht "
    "anzeigen/ausblenden installieren/deinstallieren installiert/deinstalliert "
    "importieren/exportieren starten/beenden kaufen/verkaufen gekauft/verkauft "
    "senden/empfangen gesendet/empfangen automatisch/manuell möglich/unmöglich gültig/ungültig "
    "erfolgreich/erfolglos Tage/Wochen Tagen/Wochen Jahre/Monate Jahren/Monaten Minuten/Stunden "
    "Mann/Junge Frau/Tochter zwei/drei vier/fünf Anfang/Ende innerhalb/außerhalb viele/wenige "
    "höher/niedriger besser/schlechter jetzt/später Jetzt/Später bevor/nachdem kopieren/einfügen"
)
_SWAPS = {
    old: new
    for one, other in (pair.split("/") for pair in _OPPOSITES.split())
    for old, new in ((one, other), (other, one))
}
_SWAPS |= {"nicht ": "", "keine": "eine", "kein": "ein", "keinen": "einen"}
_SWAPS |= {verb: f"{verb} nicht" for verb in ("ist", "sind", "war", "wird", "wurde", "werden")}
_WORD = re.compile(rf"(?<![\w-])(?:nicht |(?:{'|'.join(_SWAPS)})(?![\w-]))")
_VERB_BEFORE_MORE = re.compile(r" [a-zäöü]")


def with_changed_sense(text):
    """The text with one word turned, or None where it has no such word."""
    negated = re.search(r"\b(?:nicht|kein\w*|nie)\b", text)
    places = [
        found
        for found in _WORD.finditer(text)
        if not _SWAPS[found[0]].endswith(" nicht")
        or (not negated and _VERB_BEFORE_MORE.match(text, found.end()))
    ]
    if not places:
        return None
    found = random.Random(text).choice(places)
    return text[: found.start()] + _SWAPS[found[0]] + text[found.end() :]
