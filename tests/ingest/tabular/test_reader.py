import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.tabular import LATITUDE_COLUMNS, decoding, delimited, read_table

EXPECTED_COLUMNS = ["id", "text", *LATITUDE_COLUMNS]
COMMA_CSV = 'id,text,lat\n1,"Café shut, 3 m",27.5\n2,Bridge down,27.6\n'
CELLS = [["1", "2"], ["Café shut, 3 m", "Bridge down"], ["27.5", "27.6"]]
SEMICOLON_CSV = "id;text;lat\n1;Café shut, 3 m;27.5\n2;Bridge down;27.6\n"

VARIANTS = {
    "clean": COMMA_CSV.encode(),
    "gzip": gzip.compress(COMMA_CSV.encode()),
    "bom": COMMA_CSV.encode("utf-8-sig"),
    "utf-16": COMMA_CSV.encode("utf-16"),
    "cp1252": COMMA_CSV.encode("cp1252"),
    "decomposed": COMMA_CSV.replace("é", "e\u0301").encode(),
    "bare cr": COMMA_CSV.replace("\n", "\r").encode(),
    "semicolons": SEMICOLON_CSV.encode(),
    "tabs": SEMICOLON_CSV.replace(";", "\t").encode(),
    "spaces": b'id text lat\n1 "Caf\xc3\xa9 shut, 3 m"  27.5\n2 "Bridge down" 27.6\n',
    "sep line": f"sep=;\n{SEMICOLON_CSV}".encode(),
    "title": f"Flood, day 2,,\n,,\n# Text: all\n{COMMA_CSV}".encode(),
    "empty rows": COMMA_CSV.replace("\n", "\n,,\n \n").encode(),
    "hxl row": COMMA_CSV.replace("lat\n", "lat\n#meta+id,#description,#geo +lat\n").encode(),
    "total": f"{COMMA_CSV}Total,,55.1\n".encode(),
    "fence": f"```csv\n{COMMA_CSV}```\n".encode(),
    "header case": COMMA_CSV.replace("id,text,lat", " ID , Text,Latitude (deg)").encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_read_table_returns_same_cells_for_every_variant(variant):
    table = read_table(VARIANTS[variant], EXPECTED_COLUMNS)
    assert [table.find_column(["id"]), table.find_column(["text"]), table.find_column(LATITUDE_COLUMNS)] == CELLS


def build_workbook(*sheets):
    def format_cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    numbers = range(1, len(sheets) + 1)
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="r" Type="{namespace}/officeDocument" Target="xl/workbook.xml"/>'
            "</Relationships>",
        )
        sheet_elements = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{namespace}"><sheets>{sheet_elements}</sheets></workbook>'
        )
        relationships = "".join(
            f'<Relationship Id="r{n}" Type="{namespace}/worksheet" Target="worksheets/sheet{n}.xml"/>' for n in numbers
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{relationships}</Relationships>")
        for number, rows in zip(numbers, sheets, strict=True):
            body = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
            archive.writestr(
                f"xl/worksheets/sheet{number}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            )
    return data.getvalue()


def test_read_table_selects_sheet_with_expected_columns():
    rows = [["Flood"], ["id", "text", "lat"], [1, "Café shut, 3 m", 27.5], [2, "Bridge down", 27.6]]
    assert read_table(build_workbook([["Read me"]], rows), EXPECTED_COLUMNS).columns == CELLS


def test_read_table_confines_unbalanced_quote_to_its_line():
    table = read_table(b'id,text\n1,"Help\n2,"Go" he said\n3,"two\nlines"\n', EXPECTED_COLUMNS)
    assert table.columns == [["1", "2", "3"], ['"Help', "Go he said", "two\nlines"]]


def test_read_table_skips_long_rows_and_pads_short_rows():
    table = read_table(b"id,text,lat\n1,shut, 3 m,27.5\n2,ok\n3,ok,1,,\n", EXPECTED_COLUMNS)
    assert (table.skipped_row_count, table.columns) == (1, [["2", "3"], ["ok", "ok"], ["", "1"]])


def test_read_table_keeps_commas_in_single_column():
    assert read_table(b"text\nshut, 3 m\nok\n", EXPECTED_COLUMNS).columns == [["shut, 3 m", "ok"]]


def test_require_column_lists_header_and_option():
    with pytest.raises(OsmqError, match=r"a.csv has no latitude column \(found: id, z\). Name it with --lat."):
        read_table(b"id,z\n1,2\n", EXPECTED_COLUMNS, name="a.csv").require_column(
            "latitude", LATITUDE_COLUMNS, option="--lat"
        )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(COMMA_CSV.encode())[:-9], "cannot read"),
        (b"PK\x03\x04 broken", "spreadsheet"),
        (gzip.compress(b"a" * 300_000), "holds more than"),
        (b"id,text\n1," + b"a" * 140_000, "line 2: a cell is longer"),
        (b"id" + b",a" * 2_000 + b"\n1", "columns"),
    ],
    ids=["empty", "cut gzip", "broken zip", "too large", "long cell", "too wide"],
)
def test_read_table_rejects_invalid_file(data, message, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_BYTES", 200_000)
    with pytest.raises(OsmqError, match=message):
        read_table(data, EXPECTED_COLUMNS)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text('ab,;"\n\t|é😀 ', max_size=12).map(str.strip), max_size=8), st.sampled_from(",;\t|"))
def test_read_table_round_trips_csv_writer(texts, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert read_table(file.getvalue().encode(), EXPECTED_COLUMNS).find_column(["text"]) == texts


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_read_table_splits_lines_across_chunks(monkeypatch, newline):
    monkeypatch.setattr(delimited, "_CHUNK_LENGTH", 5)

    assert read_table(COMMA_CSV.replace("\n", newline).encode(), EXPECTED_COLUMNS).columns == CELLS


def test_read_table_applies_and_records_encoding():
    table = read_table("id,text\n1,Köprü yıkıldı\n".encode("cp1254"), EXPECTED_COLUMNS, encoding="Windows-1254")

    assert (table.columns[1], table.encoding) == (["Köprü yıkıldı"], "cp1254")
