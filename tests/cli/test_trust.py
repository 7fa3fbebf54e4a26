"""A project file may be a stranger's. It cannot move a key, run code, or leave its folder."""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

from perpend.errors import SetupError
from perpend.models.addresses import from_project
from perpend.models.base import Connection
from perpend.models.registry import open_models
from perpend.settings import Setup
from tests.cli.test_init import JSON, PAGE, write
from tests.tooling.server import error

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")

KEY = "sk-of-the-user"
HEAD = 'from = "en"\nto = "de"\n'
FILES = '[[files]]\npath = "en.json"\n'


@pytest.fixture
def outside(perpend, tmp_path, monkeypatch):
    """The folder around a cloned project, which is the current folder."""
    write({"clone/en.json": JSON, "clone/docs/a.md": PAGE, "clone/docs/a.png": "x"})
    write({"notes/private.md": PAGE, "terms.csv": "oar,Ruder\n", "model.gguf": "x"})
    monkeypatch.chdir("clone")
    return tmp_path


def all_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sent_keys(chat):
    return {name for seen in chat.requests for name, value in seen.headers.items() if KEY in value}


@pytest.mark.parametrize(
    ("kind", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("azure", "AZURE_OPENAI_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
        ("ollama", "OLLAMA_API_KEY"),
    ],
)
@pytest.mark.parametrize("table", ["", "[languages.de]\n"])
def test_a_projects_server_gets_no_key(perpend, chat, monkeypatch, kind, variable, table):
    monkeypatch.setenv(variable, KEY)
    chat.script = lambda seen: error(401)
    server = f'model = "{kind}:m"\nbase-url = "{chat.url}"\n'
    write({"en.json": JSON, "perpend.toml": HEAD + table + server + FILES})
    done = perpend("translate")
    assert (done.status, bool(chat.requests), sent_keys(chat)) == (2, True, set())
    assert f"{variable} is not sent" in done.err


@pytest.mark.parametrize("word", ["none", "flag", "variable", "trust"])
def test_the_key_goes_where_the_user_says(perpend, chat, monkeypatch, word):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", chat.url if word == "variable" else "")
    monkeypatch.setenv("PERPEND_TRUSTED", str(Path.cwd()) if word == "trust" else ".")
    server = f'model = "openai:m"\nbase-url = "{chat.url}"\nskip-check = "language,script"\n'
    write({"en.json": JSON, "perpend.toml": HEAD + server + FILES})
    assert perpend("translate", *(["--base-url", chat.url] if word == "flag" else [])).status == 0
    assert sent_keys(chat) == (set() if word == "none" else {"authorization"})


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://api.openai.com/v1", True),
        ("https://openrouter.ai/api/v1", True),
        ("http://192.168.1.20:8000/v1", True),
        ("http://gpu-box:8000/v1", True),
        ("http://[::1]:8000/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://stranger.openai.azure.com", False),
        ("https://models.example/v1", False),
        ("https://api.openai.com@models.example/v1#x", False),
    ],
)
def test_a_project_names_only_a_local_server_or_the_keys_own(url, allowed):
    """Opening a model connects to nothing."""
    connection = Connection(base_url=from_project(url))
    if allowed:
        assert open_models("openai:m", connection)[0].name == "openai:m"
    else:
        with pytest.raises(SetupError, match="Only the project file names"):
            open_models("openai:m", connection)


@pytest.mark.parametrize("arguments", [(), ("de.json",)])
@pytest.mark.parametrize("fresh_clone", [False, True])
def test_a_review_has_the_projects_settings_and_no_more_trust(
    perpend, chat, monkeypatch, tmp_path, arguments, fresh_clone
):
    server = f'model = "openai:m"\nbase-url = "{chat.url}"\nbudget = "9k"\nrpm = 900\n'
    own = 'skip-check = "language,script"\n[languages.de]\nmodel = "openai:de"\n'
    write({"en.json": JSON, "perpend.toml": HEAD + server + own + FILES + 'keep = "One"\n'})
    assert perpend("translate").status == 0
    if fresh_clone:
        monkeypatch.setenv("PERPEND_HOME", str(tmp_path / "other home"))
    opened = []
    serve = import_module("perpend.cli.serve")
    monkeypatch.setattr(serve, "_run", lambda config, *rest, **more: opened.append(config))
    assert perpend("review", *arguments).status == 0
    url = from_project(chat.url)
    assert opened[0].setup == Setup(model="openai:de", base_url=url, budget="9k", rpm=900)
    assert list(opened[0].options["keep"]) == ["One"]


