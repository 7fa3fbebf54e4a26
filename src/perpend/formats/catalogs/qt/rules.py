"""Qt's plural rules. They differ from gettext's and CLDR's, and decide which form Qt shows."""

from perpend.formats.catalogs.po.rules import usual_header
from perpend.languages import Language

_SINGULAR_AT_ONE = """aa ab af am as ay az ba bg bn ca co da de el en eo es et eu fi fo fur fy gl gu
    ha he hi ia ie it ka kk kl km kn ks ku kw ky la lb ln lo mg ml mn mr nb ne nl nn no nso oc or pa
    ps pt qu rm rn rw sd si sn so sq ss st sv sw ta te tg tk tn to ts ug ur uz vo wo xh yi zu"""
_LANGUAGES = {
    "nplurals=1; plural=0;": "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    "nplurals=2; plural=n!=1;": _SINGULAR_AT_ONE,
    "nplurals=2; plural=n>1;": "br fil fr hy pt-BR ti tl wa",
    "nplurals=2; plural=n%10!=1 || n%100==11;": "is",
    "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;": "dv ga gv ik iu mi sa se sm",
    "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2;": "lv",
    "nplurals=3; plural=n%10==1 ? 0 : n%10==2 ? 1 : 2;": "mk",
    "nplurals=4; plural=n==1 ? 0 : n==0 || n%100>0 && n%100<11 ? 1 "
    ": n%100>10 && n%100<20 ? 2 : 3;": "mt",
    "nplurals=5; plural=n==0 ? 0 : n==1 ? 1 : n<=5 ? 2 : n==6 ? 3 : 4;": "cy",
}
_RULES = {code: rule for rule, codes in _LANGUAGES.items() for code in codes.split()}


def qt_header(language: Language | None) -> str:
    """Return the rule, as gettext would state it. For the languages not listed, the two agree."""
    names = (f"{language.code}-{language.region}", language.code) if language else ()
    return next((_RULES[name] for name in names if name in _RULES), None) or usual_header(language)
