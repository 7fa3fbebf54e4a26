"""Writes docs/command.md from the command's own help."""

from pathlib import Path

import click

from perpend.cli import perpend

DOCS = Path(__file__).resolve().parents[2] / "docs"


def contexts(command=perpend, parent=None):
    """A context for the command and each one below it."""
    name = command.name if parent else "perpend"
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield context
    for below in getattr(command, "commands", {}).values():
        yield from contexts(below, context)


def section(context, known):
    """Its help. A flag that reads as one of `known` does is only named."""
    command, all_of_them = context.command, context.command.params
    shared = [each for each in all_of_them if each.get_help_record(context) in known]
    command.params = [each for each in all_of_them if each not in shared]
    try:
        text = f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    finally:
        command.params = all_of_them
    names = ", ".join(f"`{each.opts[-1]}`" for each in shared)
    return text + f"\nAs for `translate`: {names}.\n" * bool(shared)


def command_page():
    top, *others = contexts()
    (first,) = (each for each in others if each.info_name == "translate")
    known = {each.get_help_record(first) for each in first.command.params} - {None}
    sections = [section(top, ()), section(first, ())]
    sections += (section(each, known) for each in others if each is not first)
    return "\n".join(["# The command\n\nThis page is made from `--help`.\n", *sections])


if __name__ == "__main__":
    (DOCS / "command.md").write_text(command_page(), "utf-8")
