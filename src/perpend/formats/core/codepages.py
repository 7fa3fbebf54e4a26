"""A short text fits many code pages, so its language chooses among them."""

from perpend.languages import Language
from perpend.system.storage import Decoded, decode

_LATIN = {
    "cp1250": "bs cs hr hu pl ro sk sl sq sr",
    "cp1252": "af ca da de es eu fi fo fr ga gl id is it ms nb nl nn no pt sv sw",
    "cp1254": "az tr",
    "cp1257": "et lt lv",
}
_BY_SCRIPT = {
    "Arab": "cp1256",
    "Cyrl": "cp1251 koi8-r",
    "Grek": "cp1253",
    "Hans": "gb18030 big5",
    "Hant": "big5 gb18030",
    "Hebr": "cp1255",
    "Jpan": "cp932 euc-jp",
    "Kore": "cp949",
    "Thai": "cp874",
}


def decode_in(data: bytes, language: Language | None) -> Decoded:
    """Return the text of a file in this language. English is saved in any code page."""
    if language is None:
        return decode(data)
    latin = [page for page, codes in _LATIN.items() if language.code in codes.split()]
    return decode(data, _BY_SCRIPT.get(language.script, "").split() + latin)
