"""Whether new text reads as the project's own translators wrote it. Needs ../shared/data.

A tenth of the human strings is hidden, and the command translates them as an update:

    python -m benchmarks.brief run new.json --sample 30 -- --model smollm3
    python -m benchmarks.brief run old.json --sample 30 --perpend OLD/bin/perpend -- --model smollm3
    python -m benchmarks.brief compare old.json new.json

The settled terms and the quoted labels are found here, by other means than perpend's own.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.hidden import CATALOGS, Case, hide_pages, hide_strings
from benchmarks.without import LEFT_OUT
from perpend.evaluation.metrics import score
from perpend.evaluation.significance import paired_bootstrap

PROJECTS = [*CATALOGS, "fastapi"]
TUNED_ON = {"kuma-de", "sunflower"}

_NOT_PROSE = re.compile(r"\{[^{}]*\}+|<[^<>]*>|`[^`]*`|\]\([^()]*\)|https?://\S+|%\S*")
_QUOTED = re.compile(r"[\"“]([^\"“”]+)[\"”]|(?<!\w)'([^']+)'(?!\w)|\*\*([^*]+)\*\*|>([^<>]+)</")
_ARROW = re.compile(r" (?:-?>|→) ")
_SPENT = re.compile(r"([\d,]+) calls?, ([\d,]+) tokens in\b.*?, ([\d,]+) out")
_ADDRESS = {
    "de": (r"\b(?:[Dd]u|[Dd]ich|[Dd]ir|[Dd]ein\w*)\b", r"(?<=[\w,] )(?:Sie|Ihnen|Ihre?[mnrs]?)\b"),
    "fr": (r"(?i)\b(?:tu|toi|ta|tes)\b", r"(?i)\b(?:vous|votre|vos)\b"),
}


def prose(text: str) -> str:
    return _NOT_PROSE.sub(" ", text).lower()


def english_words(text: str) -> set[str]:
    found = set(re.findall(r"\b[a-z]{4,}\b", prose(text))) - ENGLISH_STOP_WORDS
    return {re.sub(r"(?<![su])s$", "", word) for word in found}


def settled_terms(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Return English words, each with the letters that people's word for it starts with.

    Those letters are in 80% of three or more translations of the word, and half of the texts that
    have them translate it. Each start serves one word. Words that stay in English are left out.
    """
    targets = [prose(target) for _, target in pairs]
    rows = defaultdict(list)
    for (source, _), target in zip(pairs, targets, strict=True):
        for word in english_words(source):
            rows[word].append(target)
    ranked = []
    for word, texts in rows.items():
        spelled = {each for text in texts for each in re.findall(r"[^\W\d]{4,}", text)}
        for start in {each[: max(4, len(each) - 3)] for each in spelled} if texts[2:] else ():
            both = sum(start in text for text in texts)
            if both >= max(3, 0.8 * len(texts)):
                having = sum(start in text for text in targets)
                if 2 * both >= having:
                    ranked.append((both / (len(texts) + having), len(start), word, start))
    found: dict[str, str] = {}
    for *_, word, start in sorted(ranked, reverse=True):
        if word not in found and start not in found.values():
            found[word] = start
    return {word: start for word, start in found.items() if start not in word + "s"}


def due_terms(terms: dict[str, str], source: str, reference: str) -> set[str]:
    """Return the starts of the settled terms that the reference has, so that all can be reached."""
    starts = {terms[word] for word in english_words(source) & terms.keys()}
    return {start for start in starts if start in prose(reference) and start not in prose(source)}


def quoted_labels(source: str, pairs: list[tuple[str, str]]) -> list[list[str]]:
    """Return, for each string of the catalog that `source` quotes, its translations."""
    quotes = {"".join(groups) for groups in _QUOTED.findall(source)}
    if len(steps := _ARROW.split(source)) > 1:
        first, last = steps[0].split(), re.split(r"[.,:]", steps[-1])[0].split()
        quotes |= {*steps[1:-1], *first[-1:], " ".join(first[-2:]), *last[:1], " ".join(last[:2])}
    found = (
        {right.strip(" :.…") for left, right in pairs if left.strip(" :.…") == quote != source}
        for quote in sorted(quote.strip(" :.…") for quote in quotes if quote[:1].isupper())
    )
    return [sorted(each) for each in found if each]


def judged_rows(case: Case, outputs: dict[str, str]) -> list[dict]:
    """Return each hidden string with its new text, and what that text gets right."""
    terms = settled_terms(case.visible)
    forms = _ADDRESS[case.lang]
    rarer = min(forms, key=lambda form: sum(bool(re.search(form, t)) for _, t in case.visible))
    earlier = defaultdict(set)
    for source, target in case.visible:
        earlier[source].add(target)
    rows = []
    for key, (source, reference) in case.hidden.items():
        text = outputs.get(key, "")
        due = due_terms(terms, source, reference)
        labels = quoted_labels(source, case.visible)
        rows.append(
            {
                "id": key,
                "source": source,
                "reference": reference,
                "text": text,
                "terms": [sum(start in prose(text) for start in due), len(due)],
                "terms_missed": sorted(start for start in due if start not in prose(text)),
                "labels": [sum(any(t in text for t in each) for each in labels), len(labels)],
                "two_ways": [text not in earlier[source], 1] if earlier[source] else [0, 0],
                "other_address": bool(re.search(rarer, text)),
            }
        )
        earlier[source] = earlier[source] or {text}
    return rows


