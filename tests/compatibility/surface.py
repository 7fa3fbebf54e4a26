"""Lists the public names, arguments, flags and routes, one to a line.

`python -m tests.compatibility.surface` adds the new ones to surface.txt, and removes none.
"""

import dataclasses
import importlib
import inspect
from pathlib import Path

import perpend
from perpend import plugins
from perpend.api.files import Rerun
from perpend.server import deepl, glossaries, libre
from perpend.server.app import create_app
from perpend.server.config import Config
from perpend.server.service import Service
from perpend.settings import Options, Setup
from tests.tooling.manual import contexts

PROMISED = Path(__file__).with_name("surface.txt")
FOR_PLUGINS = ("strategies.base", "quality.base", "models.base", "formats.base", "masks")


def surface():
    return {*_python(), *_command(), *_routes()}


def _python():
    for name in perpend.__all__:
        yield from _described(f"perpend.{name}", getattr(perpend, name))
    yield from _described("perpend.languages.Language", perpend.languages.Language)
    for module in (importlib.import_module(f"perpend.{name}") for name in FOR_PLUGINS):
        for name, value in vars(module).items():
            own = getattr(value, "__module__", None) == module.__name__
            if own and not name.startswith("_") and name not in perpend.__all__:
                yield from _described(f"{module.__name__}.{name}", value)
    for kind in (Setup, Options, Rerun):
        yield from (f"setting {field.name}" for field in dataclasses.fields(kind))
    for group in ("strategies", "models", "checks", "scorers", "formats"):
        yield from (f"{group} {name}" for name in plugins.names(group))


def _described(path, value):
    yield path
    if inspect.isfunction(value) or dataclasses.is_dataclass(value) or value is perpend.Engine:
        for at, each in enumerate(inspect.signature(value).parameters.values()):
            place = f"{at}:" if each.kind == each.POSITIONAL_OR_KEYWORD else ""
            if each.name != "self":
                yield f"{path}({place}{each.name}{'' if each.default is each.empty else '='})"
    if inspect.isclass(value):
        fields = getattr(value, "__dataclass_fields__", {})
        for name, member in vars(value).items():
            if not name.startswith("_") and name not in fields:
                yield from _described(f"{path}.{name}", member)


def _command():
    for context in contexts():
        for parameter in context.command.params:
            names = (*parameter.opts, *parameter.secondary_opts)
            yield from (f"{context.command_path} {name}" for name in names)


def _routes():
    described = create_app(Service(Config(setup={"model": "pseudo"}), print)).openapi()
    for path, methods in described["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)
    for name, schema in described["components"]["schemas"].items():
        yield from (f"schema {name}.{field}" for field in schema.get("properties", ()))
    for route in (*libre.router.routes, *deepl.router.routes, *glossaries.router.routes):
        yield from (f"{method} {route.path}" for method in route.methods)


if __name__ == "__main__":
    lines = {*PROMISED.read_text().splitlines(), *surface()}
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(lines)))
