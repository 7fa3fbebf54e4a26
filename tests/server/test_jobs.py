"""File jobs, and their review through the API."""

import io
import json
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openpyxl
import pikepdf
import pytest

from perpend import translate_file
from perpend.cli import main
from perpend.models.pseudo import pseudo_text
from perpend.server import jobs
from perpend.system.storage import home
from tests.formats.pdf.test_pdf import needs_a_font, pdf
from tests.server.support import CUES, command, events, finished, serving, upload
from tests.tooling.chat import answer, source_of
from tests.tooling.command import finish, start
from tests.tooling.server import Answer, error

LATE = "Die Fähre ist spät."


def locked_pdf():
    with pikepdf.new() as pdf:
        pdf.save(file := io.BytesIO(), encryption=pikepdf.Encryption(user="sesame", owner="sesame"))
    return file.getvalue()


def test_a_file_is_translated_corrected_and_downloaded(client):
    job = upload(client, name="Fähre.srt")
    assert finished(client, job)["counts"] == {"ok": 3}
    rows = client.get(f"{job}/segments").json()["rows"]
    assert rows[0]["text"] == pseudo_text("The ferry is late.")
    assert client.put(f"{job}/segments/0", json={"text": LATE}).json()["status"] == "approved"
    refused = client.put(f"{job}/segments/1", json={"text": "Wir warten."})
    assert (refused.status_code, "<i>" in refused.text) == (400, True)
    assert client.get(f"{job}/segments/3").status_code == 404
    reply = client.get(f"{job}/output")
    assert reply.text.startswith(f"1\n00:00:01,000 --> 00:00:03,000\n{LATE}\n")
    assert reply.headers["content-disposition"].endswith("F%C3%A4hre.de.srt")


def test_retry_pick_and_terms_work_on_a_job(client, model):
    finished(client, job := upload(client))
    model.script = lambda seen: LATE if "Be plain" in seen.prompt else answer(seen)
    assert client.post(f"{job}/segments/0/retry", json={"instruction": "Be plain"}).is_success
    assert LATE in client.get(f"{job}/output").text
    assert client.post(f"{job}/segments/0/pick", json={"candidate": 1}).json()["text"] != LATE
    reply = client.post(f"{job}/terms", json={"source": "harbour", "target": "Hafen"}).json()
    assert [row["at"] for row in reply["rows"]] == [1]
    assert "harbour = Hafen" in model.requests[-1].prompt


def test_a_correction_serves_later_requests_through_the_memory(model, tmp_path):
    with serving(model.settings | {"memory": str(tmp_path / "tm.tmx")}) as client:
        finished(client, job := upload(client))
        client.put(f"{job}/segments/0", json={"text": LATE})
        client.post(f"{job}/save")
        reply = client.post("/translate", json={"q": "The ferry is late.", "target": "de"})
    assert reply.json()["translatedText"] == LATE


@pytest.mark.parametrize("name", ["../../up.txt", "..\\up.txt", "u\r\np.txt"])
def test_a_files_name_is_never_a_path_or_a_header(client, name):
    job = upload(client, "Hello there.", name)
    assert finished(client, job)["name"] == "up.txt"
    assert not list(home().parent.rglob("up*.txt"))


@pytest.mark.parametrize(
    ("name", "text", "cause"), [("a.srt", "Hello", "a.srt: line 1"), ("a.exe", "Hi", "not known")]
)
def test_a_bad_file_is_refused_under_its_own_name_and_nothing_stays(client, name, text, cause):
    reply = client.post("/api/jobs", params={"name": name, "to": "de"}, content=text)
    assert (reply.status_code, cause in reply.text) == (400, True)
    assert str(home()) not in reply.text
    assert not list(home().glob("jobs/*"))


@pytest.mark.parametrize(
    ("name", "data", "step"),
    [
        ("a.doc", b"\xd0\xcf\x11\xe0", "as .docx"),
        ("a.heic", b"\0\0", "as .png"),
        ("a.docx", b"Hello", "Save it again"),
        ("a.pdf", b"%PDF-1.4 Hello", "Export it again"),
        ("a.xlf", b"<xliff", "try again"),
        ("a.pdf", locked_pdf, "Type the password"),
    ],
)
def test_a_refusal_names_a_step_that_needs_no_terminal(client, name, data, step):
    data = data() if callable(data) else data
    reply = client.post("/api/jobs", params={"name": name, "to": "de"}, content=data)
    assert step in reply.json()["hint"]
    assert not re.search("--|PERPEND|terminal|zip|trailer|token|operator", reply.text)


