"""What each method gains or loses: on the MAPS recordings, and in real runs on small models.

Run as `python -m benchmarks.methods`, with the names of some experiments to run only those. It
needs ../shared/data and the neural extra. The report goes to build/methods, and replies are kept
in build/methods/home, so a second run resumes.
"""

import asyncio
import os
import sys
from dataclasses import replace
from pathlib import Path

from perpend import __version__
from perpend.cli.messages import say
from perpend.evaluation.experiment import Overrides, load_experiment, shipped_experiments
from perpend.evaluation.report import tables, write_report
from perpend.evaluation.runner import Runner

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
OUTPUT = ROOT / "build" / "methods"
# Each experiment with its rows. None is as many as the experiment file says.
ROWS = {
    "recorded-translation": None,
    "recorded-knowledge": None,
    "recorded-errors": 250,
    "small-starter": None,
    "small-stories": None,
    "small-dtg": 40,
    "small-summaries": 20,
}
# The summaries' inputs are long, so a CPU gets fewer of them.
DTG_SETS = {
    "small-dtg": ("asset", "yelp", "qqp", "commongen"),
    "small-summaries": ("dialogsum", "scitldr"),
}


def experiment(name):
    changes = Overrides(DATA, rows=ROWS[name])
    if name in DTG_SETS:
        name, changes = "small-dtg", replace(changes, data=DTG_SETS[name], models=["smollm3"])
    return load_experiment(shipped_experiments()[name], changes)


def main(names):
    os.environ["PERPEND_HOME"] = str(OUTPUT / "home")
    runner = Runner({}, say)
    for name in names or ROWS:
        findings = asyncio.run(runner.run([experiment(name)]))
        print(tables.findings_text(findings[-1]), end="\n\n", flush=True)
        page = write_report(findings, OUTPUT, __version__)
    print(f"Wrote {page}")


if __name__ == "__main__":
    main(sys.argv[1:])