def translate(case: Case, folder: Path, perpend: list, flags: list[str], home: Path) -> dict:
    """Run the command, and return what it spent and how many new texts have each status."""
    command = [*perpend, "translate", *case.paths, "--json", *flags]
    root = Path(__file__).resolve().parents[1]
    environment = os.environ | {"PERPEND_HOME": str(home), "PYTHONPATH": str(root)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    if summary := _SPENT.search(done.stderr):  # It has the calls that belong to no segment too.
        calls, *tokens = (int(number.replace(",", "")) for number in summary.groups())
    else:
        fields = ("calls", "input_tokens", "output_tokens")
        calls, *tokens = (sum(row["usage"][field] for row in results) for field in fields)
    statuses = Counter(row["status"] for row in results if row["candidates"])
    return {"calls": calls, "tokens": sum(tokens), "statuses": statuses, "log": done.stderr}


def run(arguments: argparse.Namespace, flags: list[str]) -> None:
    saved, perpend = {}, [arguments.perpend.absolute()]
    if arguments.without:
        perpend = [sys.executable, "-m", "benchmarks.without", arguments.without]
    for name in arguments.projects.split(","):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            if name == "fastapi":
                case = hide_pages(folder, arguments.seed, arguments.sample)
            else:
                chosen = quoted_labels if arguments.quoting else None
                case = hide_strings(
                    CATALOGS[name], folder, arguments.seed, arguments.sample, chosen
                )
            if not case.hidden:
                continue
            home = (arguments.home or folder / ".home").absolute()
            spent = translate(case, folder, perpend, flags, home)
            saved[name] = {"rows": judged_rows(case, case.read_outputs()), **spent}
        arguments.file.write_text(json.dumps(saved, ensure_ascii=False, indent=1), "utf-8")
    report(saved)


def groups(saved: dict) -> dict[str, list[str]]:
    held_out = [name for name in saved if name not in TUNED_ON]
    return {name: [name] for name in saved} | ({"All held out": held_out} if held_out[1:] else {})


def rows_of(saved: dict, names: list[str]) -> list[dict]:
    return [row for name in names for row in saved[name]["rows"]]


def chrf(rows: list[dict]):
    return score([row["text"] for row in rows], [[row["reference"]] for row in rows], "chrf")


def report(saved: dict) -> None:
    print(
        "| Project | Strings | chrF | Settled terms | Quoted labels | In two ways | Other address "
        "| Flagged | Failed | Calls | Tokens |\n" + "|---" * 11 + "|"
    )
    for title, names in groups(saved).items():
        rows = rows_of(saved, names)
        shares = (
            "{} of {}".format(*(sum(row[field][side] for row in rows) for side in (0, 1)))
            for field in ("terms", "labels", "two_ways")
        )
        counts = [
            sum(row["other_address"] for row in rows),
            *(sum(saved[n]["statuses"].get(s, 0) for n in names) for s in ("flagged", "failed")),
            *(sum(saved[n][field] for n in names) for field in ("calls", "tokens")),
        ]
        cells = [title, len(rows), f"{chrf(rows).score:.1f}", *shares, *counts]
        print("| " + " | ".join(map(str, cells)) + " |")


def compare(baseline: dict, system: dict) -> None:
    """Print both runs, and the second less the first with 95% intervals, on shared projects."""
    baseline, system = ({n: run[n] for n in system if n in baseline} for run in (baseline, system))
    for saved in (baseline, system):
        report(saved)
        print()
    print("| Project | chrF | Settled terms, points | Quoted labels, points |\n|---|---|---|---|")
    for title, names in groups(system).items():
        old, new = rows_of(baseline, names), rows_of(system, names)
        if [row["id"] for row in old] != [row["id"] for row in new]:
            sys.exit("The runs hid different strings. Give both the same --seed and --sample.")
        gains = [chrf(new).interval(chrf(old))] + [
            paired_bootstrap(*([row[field] for row in rows] for rows in (new, old)), _percent)
            for field in ("terms", "labels")
        ]
        cells = (f"{gain.difference:+.1f} [{gain.low:+.1f}, {gain.high:+.1f}]" for gain in gains)
        print(f"| {title} | {' | '.join(cells)} |")


def _percent(totals) -> float:
    return 100 * totals[0] / (totals[1] or 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    running = commands.add_parser("run", help="Translate. Flags after -- go to the command.")
    running.add_argument("file", type=Path, help="Where the outputs are saved.")
    running.add_argument("--perpend", type=Path, default=Path(sys.executable).with_name("perpend"))
    running.add_argument("--projects", default=",".join(PROJECTS))
    running.add_argument("--sample", type=int, default=10_000, help="The most strings a project.")
    running.add_argument("--seed", type=int, default=1)
    running.add_argument("--quoting", action="store_true", help="Hide what quotes a label instead.")
    running.add_argument("--without", choices=LEFT_OUT, help="Leave out a part of the brief.")
    running.add_argument("--home", type=Path, help="Keep the reply cache here, to resume a run.")
    comparing = commands.add_parser("compare", help="Compare two saved runs.")
    comparing.add_argument("files", type=Path, nargs=2)
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parser.parse_args(sys.argv[1:cut])
    if arguments.command == "run":
        run(arguments, sys.argv[cut + 1 :])
    else:
        compare(*(json.loads(path.read_text("utf-8")) for path in arguments.files))


if __name__ == "__main__":
    main()
