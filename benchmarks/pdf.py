"""The command's time and peak memory on a PDF, and on one with ten times its pages.

Run as `python -m benchmarks.pdf [FILE] [--against COMMAND]`. COMMAND is the `perpend` of another
release. Without a file, 15 pages are generated. The model is `pseudo`, and time is CPU time.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pikepdf

from benchmarks.file_size import PLAIN, pages

PARAGRAPH = (f"({PLAIN}) '", f"({PLAIN}) '", "(Ahoy.) ' T*")


def repeat(data: bytes, times: int) -> bytes:
    """Return its pages so many times over. Each copy has fonts and pictures of its own."""
    copies, whole = [pikepdf.open(io.BytesIO(data)) for _ in range(times)], pikepdf.new()
    with warnings.catch_warnings(action="ignore"):
        for copy in copies:
            whole.pages.extend(copy.pages)
        whole.save(out := io.BytesIO())
    return out.getvalue()


def run(command: list[str], folder: str) -> tuple[float, float]:
    """Return its seconds and its peak memory in MB."""
    flags = ("translate", "a.pdf", "--from", "en", "--to", "de", "--model", "pseudo")
    environment = os.environ | {"PERPEND_HOME": folder}
    process = subprocess.Popen(
        [*command, *flags], cwd=folder, env=environment, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 10**6


def measure(command: list[str], data: bytes) -> tuple[float, float, float]:
    """Return the first run's seconds and memory, and the memory of a rerun."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.pdf").write_bytes(data)
        return *run(command, folder), run(command, folder)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    lines = [line.replace("@", str(number)) for number in range(210) for line in PARAGRAPH]
    short = given.file.read_bytes() if given.file else pages(lines)
    commands = {"this": [sys.executable, "-m", "perpend"]}
    if given.against:
        commands["other"] = [str(given.against.absolute())]
    print("| Release | Seconds | Tenfold | MB | Tenfold | Ratio | Ratio on a rerun |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    times = []
    for name, command in commands.items():
        (fast, small, again), (slow, large, large_again) = (
            measure(command, data) for data in (short, repeat(short, 10))
        )
        memory = f"{small:.0f} | {large:.0f} | {large / small:.2f} | {large_again / again:.2f}"
        print(f"| {name} | {fast:.1f} | {slow:.1f} | {memory} |", flush=True)
        times.append((fast, slow))
    if given.against:
        ratios = (f"{this / other:.2f}" for this, other in zip(*times, strict=True))
        print(f"\nTime over the other release's: {' and, tenfold, '.join(ratios)}")


if __name__ == "__main__":
    main()
