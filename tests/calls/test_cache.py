import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from perpend.calls.cache import Cache
from perpend.errors import SetupError

WRITER = """
import sys, pathlib
from perpend.calls.cache import Cache
cache = Cache(pathlib.Path(sys.argv[1]))
for n in range(int(sys.argv[3])):
    cache.put(f"{sys.argv[2]}{n}", n)
    print(n, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "cache.sqlite"


def writer(path, prefix, count):
    command = [sys.executable, "-c", WRITER, path, prefix, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def test_values_outlive_the_object_until_cleared(path):
    value = {"text": "Grüße \ud800", "usage": [1, 2.5, None]}
    with closing(Cache(path)) as cache:
        cache.put("a", "old")
        cache.put("a", value)
    with closing(Cache(path)) as cache:
        assert (cache.get("a"), cache.get("b"), cache.count) == (value, None, 1)
        assert cache.size > 0
        cache.clear()
        assert cache.count == 0


def test_a_format_1_file_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript("""PRAGMA user_version = 1;
            CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT);
            INSERT INTO entries VALUES ('a', '[1]'), ('b', '[1');""")
    with closing(Cache(tmp_path / "old")) as cache:
        assert (cache.get("a"), cache.get("b")) == ([1], None)


def test_a_killed_process_loses_nothing_it_stored(path):
    with writer(path, "k", 10**9) as process:
        for _ in range(300):
            process.stdout.readline()
        process.kill()
    with closing(Cache(path, pytest.fail)) as cache:
        assert [cache.get(f"k{n}") for n in range(300)] == list(range(300))


def test_processes_and_threads_share_it(path):
    with writer(path, "a", 300) as one, writer(path, "b", 300) as two:
        cache = Cache(path)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: cache.put(f"c{n}", n), range(300)))
        assert (one.wait(), two.wait(), cache.count) == (0, 0, 900)
    cache.close()


@pytest.mark.parametrize(
    ("damage", "least"),
    [
        (lambda data: data[:81920] + b"\xff" * 8192 + data[90112:], 900),
        (lambda data: data[: len(data) // 2], 300),
        (lambda data: b"not a database" * 100, 0),
    ],
    ids=["bad pages", "cut short", "overwritten"],
)
def test_a_damaged_file_is_set_aside_and_what_is_readable_is_kept(path, damage, least):
    with closing(Cache(path)) as cache:
        for n in range(1000):
            cache.put(str(n), "x" * 200)
    path.write_bytes(damage(path.read_bytes()))
    notices = []
    with closing(Cache(path, notices.append)) as cache:
        assert sum(cache.get(str(n)) == "x" * 200 for n in range(1000)) >= least
        cache.put("new", 1)
        assert cache.get("new") == 1
    assert len(notices) == 1
    assert list(path.parent.glob("*.damaged-*"))


def test_a_newer_format_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / "new").read_bytes()
    with pytest.raises(SetupError, match="newer perpend"):
        Cache(tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == before


def test_a_full_disk_is_a_clear_error(path):
    with closing(Cache(path)) as cache:
        cache.put("a", 1)
        cache._run("PRAGMA max_page_count = 4")
        with pytest.raises(SetupError, match=r"full.*--no-cache"):
            cache.put("b", "x" * 100_000)
        assert cache.get("a") == 1