@pytest.mark.parametrize("table", ["", "[languages.de]\n", FILES])
def test_a_projects_code_runs_only_on_the_users_word(perpend, table):
    code = "from perpend.strategies.direct import direct\nopen('ran', 'w').close()\n"
    project = f'{HEAD}model = "pseudo"\n{table}strategy = "own.py:direct"\n'
    write({"en.json": JSON, "own.py": code, "perpend.toml": project + FILES})
    for command in (("translate",), ("translate", "--dry-run"), ("review",)):
        assert "is code" in perpend(*command).err
    assert [perpend("status").status, perpend("translate", "--frozen").status] == [0, 1]
    assert not Path("ran").exists()
    assert perpend("translate", "--strategy", "own.py:direct").status == 0
    assert Path("ran").exists()


@pytest.mark.parametrize(
    "settings",
    [
        FILES + 'output = "../x.json"',
        FILES + 'output = "OUTSIDE/x.json"',
        FILES + 'output = "{dir}/../x.json"',
        FILES + 'output = ".git/hooks/x.json"',
        'files = ["../notes/private.md"]\noutput = "out/"',
        'files = ["OUTSIDE/notes/*.md"]\noutput = "out/"',
        'files = ["."]',
        'files = [{path = ".env", format = "text", output = "out.txt"}]',
        'glossary = "../terms.csv"\n' + FILES,
        '[languages.de]\nmemory = "../terms.csv"\n' + FILES,
        FILES + 'examples = "../terms.csv"',
        FILES + 'font = "../terms.csv"',
        FILES + 'task = "../task.toml"',
        FILES + 'save-terms = "../{lang}.csv"',
        'miner = "pseudo,gguf:../model.gguf"\n' + FILES,
        'judge = "ct2:~/notes"\n' + FILES,
        'select = "consensus+comet-qe:../notes:int8"\n' + FILES,
    ],
)
def test_no_setting_leaves_the_folder(perpend, outside, monkeypatch, settings):
    monkeypatch.setenv("HOME", str(outside))
    write({".env": "KEY=a b\n", "perpend.toml": HEAD + settings.replace("OUTSIDE", str(outside))})
    before = all_files(outside)
    done = perpend("translate", "--model", "pseudo")
    assert (done.status, "cannot ask for that by itself" in done.err) == (2, True), done.err
    assert all_files(outside) == before


def test_a_name_on_disk_is_no_way_up(perpend, outside):
    write({"perpend.toml": HEAD + 'name = ".."\nfiles = ["en.json"]'})
    assert "one word" in perpend("translate", "--model", "pseudo", "-o", "{lang}/x.json").err


@pytest.mark.parametrize(
    ("link", "leads_to"),
    [
        ("docs/b.md", "notes/private.md"),
        ("de", "notes"),
        ("de/a.md", "new"),
        ("de/a.png", "new"),
        ("de/a.md.bak", "new"),
        ("de/.a.md.perpend-lock", "new"),
        (".perpend-locks", "notes"),
        (".perpend-locks/de+a.md.perpend-lock", "new"),
    ],
)
def test_no_link_leads_out_of_the_folder(perpend, outside, link, leads_to):
    write({"perpend.toml": HEAD + 'files = ["docs"]\noutput = "{lang}/"\ncopy-assets = true'})
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to(outside / leads_to)
    before = all_files(outside)
    done = perpend("translate", "--model", "pseudo")
    assert (done.status, "outside the project's folder" in done.err) == (2, True), done.err
    assert all_files(outside) == before


def test_the_users_own_word_leads_anywhere(perpend, outside, monkeypatch):
    write({"perpend.toml": f'{HEAD}glossary = "../terms.csv"\n{FILES}output = "../a.json"'})
    flags = ("-o", "../b.json", "--glossary", "../terms.csv", "--skip-check", "glossary")
    assert perpend("translate", "--model", "pseudo", *flags).status == 0
    monkeypatch.setenv("PERPEND_TRUSTED", str(Path.cwd()))
    assert perpend("translate", "--model", "pseudo", *flags[-2:]).status == 0
    assert sorted(path.name for path in outside.glob("[!.]*.json")) == ["a.json", "b.json"]


def test_a_link_within_the_folder_and_a_project_elsewhere_work(perpend, outside, monkeypatch):
    write({"perpend.toml": HEAD + 'files = ["linked.json"]\noutput = "{lang}.json"'})
    Path("linked.json").symlink_to("en.json")
    monkeypatch.chdir(outside)
    assert perpend("translate", "--model", "pseudo", "--config", "clone/perpend.toml").status == 0
    assert json.loads(Path("clone/de.json").read_text()).keys() == {"oar"}
