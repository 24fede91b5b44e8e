"""Notes as databases and spreadsheets export them. All notes here are invented."""

import base64
import bz2
import csv
import gzip
import html
import io
import json
import lzma
import warnings
import zipfile
from datetime import datetime

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from conch_tools.errors import InputError
from conch_tools.formats import jsonl, xlsx
from conch_tools.formats.exports import BadNote
from conch_tools.formats.layout import NoteFormat, NoteLayout
from conch_tools.pipeline.batch.plan import Plan

NOTE = """Family History:
Mother has Sjögren's syndrome.

Assessment:
Denies chest pain & fever. Troponin <0.01.

Medications:
metformin 500 mg PO BID
"""


def table(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets, change=lambda sheet: None):
    book, stored = Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    change(book.active)
    book.save(stored)
    return stored.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(stored := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return stored.getvalue()


def test_one_note_gives_the_same_facts_in_every_format(sh):
    paragraphs = (html.escape(part).replace("\n", "<br>\n") for part in NOTE.split("\n\n"))
    attachment = {"contentType": "text/plain", "data": base64.b64encode(NOTE.encode()).decode()}
    rtf = NOTE.replace("\n", "\\par\n").replace("ö", "\\'f6")
    resource = {"resourceType": "DocumentReference", "id": "fhir", "content": [{"attachment": attachment}]}
    sh.write("all/text.txt", NOTE)
    sh.write("all/html.html", "".join(f"<p>{part}</p>" for part in paragraphs))
    sh.write("all/rtf.rtf", "{\\rtf1\\ansi " + rtf + "}")
    sh.write("all/a.xlsx", workbook([["id", "text"], ["xlsx", NOTE]]))
    sh.write("all/a.ndjson", json.dumps(resource))
    rows = [["rows", n + 1, NOTE[start : start + 17]] for n, start in enumerate(range(0, len(NOTE), 17))]
    escaped = ["escapes", 1, NOTE.replace("\n", "\\r\\n")]
    sh.write("rows.csv", table([["id", "line", "text"], *reversed(rows), escaped]))
    flags = "--line-field line --markup escapes"
    facts = {}
    for span in sh.records(f"conch-extract all; conch-extract rows.csv {flags} | tee found"):
        attributes = [(own["kind"], own["text"], own.get("value")) for own in span.get("attributes", [])]
        facts.setdefault(span["doc"], []).append((span["text"], span["cui"], span["assertion"], attributes))
    assert facts == dict.fromkeys(["text", "html", "rtf", "xlsx", "fhir", "rows", "escapes"], facts["text"])
    assert {"someone_else", "absent", "present"} == {assertion for _, _, assertion, _ in facts["text"]}
    sh(f"conch-view found --notes rows.csv {flags}")
    sh(f"conch-convert found --to brat --out brat --notes rows.csv {flags}")
    assert (sh.folder / "brat/rows.txt").read_text() == NOTE


TEXTS = st.lists(st.sampled_from([*'"",;|\t\r\n\n \'\\aé', "\r\n", "id", "text", "\u2028"]), max_size=12).map("".join)


@given(
    st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["\r\n", "\n", "\r"]),
    st.permutations(range(3)),
)
def test_whatever_csv_writes_is_read_back(read, notes, separator, quoting, end, order):
    rows = [["id", "text", "ward"], *([number, *cells] for number, cells in enumerate(notes))]
    dialect = {"delimiter": separator, "quoting": quoting}
    written = "".join(table([[row[n] for n in order]], **dialect).removesuffix("\r\n") + end for row in rows)
    read("notes.tsv", written, keep=["ward"])
    assert [(note["text"], note["meta"]["ward"]) for note in read.notes] == notes


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id\ttext\n1\t"He said:\n""It burns"" twice."\n2\tRash.\n', ['He said:\n"It burns" twice.', "Rash."]),
        ('id\ttext\n1\t"Burning" feet\n2\tRash.\n', ['"Burning" feet', "Rash."]),
        ("id|text\n1|Gout.\n2|Rash.\n(2 rows)\n", ["Gout.", "Rash."]),
        ("id,text\n--,----\n1 ,Gout.\n2 ,Rash.\n\n(2 rows affected)\n", ["Gout.", "Rash."]),
        ("id,text\r\n1,Gout.\r\n2,Rash.\r\n\x1a", ["Gout.", "Rash."]),
    ],
)
def test_what_database_clients_write(read, content, texts):
    assert read("notes.csv", content) == (dict(zip("12", texts, strict=True)), "")


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("id,text\n1,Seen.\nShe has gout, no rash\n2,Well.\n", "line 3: an id is unlike the first"),
        ("id,text,ward\n1,Seen.\n4 falls,B\n", "line 2: a row has too few cells"),
        ('id\ttext\n1\t"Tired\n2\tGout\n3\tLump of 2"\n', "line 2: a note's lines look like rows"),
        ("id,text\n1,Seen.\n1,Gout.\n", "--line-field"),
        ("id,text\n1,Seen.\\nGout.\n2,Seen.\\.br\\Gout.\n", "give --markup escapes (2 in all)"),
        ("id,text\n1,Seen.<br/>Gout.\n", "give --markup html (1 in all)"),
        ("id,text\n1,{\\rtf1 Gout.}\n", "give --markup rtf (1 in all)"),
    ],
)
def test_a_likely_misreading_gets_a_warning(read, content, warning):
    assert warning in read("notes.csv", content)[1]


