import ntpath
import os

import pytest

from perpend.errors import InputError
from perpend.system.storage import decode, relative_path


@pytest.mark.parametrize("text", ["café\0 au lait\n", "id,text\n1,Fähre\0\n"])
def test_short_utf_8_with_a_stray_nul_is_not_taken_for_utf_16(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_settles_the_encoding(encoding):
    data = "\ufeffBMW, Fähre\0".encode(encoding)
    file = decode(data)
    assert (file.text, file.encode(file.text)) == ("BMW, Fähre\0", data)


def test_utf_16_without_its_mark_is_refused_with_a_way_out():
    with pytest.raises(InputError, match="byte order mark"):
        decode("The ferry is late.".encode("utf-16-le"))


@pytest.mark.parametrize("text", ["BMW builds cars.", "MZ baut Motorräder.", "ID3 tags"])
def test_text_may_start_like_a_binary_file(text):
    assert decode(text.encode()).text == text


def test_a_path_on_another_drive_stays_whole(monkeypatch, tmp_path):
    assert relative_path(tmp_path / "a/b.md", tmp_path / "c") == "../a/b.md"
    monkeypatch.setattr(os.path, "relpath", lambda *paths: ntpath.relpath("C:/a", "D:/b"))
    assert relative_path(tmp_path / "b.md") == (tmp_path / "b.md").as_posix()
