"""What a slide's text inherits from its layout, its master and its theme."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from perpend.errors import InputError
from perpend.formats.core import xml
from perpend.formats.core.parts import Package, child, is_on, number
from perpend.formats.core.xml import Element
from perpend.formats.office.metrics import Typeface

UNITS_A_POINT = 12_700
_USUAL_SIZE = 1800


class Spacing(NamedTuple):
    """A share of a line's height, and points."""

    share: float = 0
    points: float = 0


class Paragraph(NamedTuple):
    runs: list[tuple[str, Typeface]]
    margin: float
    """In points, on both sides together."""
    line: Spacing
    around: Spacing

    @property
    def has_text(self) -> bool:
        return any(text.strip() for text, _ in self.runs)


@dataclass(frozen=True)
class Template:
    pages: Sequence[Element]
    """The layout, and then its master."""
    presentation: Element
    fonts: dict[str, str]
    """The theme's, by names such as `+mn-lt`."""

    @property
    def slide_size(self) -> tuple[float, float]:
        """The width and the height, in points."""
        size = self.presentation.find("sldSz")
        width, height = number(size, "cx", 9_144_000), number(size, "cy", 6_858_000)
        return width / UNITS_A_POINT, height / UNITS_A_POINT

    def ancestry(self, shape: Element) -> list[Element]:
        """Return the shape, and the placeholders of the layout and the master that it fills."""
        holder, found = placeholder(shape), [shape]
        for page, own in self._placeholders.items():
            found += _find_placeholder(holder, page, own) if holder else []
        return found

    @cached_property
    def _placeholders(self) -> dict[Element, list[tuple[Element, Element]]]:
        return {
            page: [(shape, own) for shape in shapes_on(page) if (own := placeholder(shape))]
            for page in self.pages
        }

    def list_styles(self, shape: Element) -> list[Element]:
        """Return what gives a shape's paragraphs their look, the most specific first."""
        styles = [child(each, "txBody", "lstStyle") for each in self.ancestry(shape)]
        holder = placeholder(shape)
        kind = {"title": "title", "body": "body"}.get(_role(holder) if holder else "", "other")
        if holder or shape.name == "tc":
            styles += [child(page, "txStyles", f"{kind}Style") for page in self.pages]
        return list(filter(None, [*styles, self.presentation.find("defaultTextStyle")]))

    def paragraphs(self, shape: Element, *, bold: bool = False) -> Iterator[Paragraph]:
        """Yield a shape's paragraphs. `bold` is their usual weight, as in a table's first row."""
        styles = self.list_styles(shape)
        for paragraph in paragraphs_of(shape):
            levels = levels_of(paragraph, styles)
            content = paragraph.elements("r", "fld", "br") or [paragraph]
            runs = [self._run(each, looks_of(each, levels), bold) for each in content]
            margin = sum(
                number(first_with_attribute(levels, side), side) for side in ("marL", "marR")
            )
            before, after = (_spacing(levels, name, Spacing()) for name in ("spcBef", "spcAft"))
            around = Spacing(before.share + after.share, before.points + after.points)
            line = _spacing(levels, "lnSpc", Spacing(1))
            yield Paragraph(runs, margin / UNITS_A_POINT, line, around)

    def _run(self, run: Element, looks: list[Element], bold: bool) -> tuple[str, Typeface]:
        text = "\n" if run.name == "br" else "".join(each.text for each in run.elements("t"))
        if (capitals := first_with_attribute(looks, "cap")) and capitals.get("cap") == "all":
            text = text.upper()
        latin = next(filter(None, (each.find("latin") for each in looks)), None)
        family = latin.get("typeface") if latin else "+mn-lt"
        weight = first_with_attribute(looks, "b")
        return text, Typeface(
            self.fonts.get(family, family),
            size_of(looks) / 100,
            is_on(weight, "b") if weight else bold,
            is_on(first_with_attribute(looks, "i"), "i"),
            number(first_with_attribute(looks, "spc"), "spc") / 100,
        )