@needs_a_font
def test_a_locked_job_that_was_cut_off_waits_for_its_password(model):
    freed, usual = threading.Event(), model.script
    model.script = lambda seen: (freed.wait(60), usual(seen))[-1]
    files = {"file": pdf(encryption=pikepdf.Encryption(user="sesame", owner="b"))}
    with serving(model.settings) as client:
        query = {"name": "a.pdf", "to": "de", "source": "en"}
        reply = client.post("/api/jobs", params=query, files=files, data={"password": "sesame"})
        job = f"/api/jobs/{reply.json()['id']}"
    freed.set()
    with serving(model.settings) as client:
        assert "waits for the password" in finished(client, job)["error"]
        assert client.post(f"{job}/resume").status_code == 423
        assert client.post(f"{job}/unlock", json={"password": "oat"}).status_code == 423
        assert client.post(f"{job}/unlock", json={"password": "sesame"}).status_code == 204
        assert finished(client, job)["state"] == "done"
        with pikepdf.open(
            io.BytesIO(client.get(f"{job}/output").content), password="sesame"
        ) as new:
            assert new.is_encrypted


def test_a_glossary_that_names_no_language_serves_one(client, model):
    def start(to, terms):
        files = {"file": ("a.txt", "The ferry has Wi-Fi."), "glossary": ("terms.csv", terms)}
        query = {"name": "a.txt", "source": "en", "to": to, "glossary_to": "de"}
        model.requests.clear()
        job = client.post("/api/jobs", params=query, files=files).json()
        return finished(client, f"/api/jobs/{job['id']}"), model.requests[0].prompt

    assert "Barke" in start("de", "ferry,Barke\nWi-Fi,Wi-Fi\n")[1]
    job, prompt = start("fr", "ferry,Barke\nWi-Fi,Wi-Fi\n")
    assert ("Barke" in prompt, prompt.count("Wi-Fi")) == (False, 2)
    assert "names no language" in job["notices"][0]
    assert "bac" in start("fr", "en,fr\nferry,bac\n")[1]


def test_a_job_counts_its_flagged_lines_and_knows_its_twin(client, model):
    model.script = lambda seen: answer(seen).replace("12", "21")
    first, second = (upload(client, "It has 12 seats.", "a.txt") for _ in range(2))
    assert (finished(client, first)["flagged"], client.get(first).json()["notices"]) == (1, [])
    assert "sent before" in finished(client, second)["notices"][0]
    client.post(f"{first}/segments/0/approve")
    assert client.get(first).json()["flagged"] == 0


@pytest.mark.parametrize(
    ("name", "output"), [("just-do-it.txt", "just-do-it.de.txt"), ("app-it.json", "app-de.json")]
)
def test_a_word_at_the_end_of_a_name_is_no_language(client, name, output):
    finished(client, job := upload(client, '{"a": "Fallo e basta"}', name, source="it"))
    assert client.get(f"{job}/output").headers["content-disposition"].endswith(output)


