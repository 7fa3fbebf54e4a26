"""The starter on all of WMT22 English-German, through the command: `python -m benchmarks.corpus`.

Needs ../shared/data. Each run starts with an empty reply cache.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.overhead import PEAK, PERPEND
from benchmarks.terms import DATA
from perpend.evaluation.metrics import score
from perpend.system.storage import read_text, split_lines


def run(strategy, folder):
    """The output's lines, and the peak memory in MB."""
    output = folder / strategy
    flags = f"--format lines --from en --to de --model starter --strategy {strategy}".split()
    command = [PERPEND, "translate", DATA / "en-de.src", *flags, "-o", output]
    # A failed segment gives status 1 and keeps its source, which is scored as it stands.
    measured = [sys.executable, "-c", PEAK.replace("check=True", "check=False"), *command]
    printed = subprocess.check_output(measured, env=os.environ | {"PERPEND_HOME": f"{output}.home"})
    return split_lines(read_text(output)), float(printed.split()[0])


def main():
    references = [[line] for line in split_lines(read_text(DATA / "en-de.ref"))]
    direct = None
    with tempfile.TemporaryDirectory() as folder:
        for strategy in ("direct", "auto", "maps"):
            lines, peak = run(strategy, Path(folder))
            chrf = score(lines, references, "chrf", lang="de")
            direct = direct or chrf
            gain = chrf.interval(direct)
            print(
                f"| {strategy} | {chrf.score:.2f} "
                f"| {gain.difference:+.2f} ({gain.low:+.2f} to {gain.high:+.2f}) | {peak:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
