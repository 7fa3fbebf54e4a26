import csv

import pytest

from perpend.errors import InputError
from perpend.languages import language
from perpend.terms.glossary import Glossary, add_term, remove_term
from perpend.types import Term

EN, DE = language("en"), language("de")
CLEAN = [("tide table", "Gezeitentafel"), ("buoy", "Boje")]
TBX_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="urn:min"><text><body>
<conceptEntry><descrip type="definition">A  float.</descrip>
 <langSec xml:lang="en-US"><termSec><term>buoy</term></termSec>
  <termSec><term>bobber</term><min:usageStatus>deprecated</min:usageStatus></termSec></langSec>
 <langSec xml:lang="DE">
  <termSec><term>Bake</term><termNote type="administrativeStatus">superseded</termNote></termSec>
  <termSec><term>Tonne</term></termSec>
  <termSec><term>Boje</term><termNote type="administrativeStatus">preferredTerm</termNote></termSec>
 </langSec></conceptEntry>
<conceptEntry><descrip type="translatable">false</descrip>
 <langSec xml:lang="en-US"><termSec><term>Ash</term></termSec></langSec></conceptEntry>
<conceptEntry><langSec xml:lang="en-US"><termSec><term>oar</term></termSec></langSec></conceptEntry>
</body></text></tbx>"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="terms.csv", target=DE):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [(term.source, term.target) for term in Glossary.load(path, EN, target).terms]

    return load


@pytest.mark.parametrize(
    "content",
    [
        "tide table,Gezeitentafel\nbuoy,Boje",
        "en,de\ntide table,Gezeitentafel\nbuoy,Boje\n",
        " Source ; TARGET \r\n tide  table ; Gezeitentafel\r\n;\r\nbuoy;Boje\r\n".encode("utf-16"),
        "\ufeffHarbour terms,,\n\nID,German,English\n1,Gezeitentafel,tide table\n2,Boje,buoy\n",
        "Exported,today\nTerm [en-US],Term [de_DE]\ntide table,Gezeitentafel\nbuoy,Boje\n",
        "English_United_States\tGerman (Germany)\ntide table\tGezeitentafel\nbuoy\tBoje\n",
        "term,fr,de\ntide table,annuaire,Gezeitentafel\nbuoy,bouée,Boje\noar,rame,\n",
        "en,de-AT,de\ntide table,x,Gezeitentafel\nbuoy,x,Boje\n",
        "Harbour terms,\n,\ntide table,Gezeitentafel\nbuoy,Boje\n",
        "# Exported today\ntide table,Gezeitentafel\nbuoy,Boje\n",
        ",1,tide table,Gezeitentafel\n,2,buoy,Boje\n",
        "en,de,status\ntide table,Gezeitentafel,\nbuoy,Boje,ok\nbuoy,Bake,Deprecated\n",
        "en,de\ntide table,Gezeitentafel\nbuoy,Bake\nbuoy,Boje\n",
        "source,target,tgt_lng\ntide table,Gezeitentafel,\nbuoy,Boje,de\nbuoy,bouée,fr\n",
        "tide table,Gezeitentafel,EN,DE\nbuoy,Boje,EN,DE\nbuoy,bouée,EN,FR\n",
    ],
)
def test_tables_as_people_save_them(load, content):
    assert load(content) == CLEAN


@pytest.mark.parametrize(
    "row",
    ["cat,Katze", "no,nein", "German,Deutsch", "source,Quelle", "note,Notiz", "status,Status"],
)
def test_a_first_term_is_not_taken_for_a_header(load, row):
    assert load(f"{row}\nbuoy,Boje\n") == [tuple(row.split(",")), ("buoy", "Boje")]


@pytest.mark.parametrize(
    "content",
    [
        "Ash\n",
        "en\nAsh\n",
        "source,target\nAsh,\n",
        "en,de\nAsh,Ash\n",
        "en,de\nAsh,Do not translate\n",
        "en,de,Do-Not-Translate\nAsh,,x\n",
        "en,de,translatable\nAsh,Asche,FALSE\n",
        "en,de,note\nAsh,,DNT\n",
    ],
)
def test_do_not_translate(load, content):
    assert load(content) == [("Ash", "Ash")]


@pytest.mark.parametrize(
    ("content", "name", "target", "listed"),
    [
        ("en,fr\nbuoy,bouée\n", "a.csv", "de", "en, fr"),
        ("eng,fra\nbuoy,bouée\n", "a.csv", "de", "en, fr"),
        ("source,fr\nbuoy,bouée\n", "a.csv", "de", "fr"),
        ("Source (fr),Target (it)\nbouée,boa\n", "a.csv", "de", "fr, it"),
        ("en,zh-CN\nbuoy,浮标\n", "a.csv", "zh-TW", "en, zh-CN"),
        (TBX_2019.replace("false", "true"), "a.tbx", "fr", "de, en-US"),
    ],
)
def test_another_pair_is_an_error_that_names_the_languages(load, content, name, target, listed):
    with pytest.raises(InputError, match=f"{name}: .*languages are {listed}"):
        load(content, name, language(target))


@pytest.mark.parametrize("name", ["a.xlsx", "a.tbx"])
def test_other_files_are_named_and_refused(load, name):
    with pytest.raises(InputError, match=name):
        load("<html/>", name)


