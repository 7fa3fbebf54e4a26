"""The fonts, colours and layers that drawing instructions call by name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pikepdf

from perpend.formats.pdf.reading.faces import Decoder
from perpend.formats.pdf.reading.glyphs import Colour, Resource

_PLAIN_SPACES = {"/ICCBased", "/CalRGB", "/CalGray", "/DeviceRGB", "/DeviceGray", "/DeviceCMYK"}
_MOST_FONTS = 200
"""Decoders that are kept. A file that was joined from many has new fonts on every page."""


class Font(NamedTuple):
    decoder: Decoder
    resource: Resource


class Resources:
    """What the pages of one file share."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.fonts: dict[object, Font] = {}
        self.spaces: dict[object, Resource] = {}
        settings: Any = pdf.Root.get("/OCProperties", {}).get("/D", {})  # type: ignore[call-overload]
        self._on, self._off = (
            {layer.objgen for layer in settings.get(key, ()) if layer is not None}
            for key in ("/ON", "/OFF")
        )
        self._usually_on = settings.get("/BaseState") != "/OFF"

    def is_shown(self, layer: Any) -> bool | None:
        """Return whether a layer is on, or None if that hangs on other layers or on its use."""
        if layer.objgen in self._off:
            return False
        if layer.get("/Type") == "/OCMD" or "/View" in layer.get("/Usage", {}):
            return None
        return bool(self._usually_on or layer.objgen in self._on)


class Scope:
    """The names of one page or reusable drawing."""

    def __init__(self, resources: Resources, owner: Any) -> None:
        self.resources, self._owner = resources, owner.objgen
        self._listed = owner.get("/Resources", {})
        self._fonts: dict[bytes, Font | None] = {}

    def get(self, kind: str, name: Any) -> Any:
        return self._listed.get(kind, {}).get(name) if isinstance(name, pikepdf.Name) else None

    def font(self, name: Any) -> Font | None:
        spelled = name.unparse()
        if spelled not in self._fonts:
            font, known = self.get("/Font", name), self.resources.fonts
            if font is not None and _identity(font) not in known:
                if len(known) > _MOST_FONTS:
                    known.clear()
                known[_identity(font)] = Font(Decoder(font), self._resource("/Font", name))
            self._fonts[spelled] = None if font is None else known[_identity(font)]
        return self._fonts[spelled]

    def colour(self, old: Colour, operator: bytes, values: Sequence[Any]) -> Colour:
        """Return the colour after this instruction. A pattern has no parts."""
        if operator == b"cs":
            space = self.get("/ColorSpace", values[0])
            if not isinstance(space, pikepdf.Array) or str(space[0]) in _PLAIN_SPACES:
                return Colour(opacity=old.opacity)
            own = self._resource("/ColorSpace", values[0])
            return Colour(
                (1.0,), self.resources.spaces.setdefault(_identity(space), own), old.opacity
            )
        if isinstance(values[-1], pikepdf.Name):
            return Colour((), None, old.opacity)
        parts = tuple(round(float(value), 3) for value in values)
        if old.space and operator in (b"sc", b"scn"):
            return old._replace(parts=parts)
        return Colour(parts if len(parts) in (3, 4) else parts[:1] * 3, None, old.opacity)

    def _resource(self, kind: str, name: Any) -> Resource:
        return Resource(self._owner, kind, name.unparse().decode("latin-1"))


def fetch(pdf: pikepdf.Pdf, resource: Resource) -> Any:
    owner: Any = pdf.get_object(resource.owner)
    return owner.Resources[resource.kind][pikepdf.Object.parse(resource.name.encode("latin-1"))]


def _identity(value: Any) -> object:
    return value.objgen if value.is_indirect else value.unparse()
