"""What a page draws. All is measured in points from the lower left of the page, as it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from perpend.formats.pdf.geometry import Box, Matrix
from perpend.formats.pdf.reading.faces import Face


class Resource(NamedTuple):
    """What finds a font or a colour space again, in another opening of the same file."""

    owner: tuple[int, int]
    """The object number of the page or drawing that lists it."""
    kind: str
    name: str


class Colour(NamedTuple):
    parts: tuple[float, ...] = (0.0, 0.0, 0.0)
    """RGB or CMYK, unless it has a space of its own."""
    space: Resource | None = None
    opacity: float = 1.0

    @classmethod
    def of(cls, pixel: Iterable[float]) -> Self:
        return cls(tuple(round(float(value) / 255, 3) for value in pixel))

    @property
    def rgb(self) -> tuple[float, ...] | None:
        if self.space or len(self.parts) not in (3, 4):
            return None
        black = self.parts[3:]
        return tuple((1 - ink) * (1 - black[0]) for ink in self.parts[:3]) if black else self.parts


class Pen(NamedTuple):
    """What the glyphs of one instruction share."""

    face: Face
    size: float
    colour: Colour
    angle: float = 0
    """Anticlockwise degrees. A glyph's x and y are measured along and across this direction."""
    font: Resource | None = None
    """None for a word that was recognised in a picture."""
    shape: tuple[float, float, float] = (1.0, 0.0, 1.0)
    """The width, slant and height that draw a glyph of this font again, over `size`."""


class Instruction(NamedTuple):
    calls: tuple[int, ...]
    """The instructions that lead from the page to the reusable drawing that has this one."""
    number: int


class Stroke(NamedTuple):
    """One instruction that shows text, and what decides whether that text is seen."""

    instruction: Instruction
    pen: Pen
    clip: Box
    layer: int
    """How many of the page's paints lie beneath it."""
    content: int | None
    """The number by which the file's tags know it."""
    invisible: bool
    doubtful: bool
    """Only a rendering tells whether it shows."""


@dataclass(slots=True, eq=False)
class Glyph:
    text: str
    x: float
    y: float
    width: float
    code: bytes
    stroke: Stroke
    offset: int
    """Among all the bytes of its instruction's strings."""
    advance: float
    """In thousandths of its size, with any spacing."""


class Paint(NamedTuple):
    """A filled area or an image, which may cover text."""

    box: Box
    solid: bool
    """It certainly covers its whole box."""


@dataclass(slots=True, eq=False)
class Bar:
    """A rule or a filled rectangle."""

    box: Box
    colour: Colour
    instruction: Instruction
    siblings: int
    """How many bars its instruction draws. They can only be taken out together."""


@dataclass
class Drawing:
    upright: Matrix
    """From the page's own coordinates to those that are used here."""
    box: Box
    glyphs: list[Glyph] = field(default_factory=list)
    paints: list[Paint] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    outlines: int = 0
    """Small curved shapes, as the letters of text that was turned into outlines are."""
    vertical: int = 0
    """Glyphs that are set from top to bottom."""
