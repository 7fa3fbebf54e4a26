"""What perpend adds, as ratios within one run: `python -m benchmarks.overhead [PART...]`.

The parts are `start` and `memory`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice, product
from pathlib import Path

PERPEND = Path(sys.executable).with_name("perpend")
STARTS = 32
LINES = (10_000, 1_000_000)
# A process inherits its parent's peak, so the command is started by a bare interpreter.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(megabytes, used.ru_utime + used.ru_stime)
"""


def start(folder):
    """With compiled modules, as pip leaves them. The first turn writes them."""
    settings = os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}

    def seconds(*command):
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=settings)
        return time.perf_counter() - began

    turns = [
        (seconds(sys.executable, "-c", "pass"), seconds(PERPEND, "--help")) for _ in range(STARTS)
    ]
    bare, ours = map(statistics.median, zip(*turns[1:], strict=True))
    print(f"--help: {ours / bare:.1f}x python -c pass ({ours * 1000:.0f} and {bare * 1000:.0f} ms)")


def memory(folder):
    """No line repeats. The language is named, as its detector's tables would flatter the ratio."""
    words = [a + b + c for a, b, c in product("bdflm", "aeiou", "nrst")]
    shapes = ("The {}ly ferry to {}port is {}ing.\n", "Open {} {}{}\n")  # A sentence, a label.
    peaks = []
    for count in LINES:
        with (folder / "in.txt").open("w") as file:
            for shape, three in zip(cycle(shapes), islice(product(words, repeat=3), count)):
                file.write(shape.format(*three))
        command = [PERPEND, "translate", "in.txt", "-o", "out.txt", "--from", "en", "--to", "de"]
        command += ["--model", "pseudo", "--format", "lines", "--quiet"]
        used = subprocess.check_output([sys.executable, "-c", PEAK, *command], cwd=folder)
        peak, seconds = map(float, used.split())
        peaks.append(peak)
        print(f"  {count:,} lines: {peak:.0f} MB, {seconds:.0f} CPU s")
    print(f"peak memory: {peaks[1] / peaks[0]:.2f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
