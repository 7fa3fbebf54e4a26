"""Workbooks: formulas keep their results, and tables, filters and charts follow their cells."""

import io
import random
import re

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Alignment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from perpend.formats.base import LeftOut
from perpend.masks import Masked
from tests.formats.documents.support import (
    converted,
    needs_libreoffice,
    read,
    saved,
    sources,
    translate,
    unzipped,
    zipped,
)

ROWS = [
    ["Drink", "Sold", "State", "Wanted"],
    ["Green tea", 150, "Open", "Coffee"],
    ["Black tea", 260, "Shut", "Prices"],
    ["Coffee", 90, "Closed", "*tea"],
    ["Cocoa", 7, "OPEN", "shut"],
]
DRINKS = {"Green tea", "Black tea", "Coffee", "Cocoa"}
STATES = {"Open", "Shut", "Closed", "OPEN"}
FORMULAS = {
    "SUM(B:B)+COUNTA(A:A)": set(),
    'SUMIF(A:A,"*tea",B:B)': {"Drink", *DRINKS},
    "SUMIF(A2:A5,D4,B2:B5)": {"*tea", *DRINKS},
    'SUMIF(A2:A5,"*"&D2,B2:B5)': DRINKS,
    'COUNTIF(C:C,"<>Open")': {"Open", "OPEN"},
    'COUNTIF(A2:A5,">Cocoa")': DRINKS,
    'SUMIFS(B:B,B:B,">="&B4,A:A,"*")': set(),
    'SUMPRODUCT(--ISNUMBER(SEARCH("tea",A2:A5)))': DRINKS,
    'IF(LEFT(A2,5)="Green",1,0)': {"Green tea"},
    "LEN(G1)": {"Green tea"},
    'IF(LEN(TRIM(A2))=0,1,2)+IF(A3="",1,2)': set(),
    'INDIRECT(D3&"!B1")': {"Prices"},
    'LEN(INDIRECT("A"&B5-5))': None,
    "LEN(OFFSET(A1,B5-5,0))": {"Drink", *DRINKS},
    "VLOOKUP(D2,A:B,2,FALSE)": set(),
    "VLOOKUP(D2,Prices!A:B,2,0)": set(),
    "LEN(VLOOKUP(D2,A2:C5,3,0))": STATES,
    "INDEX(B2:B5,MATCH(D5,C2:C5,0))": set(),
    "COUNTIF(C2:C5,C2)*10+COUNTIF(C2:C5,C3)": set(),
    'COUNTIF(States,"closed")': {"Closed"},
    'SUMIF(Sales[State],"Shut",Sales[Sold])': {"Shut"},
    'SUM(INDIRECT("Sales[Sold]"))': {"Drink", "Sold", "State", "Wanted"},
    "SUM(Sales[[#Data],[Sold]:[State]])": set(),
    "IF(EXACT(C2,C5),1,2)": {"Open", "OPEN"},
}
"""Each with the texts that must stay for it, or None if all must."""


def sales(*formulas):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active.add_table(Table(displayName="Sales", ref="A1:D5"))
    book.active["G1"] = "=A2"
    book.defined_names["States"] = DefinedName("States", attr_text="Sheet!$C$2:$C$5")
    book.create_sheet("Prices").append(["Coffee", 3])
    for row, formula in enumerate(formulas, 1):
        book.active[f"F{row}"] = f"={formula}"
    return book


def opened(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options)


def texts(data):
    cells = (cell for row in opened(data).active["A1:D5"] for cell in row)
    return {cell.value for cell in cells if cell.data_type == "s"}


def reworded(text):
    return f"Neu {text[::-1]}"


@pytest.mark.parametrize("formula", FORMULAS)
def test_only_what_a_formula_depends_on_stays(formula):
    source = saved(sales(formula))
    output = translate("xlsx", source, reworded)
    kept = texts(source) if FORMULAS[formula] is None else FORMULAS[formula]
    assert texts(source) & texts(output) == kept
    reasons = [each.reason for each in read("xlsx", source).left_out]
    assert any("formula" in reason for reason in reasons) == bool(kept)
    assert len(sources("xlsx", output)) == len(sources("xlsx", source))


@needs_libreoffice("Calc")
def test_libreoffice_calculates_the_same_numbers(tmp_path):
    rng = random.Random(1)
    words = ["Open", "Zu", "zu", "*", "Q1", "<>Tee", "Coffee", "a [b], 'c' #d", "Green tea?"]
    outputs = []
    for group in (list(FORMULAS)[start::5] for start in range(5)):
        source = saved(sales(*group))
        outputs += [
            source,
            translate("xlsx", source, lambda _: rng.choice(words)),
            translate("xlsx", source, reworded, columns=("Drink", "State")),
        ]
    for index, output in enumerate(outputs):
        (tmp_path / f"{index:02}.xlsx").write_bytes(output)
    results = [
        [cell.value for cell in openpyxl.load_workbook(file, data_only=True).active["F"]]
        for file in converted(sorted(tmp_path.iterdir()), "xlsx")
    ]
    assert results[3][0] == 410
    assert not [value for each in results for value in each if isinstance(value, str)]
    assert results[0::3] == results[1::3] == results[2::3]


