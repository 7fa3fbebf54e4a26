import pytest
from hypothesis import given
from hypothesis import strategies as st

from perpend.errors import InputError
from perpend.formats.core.delimited import guard_formula, unguard_formula
from tests.formats.catalogs.support import read, sources, write

TWO = "id,Title,Body\n1,Sail,Hoist it\n"


@pytest.mark.parametrize(
    "text",
    [
        'n,text\n"1,5","Row, rest"\n2,Moor\n',
        "n;text\r\n1,5;Row, rest\r\n2;Moor",
        "sep=|\nn|text\n1|Row, rest\n2|Moor\n",
        "Harbour signs, spring\n\nn;text\n1;Row, rest\n;\n2;Moor\n\n",
        'Signs,,\n,,\nn,text,\n1,"Row, rest",\n2,Moor,\n',
        'Signs,spring\nn,text,price\n1,"Row, rest",2\n2,Moor,3\n',
        'Exported,2024-05-01\n\nn,text\n1,"Row, rest"\n2,Moor\n',
        'Details,,Values\nn,text,price\n1,"Row, rest",2\n2,Moor,3\n',
        'n,text,\n\n1,"Row, rest",5\n2,Moor,\n',
        "text\nRow, rest\nMoor\n",
        ',text\n0,"Row, rest"\n1,Moor\n',
        'text\r"Row, rest"\rMoor\r',
        "n\ttext\n1\tRow, rest\n2\tMoor\n",
    ],
)
@pytest.mark.parametrize("columns", [(), ("TEXT",)])
def test_tables_read_as_spreadsheets_save_them(text, columns):
    assert list(sources(read("csv", text, columns=columns)).values()) == ["Row, rest", "Moor"]


def test_columns_go_by_name_or_number():
    assert list(sources(read("csv", TWO, columns=("3", "title")))) == ["2:Title", "2:Body"]
    nested = read("jsonl", '{"a": "Sail", "b": {"c": "Mast"}}', columns=("B.c",))
    assert sources(nested) == {"1:b.c": "Mast"}


@pytest.mark.parametrize("columns", [(), ("text",), ("4",)])
def test_an_unclear_choice_lists_the_columns(columns):
    with pytest.raises(InputError, match=r"--column.*id, Title, Body"):
        read("csv", TWO, columns=columns)


def test_a_stray_word_among_numbers_leaves_the_choice_clear():
    assert list(sources(read("csv", "text,price\nSail,2\nMast,n/a\n"))) == ["2:text", "3:text"]


def test_bilingual_adds_a_column_beside_the_source():
    table = read("csv", TWO, "de", columns=("title",), bilingual=True)
    assert write(table, {"2:Title": "Segel"}) == "id,Title,Title_de,Body\n1,Sail,Segel,Hoist it\n"
    lines = read("jsonl", '{"a": "Sail", "n": 1}\n', bilingual=True)
    assert write(lines, {"1:a": "Go"}) == '{"a": "Sail", "a_new": "Go", "n": 1}\n'


@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", " =A1"])
def test_model_text_never_becomes_a_formula(text):
    assert write(read("csv", "text\nSail\n"), {"2:text": text}) == f"text\n'{text}\n"


def test_a_formula_in_the_source_is_left_alone():
    assert sources(read("csv", "text\n=SUM(A1)\nSail\n#N/A\n")) == {"3:text": "Sail"}


@given(st.text("'=+ a\t"))
def test_the_formula_guard_can_be_undone(text):
    assert unguard_formula(guard_formula(text)) == text


def test_a_header_is_not_taken_for_a_title():
    table = read("csv", "key,text\n\nhello,Sail\nbye,Moor\n", columns=("2",))
    assert list(sources(table).values()) == ["Sail", "Moor"]


def test_json_lines_may_hold_what_python_writes_for_a_missing_number():
    assert sources(read("jsonl", '{"a": "Sail", "b": NaN, "c": -Infinity}')) == {"1:a": "Sail"}
