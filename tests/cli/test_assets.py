from pathlib import Path

from perpend.cli.assets import linked_assets


def test_a_page_takes_along_the_files_that_it_links_to(tmp_path, monkeypatch):
    for name in ("img/a b.png", "c.svg", "other.md", ".env", "../up.png", "../../far.png"):
        (path := tmp_path / "work/docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    monkeypatch.chdir(tmp_path / "work")
    Path("docs/link.png").symlink_to("c.svg")
    Path("docs/a.md").write_text(
        '![A](img/a%20b.png "T") <img src="c.svg?v=2"> [B](other.md) [C](.env) ![D](link.png)\n'
        "![E](../up.png) ![F](../../far.png) ![G](https://a.example/g.png) ![H](gone.png)\n"
    )
    found = linked_assets(Path("docs/a.md"), Path("out/de/a.md"))
    assert [copy.relative_to(Path.cwd()).as_posix() for _, copy in found] == [
        "out/de/img/a b.png",
        "out/de/c.svg",
        "out/up.png",
    ]


def test_one_page_is_translated_with_its_image(perpend):
    Path("map.png").write_text("x")
    Path("a.md").write_text("![A map](map.png)\n")
    perpend("translate", "a.md", "--to", "de", "-o", "de/", "--copy-assets", "--model", "pseudo")
    assert Path("de/map.png").read_text() == "x"
