"""`perpend models`: what can be named in --model, and a quick trial of one."""

from typing import Any

import click

from perpend.cli import flags
from perpend.cli.flags import flag

_KNOWN = {
    "default": "Gemma 4 E2B on embedded llama.cpp (3.1 GB). Multilingual; follows instructions.",
    "smollm3": "SmolLM3-3B on embedded llama.cpp (6.2 GB). English, French, Spanish, German, "
    "Italian, Portuguese.",
    "starter": "t5-small and flan-t5-base. English to German, French, Romanian; for trying out.",
    "gguf:PATH": "Any GGUF file, or gguf:REPO/FILE from the hub, on embedded llama.cpp.",
    "ct2:PATH": "A CTranslate2 sequence-to-sequence model, or ct2:REPO from the hub.",
    "ollama:NAME": "A model of your Ollama server.",
    "openai:NAME": "OpenAI (OPENAI_API_KEY), or with --base-url any Chat Completions server.",
    "anthropic:NAME": "Anthropic (ANTHROPIC_API_KEY).",
    "gemini:NAME": "Google Gemini (GEMINI_API_KEY).",
    "openrouter:NAME": "OpenRouter (OPENROUTER_API_KEY).",
    "azure:NAME": "An Azure OpenAI deployment (AZURE_OPENAI_API_KEY, --base-url).",
    "replay:FILE": "Recorded replies, for research.",
    "pseudo": "Pseudo-localisation: accented letters, and no model at all.",
}


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List the models, or try one."""
    if context.invoked_subcommand is None:
        context.invoke(listing)


@models.command("list")
def listing() -> None:
    """List what --model can name. A,B is a fallback chain."""
    from perpend.system import plugins

    others = set(plugins.names("models")) - {spec.partition(":")[0] for spec in _KNOWN}
    for spec, text in (_KNOWN | dict.fromkeys(sorted(others), "")).items():
        print(f"{spec:<17}{text}".rstrip())


@models.command()
@click.argument("name", metavar="[MODEL]", required=False)
@flags.settings("source")
@flag("--to", metavar="LANG", text="The target language. Default: German.")
@flags.MODEL
def test(name: str | None, source: str | None, to: str | None, **setup: Any) -> int:
    """Try a model on a few sentences: does it translate, mine and follow DTG?

    Exits with 1 if it does not translate.
    """
    from perpend.api.blocking import block
    from perpend.api.engine import Engine
    from perpend.api.trial import trial
    from perpend.cli.messages import printable, say

    async def work() -> int:
        async with Engine(
            name or setup["model"], notify=say, **flags.given(setup | {"model": None})
        ) as engine:
            verdicts = []
            async for skill in trial(engine, source or "en", to or "de"):
                verdicts.append(skill.passed)
                print(f"{skill.name}: {'yes' if skill.passed else 'no'} ({skill.summary})")
                print(
                    printable("".join(f"    {line}\n" for line in skill.samples)),
                    end="",
                    flush=True,
                )
        return int(not verdicts[0])

    return block(work)
