"""Languages by BCP 47 tag or by name, with the CLDR facts that the product needs."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.core import get_global, parse_locale

from perpend.errors import InputError

PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_RIGHT_TO_LEFT = {"Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"}
# CLDR would replace these with a neighbour that users do not mean.
_KEPT_CODES = {"no", "tl", "sh", "tw"}
# Other English names, and common languages' names for themselves. Babel has the latter too, but
# takes seconds to load them all.
_OTHER_NAMES = """farsi=fa,mandarin=zh,brazilian=pt-BR,tagalog=tl,deutsch=de,français=fr,español=es,
italiano=it,português=pt,nederlands=nl,polski=pl,čeština=cs,slovenčina=sk,slovenščina=sl,hrvatski=hr,
српски=sr,български=bg,русский=ru,українська=uk,ελληνικά=el,türkçe=tr,magyar=hu,română=ro,suomi=fi,
svenska=sv,dansk=da,norsk=no,íslenska=is,eesti=et,latviešu=lv,lietuvių=lt,català=ca,العربية=ar,
עברית=he,فارسی=fa,हिन्दी=hi,বাংলা=bn,ไทย=th,tiếng việt=vi,bahasa indonesia=id,kiswahili=sw,中文=zh,
简体中文=zh-Hans,繁體中文=zh-Hant,日本語=ja,한국어=ko"""


@dataclass(frozen=True)
class Language:
    """A language as the user named it. Get one from `language()`."""

    code: str
    """The ISO 639 code alone, such as `zh`."""
    given_script: str = ""
    region: str = ""
    variant: str = ""

    @cached_property
    def tag(self) -> str:
        """The BCP 47 tag in its usual letter case, such as `zh-TW`."""
        return "-".join(filter(None, (self.code, self.given_script, self.region, self.variant)))

    @cached_property
    def script(self) -> str:
        """The ISO 15924 script, given or likely: `Hant` for `zh-TW`. Empty when unknown."""
        likely = get_global("likely_subtags")
        full = likely.get(f"{self.code}_{self.region}") or likely.get(self.code)
        return self.given_script or (full and parse_locale(full)[2]) or ""

    @cached_property
    def name(self) -> str:
        """The English name, as a prompt states it: `Traditional Chinese (Taiwan)`."""
        english = _english()
        script = self.script if self.code == "zh" else self.given_script
        name = english.languages.get(f"{self.code}_{script}")
        details = [] if name else [english.scripts.get(script)]
        details += [english.territories.get(self.region), self.variant]
        name = name or english.languages[self.code]
        return f"{name} ({', '.join(filter(None, details))})" if any(details) else str(name)

    @property
    def rtl(self) -> bool:
        return self.script in _RIGHT_TO_LEFT

    @property
    def spaced(self) -> bool:
        """Whether the script puts spaces between words."""
        return self.script not in {"Hans", "Hant", "Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}

    @cached_property
    def locale(self) -> Locale | None:
        """Babel's data for the language, where CLDR has any."""
        for name in (f"{self.code}_{self.region}".rstrip("_"), self.code):
            try:
                return Locale.parse(name)
            except UnknownLocaleError:
                continue
        return None

    @cached_property
    def plurals(self) -> tuple[str, ...]:
        """The CLDR cardinal categories, in CLDR's order."""
        tags = self.locale.plural_form.tags if self.locale else {"one"}
        return tuple(c for c in PLURAL_CATEGORIES if c in tags or c == "other")

    def __str__(self) -> str:
        return self.tag


def language(name: "str | Language") -> Language:
    """Read a tag (`pt-br`, `zh_TW`, `deu`) or a name (`German`, `deutsch`) in any letter case."""
    if isinstance(name, Language):
        return name
    found = find_language(name)
    if found is None:
        close = get_close_matches(name.casefold(), _english_names(), n=1, cutoff=0.75)
        guess = f"Did you mean {close[0].title()}? " if close else ""
        raise InputError(
            f"{name[:60]!r} is not a known language.",
            hint=f"{guess}Use a BCP 47 tag such as de or pt-BR, or a name such as German.",
        )
    return found


def find_language(name: str) -> Language | None:
    """Like `language()`, for text that may be no language at all."""
    key = " ".join(name.split()).casefold()
    if spelled := re.fullmatch(r"([a-z]+)(.*)@(latin|cyrillic)", key):  # As gettext does.
        key = f"{spelled[1]}-{'latn' if spelled[3] == 'latin' else 'cyrl'}{spelled[2]}"
    key = key.removeprefix("b+").replace("+", "-")  # As Android does.
    if not key or len(key) > 60:
        return None
    return _from_tag(key) or _from_name(key)


def detect(text: str) -> tuple[Language, float]:
    """The likeliest language of `text`, and its probability. Short strings defeat it."""
    ranked = language_odds(text[:4000])
    return next((lang, p) for code, p in ranked.items() if (lang := _from_tag(code)))


def language_odds(text: str) -> dict[str, float]:
    """The probability of each language code that the detector knows, likeliest first."""
    return dict(_identifier().rank(text))


def _from_tag(tag: str) -> Language | None:
    pattern = r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-r?([a-z]{2}|\d{3}))?(?:-([a-z\d]{5,8}|\d\w{3}))?"
    parts = re.fullmatch(pattern, tag.replace("_", "-"), re.ASCII)
    if not parts:
        return None
    code, script, region, variant = parts.groups("")
    if code not in _KEPT_CODES:
        code = get_global("language_aliases").get(code, code).split("_")[0]
    english = _english()
    known = (
        code in english.languages
        and code not in {"und", "mul", "zxx"}
        and (not script or script.title() in english.scripts)
        and (not region or region.upper() in english.territories)
    )
    return Language(code, script.title(), region.upper(), variant) if known else None


def _from_name(name: str) -> Language | None:
    if tag := _english_names().get(name):
        return _from_tag(tag.casefold())
    if parts := re.fullmatch(r"(.+?) ?\((.+)\)", name):
        english = _english()
        details = {v.casefold(): k for k, v in (english.scripts | english.territories).items()}
        if base := _from_name(parts[1]):
            return _from_tag(f"{base.tag}-{details.get(parts[2], parts[2])}".casefold())
    return None


@cache
def _english() -> SimpleNamespace:
    english = Locale("en")
    tables = ("languages", "scripts", "territories")
    return SimpleNamespace(**{table: dict(getattr(english, table)) for table in tables})


@cache
def _english_names() -> dict[str, str]:
    others = (pair.strip().split("=") for pair in _OTHER_NAMES.split(","))
    known = ((name, tag) for tag, name in _english().languages.items())
    return {name.casefold(): tag for name, tag in (*known, *others)}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