def test_shorthand_is_not_taken_for_markup_or_rows(read):
    assert read("notes.csv", 'id,text\n1,"h\\o gout, K <3\nd\\n, no rash"\n')[1] == ""


@pytest.mark.parametrize(
    "content", ["Title\nNOTE_ID\tWard\tNote Text\n1\tB\tGout.", "pat_id|note\n1|Gout.", '[\n {"text": "Gout."}]']
)
def test_a_table_or_json_read_as_one_note_names_the_flag(read, content):
    assert "--from" in read("export.dat", content)[1]
    assert read("export.dat", content, format=NoteFormat.TEXT)[1] == ""


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.pdf", b"%PDF-1.4\n1 0 obj\n", "a PDF"),
        ("a.docx", zipped("word/document.xml", "<w/>"), ".docx"),
        ("a.csv", zipped("a.csv", "id,text"), "a zip archive"),
        ("a.csv.zst", pa.compress(b"id,text\n", "zstd", asbytes=True), "Zstandard"),
        ("a.csv.bz2", bz2.compress(b"id,text\n"), "bzip2"),
        ("a.csv.xz", lzma.compress(b"id,text\n"), "xz"),
        ("a.jsonl", gzip.compress(b"{}"), "gzip"),
        ("a.txt", b"MSH|^~\\&|LAB|\rOBX|1|TX|||No gout.\r", "HL7 v2"),
        ("a.xml", b'<?xml version="1.0"?>\n<ClinicalDocument xmlns="urn:hl7-org:v3">', "CDA"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_its_name(read, name, content, named):
    with pytest.raises(InputError, match=named):
        read(name, content)


def test_json_as_python_writes_it(read):
    row = {"id": 10**25 + 1, "mrn": 10**20 + 7, "weight": float("nan"), "text": "Gout \ud83d"}
    assert read("notes.jsonl", json.dumps(row), keep=["mrn", "weight"]) == ({str(10**25 + 1): "Gout \ufffd"}, "")
    assert read.notes[0]["meta"] == {"mrn": str(10**20 + 7), "weight": None}
    read("notes.jsonl", json.dumps({"id": 1, "mrn": 10**20 + 7, "text": ""}), keep=["mrn"])
    assert read.notes[0]["meta"] == {"mrn": str(10**20 + 7)}


def test_a_parser_without_memory_is_not_bad_json(monkeypatch):
    def fail(_):
        raise orjson.JSONDecodeError("Not enough memory to allocate buffer for parsing", "", 0)

    monkeypatch.setattr(orjson, "loads", fail)
    assert jsonl.parse_object('{"id": 1}') == {"id": 1}


def test_damage_inside_a_parquet_file_is_named(read):
    pq.write_table(pa.table({"text": ["Gout and rash. " * 40]}), stored := io.BytesIO(), write_statistics=False)
    start = (content := stored.getvalue()).index(b"Gout and rash. ") + 15
    with pytest.raises(InputError, match=r"notes\.parquet: not a whole Parquet file, or damaged"):
        read("notes.parquet", content[:start] + b"\xff" * 8 + content[start + 8 :])


def test_rows_are_joined_by_their_numbers_even_across_files(sh):
    sh.write("export/a.csv", "id,line,text\n1,1,Gout.\n2,10,ver.\n")
    sh.write("export/b.jsonl", '{"id":2,"line":9.0,"text":"No fe"}\n')
    done = sh("conch-tokenize export --line-field LINE --plain")
    assert done.stdout == "Gout .\nNo fever .\n"
    assert "row numbers have a gap" in done.stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,a\n2,1,b\n1,2,c", "line 4: this note's rows are not adjacent"),
        ("1,1,a\n1,1,b", "line 3: two rows of one note have the same number"),
        ("1,first,a", "line 2: line is not a whole number"),
    ],
)
def test_rows_that_cannot_be_joined(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("notes.csv", f"id,line,text\n{rows}\n", line_field="line")


def test_lines_that_lost_their_line_breaks_get_a_warning(read):
    assert "ran together" in read("a.csv", "id,n,text\n1,1,Denies\n1,2,chest pain\n1,3,PMH:\n", line_field="n")[1]


def test_in_a_batch_a_bad_row_fails_its_whole_note_and_scattered_rows_the_job(sh):
    layout = NoteLayout(line_field="line")
    path = sh.write("notes.csv", b"id,line,text\n1,1,Gout.\n2,1,No \n2,2,\xe9\n2,3,fever.\n3,1,Ra\n3,2,sh.\n")
    (part,) = Plan([path], layout).parts([0])
    assert [(note.id, isinstance(note, BadNote)) for note in part.notes] == [("1", False), ("2", True), ("3", False)]
    with pytest.raises(InputError, match="not adjacent"):
        Plan([sh.write("notes.csv", "id,line,text\n1,1,No \n2,1,Rash.\n1,2,fever.\n")], layout)


CELLS = st.sampled_from(
    ["Zebra", "Zebra", "Zebra has", '"Zebra', 'Zebra"', '"Zebra\nZebra, note, Zebra"', "Zebra\udce9"]
)


@given(
    st.sampled_from(
        ["", "id,text", "text,id,ward", "id,text,line", "Zebra,text,Zebra", "Zebra,note,zebra has", "text"]
    ),
    st.lists(st.lists(CELLS | st.just("7"), min_size=1, max_size=4), min_size=1, max_size=5),
    st.sampled_from(",\t"),
    st.sampled_from([{}, {"keep": ["ward"]}, {"line_field": "line"}, {"text_field": "body"}]),
)
def test_no_word_of_a_broken_table_reaches_a_message_or_a_manifest(module_sh, header, rows, separator, layout):
    text = "\n".join(separator.join(row) for row in [header.split(","), *rows])
    path = module_sh.write("notes.csv", text.encode(errors="surrogateescape"))
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            (part,) = Plan([path], NoteLayout(**layout)).parts([0])
            told = [note[:2] if isinstance(note, BadNote) else note.name for note in part.notes]
        except InputError as error:
            told = [error]
    assert told
    assert "zebra" not in repr([told, [own.message for own in caught]]).lower()


def test_the_commands_withhold_such_words_too(sh):
    sh.write("notes.csv", b"id,text\n1,Seen.\nZebra has gout, no rash\nZebra,caf\xe9\n")
    sh.write("keyed.jsonl", '{"ZEBRA_ANN":"Gout.","ward":3}')
    told = sh("conch-batch notes.csv --out out", status=1).stderr + sh("cat out/manifest/*").stdout
    told += sh.error("conch-tokenize keyed.jsonl")
    assert '{"doc":"notes:2","mentions":1}' in told
    assert "among the fields ?, ward" in told
    assert "zebra" not in told.lower()


def test_a_workbooks_sheets_ids_dates_and_line_breaks(read):
    def pad(sheet):
        sheet["A4"].number_format = "000"

    first = [["Export of May"], [], ["Note ID", "Note Text", "Date"], [7, "No_x000D_\nrash.", datetime(2026, 5, 1)], []]
    content = workbook(first, [["Query", "select"]], [["date", "id", "text"], [None, 8.0, "x" * 32_767]], change=pad)
    texts, warned = read("notes.xlsx", content, keep=["date"])
    assert texts == {"007": "No\r\nrash.", "8": "x" * 32_767}
    assert [note["meta"] for note in read.notes] == [{"date": "2026-05-01"}, {"date": ""}]
    assert "sheet 2: left out a sheet" in warned
    assert "sheet 3, row 2: a note fills a cell's 32,767 characters" in warned


def test_workbooks_that_are_refused(read, monkeypatch):
    good = workbook([["id", "text"], [1, "Gout."]])
    for content, message in [
        (good[:-99], "not a whole .xlsx"),
        (zipped("word/document.xml", "<w/>"), "not a whole .xlsx"),
        (workbook([["key", "body"], [1, "Gout."]]), "its columns are key, body; name the column"),
        (workbook([["id", "text"], [1, "#NAME?"]]), "row 2: Excel took the note for a formula"),
    ]:
        with pytest.raises(InputError, match=message):
            read("notes.xlsx", content)
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="over 1,000 bytes unpacked"):
        read("notes.xlsx", good)


def test_a_table_of_very_many_columns_is_read(read):
    """In quadratic time, this would take many minutes."""
    others = range(100_000)
    assert read("wide.csv", table([["id", *others, "text"], [1, *others, "Gout."]])) == ({"1": "Gout."}, "")