def test_columns_with_one_heading_are_told_apart_in_a_workbook(client):
    book = openpyxl.Workbook()
    for row in (["text", None, "text"], ["The ferry is late.", None, "We wait here."]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    names = client.post("/api/jobs/columns?name=a.xlsx", content=file.getvalue()).json()
    assert names == ["text (column A)", "text (column C)"]
    finished(client, job := upload(client, file.getvalue(), "a.xlsx", columns=names[1]))
    (row,) = client.get(f"{job}/segments").json()["rows"]
    assert (row["source"], row["place"]) == ("We wait here.", "Sheet!C2")


def test_a_term_that_the_model_cannot_apply_says_so_and_can_be_undone(client, model):
    finished(client, job := upload(client))
    model.script = lambda seen: error(429, code="insufficient_quota")
    reply = client.post(f"{job}/terms", json={"source": "ferry", "target": "Barke"})
    assert "its lines were not redone" in reply.json()["error"]
    client.post(f"{job}/undo")
    assert client.get(f"{job}/terms").json()["terms"] == []


def test_a_term_added_in_a_project_without_a_glossary_serves_later_runs(
    model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "perpend.toml").write_text('source = "en"\nto = ["de", "fr"]\nfiles = ["a.txt"]\n')
    (source := tmp_path / "a.txt").write_text("The ferry is late.\n")
    translate_file(source, output := tmp_path / "a.de.txt", "de", source="en", **model.settings)
    with serving(model.settings, output) as client:
        client.post("/api/review/terms", json={"source": "harbour", "target": "Kai"})
    source.write_text("The ferry is late.\n\nWe wait at the harbour.\n")
    main(["translate", *model.flags])
    given = [seen.prompt for seen in model.requests if "harbour = Kai" in seen.prompt]
    assert given
    assert not any("French" in each for each in given)


def test_a_killed_server_resumes_its_job_and_asks_only_for_the_rest(model):
    lines = [f"Ferry {number} is late." for number in range(6)]
    stuck = threading.Event()

    def hanging(seen):
        if seen.number < 3:
            return answer(seen)
        stuck.set()
        return Answer(delay=600)

    model.script = hanging
    flags = (*model.flags, "--strategy", "direct", "--pack", 1, "--concurrency", 1)
    with command("serve", "--port", 0, *flags) as process, httpx.Client() as client:
        client.base_url = process.url
        client.timeout = 60
        job = upload(client, "\n\n".join(lines), "a.txt")
        assert stuck.wait(60)
        assert client.get(f"{job}/output").status_code == 409
    model.script = answer
    with serving(model.settings) as client:
        assert finished(client, job)["done"] == 6
        assert client.get(f"{job}/output").text == pseudo_text("\n\n".join(lines))
    assert sorted(model.asked()) == sorted([*lines, lines[3]])


def test_a_stopped_job_can_go_on(client, model):
    model.script = lambda seen: error(429, code="insufficient_quota")
    job = upload(client)
    assert finished(client, job)["state"] == "stopped"
    model.script = answer
    client.post(f"{job}/resume")
    assert finished(client, job)["state"] == "done"


def test_deleting_stops_a_job_and_leaves_nothing(client, model):
    finished(client, done := upload(client))
    model.script = lambda seen: Answer(answer(seen), delay=1)
    stream = events(client, running := upload(client, to="fr"))
    assert next(stream)["state"] != "done"
    for job in (running, done):
        assert client.delete(job).status_code == 204
        assert client.get(job).status_code == 404
    assert all(event["state"] != "done" for event in stream)
    assert not [*home().glob("jobs/*"), *home().glob("outputs/*")]


def test_jobs_do_not_pile_up(client, model, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS", 2)
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 1)
    for name in ("a.srt", "b.srt"):
        finished(client, upload(client, name=name))
    model.script = lambda seen: Answer(answer(seen), delay=1)
    upload(client, name="c.srt", to="fr")
    assert [job["name"] for job in client.get("/api/jobs").json()] == ["c.srt", "b.srt"]
    reply = client.post("/api/jobs", params={"name": "d.srt", "to": "de"}, content=CUES)
    assert reply.status_code == 429


def test_a_corrected_job_is_never_deleted_to_make_room(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS", 1)
    with serving() as client:
        finished(client, corrected := upload(client, name="a.srt"))
        client.put(f"{corrected}/segments/0", json={"text": LATE})
        for name in ("b.srt", "c.srt"):
            finished(client, upload(client, name=name))
        assert [job["name"] for job in client.get("/api/jobs").json()] == ["c.srt", "a.srt"]
    monkeypatch.setattr(jobs, "KEPT_DAYS", 0)
    with serving() as client:
        assert [job["name"] for job in client.get("/api/jobs").json()] == ["a.srt"]
        assert LATE in client.get(f"{corrected}/output").text


def test_stored_jobs_open_expire_or_are_left_to_a_later_release():
    stored = {"version": 1, "name": "a.txt", "model": None, "state": "running", "created": 1}
    stored["options"] = {"format": "text", "to": "de", "source": "en"}
    changes = {"live": {}, "old": {"state": "done"}, "later": {"version": 2}}
    for id, change in changes.items():
        (folder := home() / "jobs" / id).mkdir(parents=True)
        (folder / "job.json").write_text(json.dumps(stored | {"id": id, "changed": 1} | change))
        (folder / "source").write_text("Tea")
    with serving() as client:
        finished(client, "/api/jobs/live")
        assert client.get("/api/jobs/live/output").text == "Ţéá"
    assert {path.name for path in home().glob("jobs/*")} == {"live", "later"}


def test_shutdown_lets_a_request_finish(model):
    arrived = threading.Event()
    model.script = lambda seen: (arrived.set(), Answer(answer(seen), delay=1))[-1]
    with command("serve", "--port", 0, *model.flags) as process, ThreadPoolExecutor() as pool:
        asked = {"q": "Tea", "target": "de"}
        reply = pool.submit(httpx.post, f"{process.url}/translate", json=asked, timeout=60)
        assert arrived.wait(60)
        process.send_signal(signal.SIGTERM)
        assert reply.result().json()["translatedText"] == "Ţéá"
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_the_review_command_goes_on_with_the_runs_model_and_saves(model, tmp_path):
    (source := tmp_path / "cues.srt").write_text(CUES)
    translate_file(source, output := tmp_path / "cues.de.srt", "de", **model.settings)
    model.script = lambda seen: LATE if "late" in source_of(seen) else answer(seen)
    with command("review", source, "--strategy", "direct") as process:
        review = f"{process.url}/api/review"
        assert httpx.get(f"{process.url}/api/jobs", timeout=60).status_code == 404
        httpx.post(f"{review}/segments/0/retry", json={"instruction": "Be plain."}, timeout=60)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert LATE in output.read_text()


def test_a_port_in_use_is_reported(client):
    outcome = finish(start("serve", "--model", "pseudo", "--port", client.base_url.port))
    assert (outcome.status, "Choose another --port" in outcome.err) == (2, True)
