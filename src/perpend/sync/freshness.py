"""Whether an output is current, found without any model."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from perpend.errors import InputError
from perpend.settings import Options, build
from perpend.sync.pair import FilePair
from perpend.sync.plan import Plan


def out_of_date(source: Path, output: Path, settings: Mapping[str, Any]) -> list[str]:
    """Why a run would have work to do. Empty when it would have none."""
    known = {field.name for field in fields(Options)}
    options = build(Options, {name: value for name, value in settings.items() if name in known})
    if (options.format or "").lower() == "lines":
        raise InputError("The lines format keeps no lock.", hint="Use --format text.")
    return Plan(FilePair(source, output, options)).out_of_date()
