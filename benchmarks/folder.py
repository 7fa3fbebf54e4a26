"""Time for a folder against calls × latency ÷ concurrency: `python -m benchmarks.folder`.

The whole command runs, from reading the files to writing their locks, against a scripted server in
another process. Python's start and a first call, which imports the client, are left out.
"""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from perpend.cli import main
from tests.tooling.chat import ChatServer, answer
from tests.tooling.server import Answer

LATENCY = 0.5
CONCURRENCY = 16
FILES = 160
PARAGRAPHS = 3


def serve(pipe):
    with ChatServer(lambda seen: Answer(answer(seen), delay=LATENCY)) as server:
        pipe.send(server.flags)
        while pipe.recv():
            pipe.send(len(server.requests))
            server.requests.clear()


def measure(pipe, flags, folder, files):
    folder.mkdir()
    for file in range(files):
        texts = (f"Boat {n} of {folder.name} {file} waits for the tide." for n in range(PARAGRAPHS))
        (folder / f"{file}.md").write_text("\n\n".join(texts))
    how = f"-q --from en --to de --strategy direct --concurrency {CONCURRENCY}"
    start = time.perf_counter()
    assert main(["translate", str(folder), *flags, *how.split()]) == 0
    seconds = time.perf_counter() - start
    pipe.send(True)
    return seconds, pipe.recv()


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    flags = ours.recv()
    with tempfile.TemporaryDirectory() as root:
        os.environ["PERPEND_HOME"] = root
        measure(ours, flags, Path(root, "first"), 1)
        seconds, calls = measure(ours, flags, Path(root, "pier"), FILES)
    ideal = calls * LATENCY / CONCURRENCY
    print(f"{FILES} files, {calls} calls: {seconds:.1f} s, {seconds / ideal:.2f}x the ideal")
    ours.send(False)