class Templates:
    """The slides of a presentation, and the template of each."""

    def __init__(self, package: Package) -> None:
        self._package, self.file = package, cache(self._read)
        main = package.main("ppt/presentation.xml")
        self._presentation = self.file(main).root
        if self._presentation.name != "presentation":
            raise InputError("This is not a presentation.", "Save it again as PPTX.")
        relations = package.relations(main)
        listed = (each.get("r:id") for each in self._presentation.descendants("sldId"))
        self.slides = list(dict.fromkeys(relations[id][0] for id in listed if id in relations))
        """The name of each slide's part, in the order of the show."""

    def parts_behind(self, part: str) -> list[str]:
        """Return the layout and the master of a slide, or the master of a layout."""
        layouts = self._package.related_members(part, "slideLayout")[:1]
        if self._package.related_members(part, "theme"):
            return []  # It is a master, and lists its layouts.
        masters = self._package.related_members(layouts[0] if layouts else part, "slideMaster")
        return layouts + masters[:1]

    def of(self, part: str) -> Template:
        names, fonts = self.parts_behind(part), {}
        for theme in self._package.related_members([part, *names][-1], "theme"):
            for each in self.file(theme).root.descendants("majorFont", "minorFont"):
                if latin := each.find("latin"):
                    fonts["+mj-lt" if each.name == "majorFont" else "+mn-lt"] = latin.get(
                        "typeface"
                    )
        return Template([self.file(name).root for name in names], self._presentation, fonts)

    def _read(self, name: str) -> xml.Xml:
        with self._package.part(name) as file:
            return file


def placeholder(shape: Element) -> Element | None:
    about = (each for each in shape.elements() if each.name.startswith("nv"))
    return child(next(about, None), "nvPr", "ph")


def is_title(shape: Element) -> bool:
    return (holder := placeholder(shape)) is not None and _role(holder) == "title"


def shapes_on(page: Element) -> list[Element]:
    """Return the outermost shapes of a slide, a layout, a master or a diagram, from the back."""
    tree = child(page, "cSld", "spTree") or page.find("spTree")
    return tree.elements() if tree else []


def paragraphs_of(shape: Element) -> list[Element]:
    return [each for body in shape.elements("txBody") for each in body.elements("p")]


def levels_of(paragraph: Element, styles: Iterable[Element]) -> list[Element]:
    """Return a paragraph's own properties, and then those that it inherits."""
    own = paragraph.find("pPr")
    level = f"lvl{int(number(own, 'lvl')) + 1}pPr"
    return list(filter(None, [own, *(style.find(level) for style in styles)]))


def direction_of(paragraph: Element, styles: Iterable[Element]) -> tuple[str, bool]:
    """Return a paragraph's alignment, and whether it runs from the right."""
    levels = levels_of(paragraph, styles)
    side = own.get("algn") if (own := first_with_attribute(levels, "algn")) else "l"
    return side, is_on(first_with_attribute(levels, "rtl"), "rtl")


def looks_of(run: Element, levels: Iterable[Element]) -> list[Element]:
    own = run.find("rPr") or run.find("endParaRPr")
    return list(filter(None, [own, *(each.find("defRPr") for each in levels)]))


def size_of(looks: Iterable[Element]) -> float:
    """Return the size of type, in hundredths of a point."""
    return max(number(first_with_attribute(looks, "sz"), "sz", _USUAL_SIZE), 100)


def first_with_attribute(elements: Iterable[Element], attribute: str) -> Element | None:
    """Return the first element that sets an attribute."""
    return next((each for each in elements if each.get(attribute)), None)


def _spacing(levels: Iterable[Element], name: str, usual: Spacing) -> Spacing:
    if not (own := next(filter(None, (each.find(name) for each in levels)), None)):
        return usual
    share, points = (number(own.find(kind), "val") for kind in ("spcPct", "spcPts"))
    return Spacing(share / 100_000, points / 100)


def _find_placeholder(
    holder: Element, page: Element, own: list[tuple[Element, Element]]
) -> list[Element]:
    """Return the shape that `holder` fills: by its index in a layout, by its role in a master."""
    by_role = [shape for shape, each in own if _role(each) == _role(holder)]
    by_index = [shape for shape, each in own if each.get("idx", "0") == holder.get("idx", "0")]
    return (by_role if page.name == "sldMaster" else by_index or by_role)[:1]


def _role(holder: Element) -> str:
    kind = holder.get("type", "body")
    return {"ctrTitle": "title", "subTitle": "body", "obj": "body"}.get(kind, kind)