def test_texts_that_formulas_compare_stay_equal_or_distinct():
    new = {"Open": "Offen", "OPEN": "AUF", "Shut": "Zu", "Closed": "Zu"}
    output = translate("xlsx", saved(sales("COUNTIF(C2:C5,C2)")), lambda t: new.get(t, t))
    states = [cell.value for cell in opened(output).active["C"]]
    assert states[1:] == ["Offen", "Zu", "Zu (Closed)", "Offen"]


def test_a_key_stays_if_the_cell_that_seeks_it_is_in_another_column():
    output = translate("xlsx", saved(sales("VLOOKUP(D2,A:B,2,0)")), reworded, columns=("Drink",))
    assert texts(output) & DRINKS == {"Coffee"}


def test_a_shared_formula_counts_in_every_cell_that_it_fills():
    members = unzipped(saved(sales("LEN(A2)", "LEN(A3)")))
    sheet = members[name := "xl/worksheets/sheet1.xml"]
    sheet = sheet.replace(b"<f>LEN(A2)", b'<f t="shared" si="0" ref="F1:F2">LEN(A2)')
    members[name] = sheet.replace(b"<f>LEN(A3)</f>", b'<f t="shared" si="0"/>')
    assert texts(translate("xlsx", zipped(members), reworded)) & DRINKS == {
        "Green tea",
        "Black tea",
    }


def test_the_choices_of_a_list_stay_with_the_cell_that_takes_them():
    book = sales('IF(H1="Cocoa",1,0)')
    for cells, choices in (("H1", "$A$2:$A$5"), ("C2:C5", '"Shut, Closed"')):
        book.active.add_data_validation(DataValidation("list", choices, sqref=cells))
    kept = texts(translate("xlsx", saved(book), reworded)) & (DRINKS | STATES)
    assert kept == {"Cocoa", "Shut", "Closed"}


def test_a_header_is_renamed_in_its_table_and_in_formulas():
    new = {"Sold": "Menge [#]", "State": "Stand\nheute", "Drink": "Ware", "Wanted": "ware"}
    book = sales("SUM(Sales[Sold])", 'COUNTA(Sales[[#All],[Drink]:[Wanted]])&"[Sold]"')
    book.active["C1"] = "Its\nstate"
    book.active["B5"] = "=ROWS([Drink])"
    source = saved(book)
    output = translate("xlsx", source, lambda t: new.get(t, t.replace("state", "Stand")))
    sheet = opened(output).active
    assert [cell.value for cell in sheet[1][:4]] == [
        "Ware",
        "Menge [#]",
        "Its\nStand",
        "ware (Wanted)",
    ]
    table = unzipped(output)["xl/tables/table1.xml"].decode()
    names = re.findall('<tableColumn [^>]*name="([^"]*)', table)
    assert names == ["Ware", "Menge [#]", "Its_x000a_Stand", "ware (Wanted)"]
    assert sheet["F1"].value == "=SUM(Sales[[Menge '['#']]])"
    assert sheet["F2"].value == '=COUNTA(Sales[[#All],[Ware]:[ware (Wanted)]])&"[Sold]"'
    assert sheet["B5"].value == "=ROWS([Ware])"


def test_a_filter_and_a_chart_follow_their_cells():
    book = sales()
    sheet = book["Prices"]
    sheet.append(["Cocoa", 4])
    sheet.append(["Milk", 5])
    sheet.auto_filter.ref, sheet.row_dimensions[3].hidden = "A1:B3", True
    sheet.auto_filter.add_filter_column(0, ["Cocoa"])
    (chart := BarChart()).add_data(Reference(book.active, 2, 1, 2, 5), titles_from_data=True)
    book.active.add_chart(chart)
    members = unzipped(saved(book))
    cache = b'<strCache><pt idx="0"><v>Sold</v></pt></strCache></strRef>'
    members[name] = members[name := "xl/charts/chart1.xml"].replace(b"</strRef>", cache)
    output = translate("xlsx", zipped(members), reworded)
    sheet = opened(output)["Prices"]
    assert sheet.auto_filter.filterColumn[0].filters.filter == [sheet["A2"].value] == ["Neu aocoC"]
    assert sheet["A3"].value == "Neu kliM"
    assert b"<v>Neu dloS</v>" in unzipped(output)[name]


