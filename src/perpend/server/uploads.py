"""A file that a client sent, and what its name and bytes say that it is."""

from dataclasses import dataclass, field
from pathlib import Path

from perpend.errors import InputError
from perpend.formats.registry import detect_format, formats_by_suffix

_SAVE_AS = "Open it in its own program, save or export it as {}, and choose that file."
# For each kind of file that people bring and no format reads: its suffixes, and the next step.
_UNREAD = {
    "an old Word file": (".doc .dot", _SAVE_AS.format(".docx")),
    "a word processor's own file": (".rtf .pages .wpd .wps", _SAVE_AS.format(".docx")),
    "an old PowerPoint file": (".ppt .pps", _SAVE_AS.format(".pptx")),
    "a presentation": (".key .odp", _SAVE_AS.format(".pptx")),
    "an old Excel file": (".xls .xlsb", _SAVE_AS.format(".xlsx")),
    "a spreadsheet": (".numbers .ods", _SAVE_AS.format(".xlsx")),
    "an e-book": (".mobi .azw .azw3 .fb2", "Convert it to .epub, and choose that file."),
    "a compiled catalog": (".mo .qm", "Choose the .po or .ts file that it was made from."),
    "a kind of picture": (
        ".gif .webp .bmp .tif .tiff .heic .heif .avif .svg",
        _SAVE_AS.format(".png or .jpg"),
    ),
    "a recording": (
        ".mp3 .wav .m4a .ogg .flac .mp4 .mkv .mov .avi .webm",
        "Choose its subtitles instead, as .srt, .vtt or .ass.",
    ),
    "an archive": (".zip .7z .rar .gz .tar .tgz", "Unpack it, and choose the files in it."),
}


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    password: str = field(default="", repr=False)

    @property
    def path(self) -> Path:
        """The name, made fit to be shown."""
        name = self.name.replace("\\", "/").rpartition("/")[2]
        return Path("".join(filter(str.isprintable, name)).strip(". ") or "file")

    def format(self, named: str | None = None) -> str:
        """Return the name of its format, or raise an error that says what to send instead."""
        if format := named or detect_format(self.path, self.data):
            return format
        suffix = self.path.suffix.lower()
        for kind, (suffixes, step) in _UNREAD.items():
            if suffix in suffixes.split():
                raise InputError(f"{self.path} is {kind} that perpend cannot read.", step)
        known = formats_by_suffix(self.path)
        cause = f"This kind of {suffix} file" if known else "Its format"
        raise InputError(
            f"{self.path}: {cause} is not known.",
            hint="Save it in one of the listed formats, or paste its text.",
        )