def test_tbx_takes_preferred_terms_and_skips_deprecated_ones(load):
    assert load(TBX_2019, "a.TBX") == [("buoy", "Boje"), ("Ash", "Ash")]


@pytest.mark.parametrize(
    ("name", "source", "target", "term", "translation"),
    [
        ("maryland", "fr", "it", "écrivain", "scriba"),
        ("oracle", "en", "pt-BR", "PRE", "PRE"),
        ("test02_win1254", "en", "tr", "term with: éá and İı", "tr term with: éá and İı"),
    ],
)
def test_real_termbases(data, name, source, target, term, translation):
    path = data / f"files/tbx/okapi-{name}.tbx"
    glossary = Glossary.load(path, language(source), language(target))
    assert [found.target for found in glossary.find(f"({term})")] == [translation]


@pytest.mark.parametrize(
    ("code", "terms", "text", "expected"),
    [
        ("en", "Ash", "Ash washed the ashtray.", "Ash"),
        ("en", "Ash", "She washed the ash off the Ashford ashtray.", ""),
        ("en", "Ash", "<g1>ASH</g1>’s cup", "Ash"),
        ("en", "ash|Ash", "Ash", "Ash"),
        ("en", "tide|tide table|table", "A table of Tide-Tables", "table|tide table"),
        ("en", "red sea|sea level rise", "red sea level rise", "sea level rise"),
        ("en", "ferry|box|log|save", "ferries, boxes, logged, saving", "ferry|box|log|save"),
        ("en", "car|IT|x", "it cares, cared, is caring for <x1/>", ""),
        ("en", "C|C++|.NET", "C++ on .NET", "C++|.NET"),
        ("en", "café", "Cafe\u0301s", "café"),
        ("de", "Boje|rotes Boot", "Die Bojen", "Boje"),
        ("ru", "книга", "в книгах", "книга"),
        ("zh", "潮汐|潮汐表|API", "请看潮汐表和API文档", "潮汐表|API"),
        ("ja", "サーバー", "サーバーを再起動", "サーバー"),
        ("ko", "서버", "서버에서 실행", "서버"),
        ("hi", "कम", "कमी", ""),
    ],
)
def test_finding_terms(code, terms, text, expected):
    glossary = Glossary([Term(term, "?") for term in terms.split("|")], language(code))
    assert "|".join(term.source for term in glossary.find(text)) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_saved_terms_come_back_and_are_never_formulas(tmp_path, name):
    terms = [Term("=SUM(A1)", "@cmd", "+1"), Term('a, "b"; c', "-x"), Term("'s", "'=ü")]
    for term in terms:
        add_term(tmp_path / name, term, EN, DE)
    assert list(Glossary.load(tmp_path / name, EN, DE).terms) == terms
    with (tmp_path / name).open(encoding="utf-8-sig") as file:
        rows = csv.reader(file, delimiter="," if name == "a.csv" else "\t")
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_adding_a_term_keeps_the_file_as_it_is(tmp_path):
    before = "Terms;;\r\nde;fr;en\r\nBake;bouée;buoy"
    (path := tmp_path / "a.csv").write_bytes(before.encode("utf-16"))
    add_term(path, Term("mast", "Mast"), EN, DE)
    add_term(path, Term("buoy", "Boje"), EN, DE)
    after = f"{before.replace('Bake', 'Boje')}\r\nMast;;mast\r\n"
    assert path.read_bytes() == after.encode("utf-16")
    remove_term(path, "buoy", EN, DE)
    assert path.read_bytes() == after.replace("Boje", "").encode("utf-16")
    assert Glossary.load(path, EN, DE).terms == (Term("mast", "Mast"),)


def test_changing_a_term_leaves_a_row_that_forbids_a_translation(tmp_path):
    before = "en,de,forbidden\nbuoy,Bake,yes\n"
    (path := tmp_path / "a.csv").write_text(f"{before}buoy,Tonne,\nmast,Mast,\n")
    add_term(path, Term("buoy", "=Boje"), EN, DE)
    remove_term(path, "mast", EN, DE)
    assert path.read_text() == f"{before}buoy,'=Boje,\n"


def test_adding_creates_a_table_but_never_a_termbase(tmp_path):
    add_term(tmp_path / "a.tsv", Term("buoy", "Boje"), EN, DE)
    assert (tmp_path / "a.tsv").read_text() == "en\tde\tnote\nbuoy\tBoje\t\n"
    with pytest.raises(InputError, match="only in CSV or TSV"):
        add_term(tmp_path / "a.tbx", Term("buoy", "Boje"), EN, DE)


def test_a_list_of_terms_to_keep_needs_no_target_column(tmp_path):
    (tmp_path / "t.csv").write_text("Names\n\nterm;do not translate\nSkua;yes\ntide;no\n")
    glossary = Glossary.load(tmp_path / "t.csv", language("en"), language("de"))
    assert glossary.terms == (Term("Skua", "Skua"),)


def test_a_first_term_to_keep_is_not_taken_for_a_title(load):
    assert load("Ash,\nbuoy,Boje\n") == [("Ash", "Ash"), ("buoy", "Boje")]