@pytest.mark.parametrize(("order", "coffee"), [("manual", "Neu eeffoC"), ("ascending", "Coffee")])
def test_a_pivot_table_follows_its_cells_unless_it_sorts_by_them(order, coffee):
    def listing(kind, target):
        return f'<Relationships><Relationship Id="r" Type="a/{kind}" Target="/{target}"/></Relationships>'

    members = unzipped(saved(sales('GETPIVOTDATA("Sold",Prices!A1,"Drink","Cocoa")'))) | {
        "xl/worksheets/_rels/sheet2.xml.rels": listing("pivotTable", "pivot.xml"),
        "_rels/pivot.xml.rels": listing("pivotCacheDefinition", "cache.xml"),
        "pivot.xml": f'<pivotTableDefinition><location ref="A1:B1"/><pivotField sortType="{order}"/></pivotTableDefinition>',
        "cache.xml": '<pivotCacheDefinition><cacheSource><worksheetSource name="Sales"/></cacheSource>'
        '<cacheField name="Drink"><s v="Coffee"/><s v="Cocoa"/></cacheField><cacheField name="State"/></pivotCacheDefinition>',
    }
    output = unzipped(translate("xlsx", zipped(members), reworded))
    names = re.findall(' (?:name|v)="([^"]*)', output["cache.xml"].decode())
    assert names == ["Sales", "Drink", coffee, "Cocoa", "Neu etatS"]
    assert {*names[1:]} <= {
        each.value for row in opened(zipped(output), read_only=True).active for each in row
    }


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_text_is_not_read_and_stays_as_it_is(state):
    book = sales()
    book["Prices"].append(["Secret"])
    book["Prices"].sheet_state, book["Prices"].oddHeader.left.text = state, "Secret"
    book.active.column_dimensions["A"].hidden = book.active.row_dimensions[3].hidden = True
    book.active["C4"].number_format = ";;;"
    document = read("xlsx", saved(book))
    sent = " ".join(f"{each.shown} {each.description}" for each in document.segments)
    assert not re.search("Secret|Drink| tea|Shut|Closed", sent)
    assert LeftOut("Sheet, Prices", "hidden text", 10) in document.left_out
    output = opened(translate("xlsx", saved(book), reworded))
    assert (output["Prices"].sheet_state, output["Prices"]["A1"].value) == (state, "Coffee")
    assert output.active["D2"].value == "Neu eeffoC"


def test_printed_headers_and_prompts_are_translated():
    book = openpyxl.Workbook()
    book.active.oddFooter.left.text, book.active.oddFooter.left.size = "Tea && cake", 9
    book.active.oddFooter.right.text = "Page &P of &N"
    book.active.add_data_validation(DataValidation(sqref="A1", promptTitle="Hint"))
    source = saved(book)
    shown = [each.shown for each in read("xlsx", source).segments]
    assert shown == ["Hint", "Tea & cake", "Page <page/> of <pages/>"]
    output = translate("xlsx", source, ["Rat " * 9, "2 Tee &P", "<x1/>. von <x2/>"])
    sheet = unzipped(output)["xl/worksheets/sheet1.xml"].decode().replace("&amp;", "&")
    assert ">&L&9 2 Tee &&P&R&P. von &N<" in sheet
    assert len(opened(output).active.data_validations.dataValidation[0].promptTitle) == 32


def test_a_clipped_cell_gets_a_wider_column_or_is_wrapped():
    book = openpyxl.Workbook()
    book.active.append(["Costs", "Note", "Wish", "Free"])
    book.active["C1"].alignment = Alignment(horizontal="center")
    book.active.row_dimensions[1].height = 15
    long = "so lang wie ein ganzer Satz"
    sheet = opened(translate("xlsx", saved(book), ["Alle Kosten", "Ja", long, long])).active
    assert [name for name, each in sheet.column_dimensions.items() if each.width != 13] == ["A"]
    assert 9 < sheet.column_dimensions["A"].width < 14
    assert [bool(cell.alignment.wrap_text) for cell in sheet[1]] == [False, False, True, False]
    assert (sheet["C1"].alignment.horizontal, sheet.row_dimensions[1].height > 40) == (
        "center",
        True,
    )


def test_a_formula_that_copies_a_cell_shows_the_new_text_and_has_room_for_it():
    book = openpyxl.Workbook()
    book.active.append(["Costs", "=A1", 3])
    members = unzipped(saved(book))
    formula = b'<c r="B1" t="str"><f>A1</f><v>Costs</v>'
    name = "xl/worksheets/sheet1.xml"
    members[name] = re.sub(rb'<c r="B1">.*?(?=</c>)', formula, members[name])
    sheet = opened(translate("xlsx", zipped(members), ["Alle Kosten"]), data_only=True).active
    assert sheet["B1"].value == "Alle Kosten"
    assert [(each.min, each.max) for each in sheet.column_dimensions.values()] == [(1, 2)]


def test_a_sheet_starts_on_the_side_of_its_language():
    book = sales()
    book.active["A2"].alignment = Alignment(horizontal="left")
    arabic = translate("xlsx", saved(book), to="ar")
    sheets = [opened(each).active for each in (arabic, translate("xlsx", arabic, to="en"))]
    sides = [(each.sheet_view.rightToLeft, each["A2"].alignment.horizontal) for each in sheets]
    assert sides == [(True, "right"), (False, "left")]


def test_a_segment_names_its_cell_and_never_becomes_a_formula():
    document = read("xlsx", saved(sales()))
    assert [each.place for each in document.segments[3:5]] == ["Sheet!D1", "Sheet!A2"]
    assert opened(document.merge({"4": Masked("=A1+B2")})).active["A2"].data_type == "s"
