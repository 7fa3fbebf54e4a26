"""Jobs on a real Ray, which stays on loopback."""

import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from perpend.system.storage import home
from tests.tooling.chat import answer
from tests.tooling.command import finish, start
from tests.tooling.server import Answer

pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")

TEXTS = [f"The ferry number {n} is late." for n in range(300)]
LINES = ("translate", "in.txt", "--format", "lines", "--to", "de", "--strategy", "direct")
LINES += ("--pack", 1)
LOCAL = ("--ray", "local", "--workers", 2)
HEAD = """
import sys
from perpend.cluster.connection import ray_settings

with ray_settings(loopback=True):
    import ray

    started = ray.init("local", num_cpus=2, include_dashboard=False, log_to_driver=False)
    print(started["gcs_address"], flush=True)
    sys.stdin.read()
    print(ray._private.state.jobs(), started["session_dir"], sep="\\n")
"""


@pytest.fixture(autouse=True)
def source(perpend):
    Path("in.txt").write_text("\n".join(TEXTS) + "\n")


def busy_worker(root, chat):
    """The process under `root` that waits for the last call, which `midway` holds.

    A worker between two parts is connected to the server too, but its death costs nothing.
    """
    ends = chat.requests[-1].port, chat.server_port
    for process in psutil.Process(root.pid).children(recursive=True):
        with suppress(psutil.Error):
            if ends in ((c.laddr.port, c.raddr.port) for c in process.net_connections() if c.raddr):
                return process
    pytest.fail("No worker waits for the last call.")


def hosts(root):
    """Each address that the processes under `root` listen on or are connected to."""
    for process in psutil.Process(root.pid).children(recursive=True):
        with suppress(psutil.Error):
            assert not any(part.endswith("dashboard.py") for part in process.cmdline())
            for each in process.net_connections():
                yield (each.raddr or each.laddr).ip.removeprefix("::ffff:")


def midway(chat, process, act, after=130, **reply):
    """Once so many calls have come, hold the later ones while `act` runs."""
    reached, acted = threading.Event(), threading.Event()

    def script(seen):
        if seen.number >= after:
            reached.set()
            acted.wait(120)
        return Answer(answer(seen), **reply)

    chat.script = script
    try:
        while not reached.wait(0.2):
            assert process.poll() is None, process.stderr.read()
        return act()
    finally:
        acted.set()


def test_a_worker_is_killed_and_the_output_equals_that_of_one_process(perpend, chat):
    alone = perpend(*LINES, *chat.flags, "--no-cache")
    chat.requests.clear()
    job = start(*LINES, *chat.flags, *LOCAL, "--concurrency", 4, "-o", "out.txt")

    def kill():
        busy_worker(job, chat).kill()
        return set(hosts(job))

    addresses = midway(chat, job, kill)
    outcome = finish(job)
    assert (outcome.status, outcome.out) == (0, ""), outcome.err
    assert Path("out.txt").read_bytes() == alone.out.encode()
    assert "A worker died" in outcome.err
    assert addresses <= {"127.0.0.1", "::1"}
    assert len(chat.requests) <= len(TEXTS) + 2  # Only the dead worker's calls in flight.


@pytest.mark.slow
def test_the_budget_holds_when_a_worker_is_killed(chat):
    job = start(*LINES, *chat.flags, *LOCAL, "--concurrency", 4, "--budget", "20k", "-o", "out.txt")
    billed = {"prompt_tokens": 90, "completion_tokens": 10}
    midway(chat, job, lambda: busy_worker(job, chat).kill(), usage=billed)
    outcome = finish(job)
    assert outcome.status == 3
    assert "The budget of 20k has no room" in outcome.err
    assert 170 <= len(chat.requests) <= 200
    assert not Path("out.txt").exists()
    assert finish(start(*job.args[3:])).status == 0
    assert len(chat.requests) <= len(TEXTS) + 2


@pytest.mark.slow
def test_an_interrupted_job_leaves_no_process_and_resumes_from_its_checkpoints(chat):
    job = start(*LINES, *chat.flags, *LOCAL, "--no-cache", "-o", "out.txt")

    def interrupt():
        ray = psutil.Process(job.pid).children(recursive=True)
        job.send_signal(signal.SIGINT)
        return finish(job, 60), psutil.wait_procs(ray, 30)[1]

    outcome, alive = midway(chat, job, interrupt, after=250)
    assert outcome.status == 130
    assert "Traceback" not in outcome.err
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    done = len(list(home().glob("checkpoints/*/*.done")))
    chat.requests.clear()
    assert finish(start(*job.args[3:])).status == 0
    assert len(chat.requests) == len(TEXTS) - 50 * done < len(TEXTS)


@pytest.mark.slow
def test_a_cluster_is_joined_by_address_and_learns_no_secret(perpend, chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-of-the-node")
    Path("in.jsonl").write_text("".join(json.dumps({"id": 7, "text": t}) + "\n" for t in TEXTS))
    command = ("translate", "in.jsonl", "--column", "text", "--to", "de,fr", *chat.flags)
    command += ("--base-url", f"{chat.url}?token=secret-in-the-url", "--no-cache")
    assert perpend(*command, "-o", "alone.{lang}.jsonl").status == 0
    chat.requests.clear()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HEAD], **pipes) as head:
        address = head.stdout.readline().strip()
        monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-of-the-driver")
        outcome = finish(start(*command, "--ray", address, "-o", "shared.{lang}.jsonl"))
        jobs, session = head.communicate("", 120)[0].splitlines()[-2:]
    assert outcome.status == 0, outcome.err
    for lang in ("de", "fr"):
        assert Path(f"shared.{lang}.jsonl").read_bytes() == Path(f"alone.{lang}.jsonl").read_bytes()
    assert {r.headers["authorization"] for r in chat.requests} == {"Bearer sk-secret-of-the-node"}
    assert "'Entrypoint': 'perpend'" in jobs
    logs = [path.read_bytes() for path in Path(session, "logs").rglob("*") if path.is_file()]
    assert logs
    assert not any(b"secret-" in text for text in (*logs, jobs.encode(), outcome.err.encode()))


def test_an_address_without_a_cluster_is_refused_at_once(perpend):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        outcome = perpend(*LINES, "--model", "pseudo", "--ray", address)
    assert outcome.status == 2
    assert "No Ray cluster answers" in outcome.err
