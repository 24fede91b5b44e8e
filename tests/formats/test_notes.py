"""All notes here are invented."""

import csv
import gzip
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conch_tools.errors import InputError
from conch_tools.storage import tables
from conch_tools.storage.streams import MAX_LINE_CHARACTERS


def sentences(sh, arguments, stdin=""):
    return [(record["doc"], record["text"]) for record in sh.records(f"conch-tokenize {arguments}", stdin)]


def test_a_files_id_is_its_path_below_the_folder(sh):
    sh.write("notes/a.txt", "Gout.")
    sh.write("notes/a.ann", "T1\tproblem 0 4\tGout")
    sh.write("notes/ward/b.txt.gz", gzip.compress(b"Rash."))
    assert sentences(sh, "notes") == [("a", "Gout."), ("ward/b", "Rash.")]


def test_a_record_separator_on_stdin_starts_another_note(sh):
    assert sentences(sh, "", "Gout.\x1eRash.") == [("stdin", "Gout."), ("stdin:2", "Rash.")]


def test_jsonl_is_recognised_on_stdin_but_a_brace_alone_is_not(sh):
    assert sentences(sh, "", '{"id":7,"text":"Gout."}\n') == [("7", "Gout.")]
    assert sentences(sh, "", "{Template} Gout.") == [("stdin", "{Template} Gout.")]


def test_a_bom_is_not_counted_and_another_encoding_can_be_named(sh):
    sh.write("bom.txt", "\ufeffGout é")
    sh.write("old.txt", "Gout é".encode("cp1252"))
    for arguments in ("bom.txt", "old.txt --encoding cp1252"):
        assert sh.records(f"conch-tokenize {arguments}")[0]["tokens"] == [[0, 4], [5, 6]]


@pytest.mark.parametrize(
    "table",
    [
        'id,text\n007,"Gout,\nagain"\n',
        '\ufeffExport of May\r\n\r\nNOTE_ID;Note Text\r\n;\r\n007;"Gout,\nagain"\r\n',
        'ROW_ID\tSUBJECT_ID\tTEXT\n007\t1\t"Gout,\nagain"',
        'ward, id, text\nB, 007, "Gout,\nagain"\n',
    ],
)
def test_tables_as_people_save_them(sh, table):
    sh.write("notes.csv", table)
    assert sentences(sh, "notes.csv") == [("007", "Gout,\nagain")]


def test_a_notes_leading_space_counts_unless_the_header_is_spaced_too(sh):
    for header, start in ("id,text", 1), ("id, text", 0):
        (span,) = sh.records("conch-chunk --from csv", f"{header}\n1, Gout.\n")
        assert span["start"] == start


def test_unknown_columns_are_listed_and_can_be_named(sh):
    sh.write("notes.csv", "key,patient,body\nk1,0042,Gout.\n")
    assert "its columns are key, patient, body" in sh.error("conch-chunk notes.csv")
    (span,) = sh.records("conch-chunk notes.csv --id-field key --text-field body --keep patient")
    assert (span["doc"], span["meta"]) == ("k1", {"patient": "0042"})


def test_parquet_with_omops_columns(sh):
    rows = {
        "NOTE_ID": [Decimal(7), Decimal(8)],
        "Note_Text": ["Gout.", None],
        "note_date": [date(2026, 1, 31)] * 2,
        "unread": [b"\xff", b""],
    }
    pq.write_table(pa.table(rows), sh.write("export/part-0.parquet", ""))
    sh.write("export/_SUCCESS", "")
    (span,) = sh.records("conch-chunk export --keep note_date")
    assert (span["doc"], span["meta"]) == ("7", {"note_date": "2026-01-31"})
    assert "no ward among the fields NOTE_ID, Note_Text" in sh.error("conch-chunk export --keep ward")
    sh.write("cut.parquet", (sh.folder / "export/part-0.parquet").read_bytes()[:-9])
    assert "not a whole Parquet file" in sh.error("conch-chunk cut.parquet")


def test_repeated_ids_and_empty_notes_are_counted(sh):
    sh.write("notes.csv", "id,text\n1,Gout.\n1,Rash.\n2,\n01, \n")
    done = sh("conch-tokenize notes.csv")
    assert done.stdout.count("\n") == 2
    assert [line.split(": ", 2)[2] for line in done.stderr.splitlines()] == [
        "notes that are empty: 2",
        "notes that repeat an earlier note's id, and so share its doc: 1; "
        "if they are the rows of one note, join them with --line-field",
    ]


def test_a_very_long_field_is_read(sh):
    sh.write("notes.csv", 'id,text\n1,"' + " " * 3_000_000 + 'Gout."\n')
    assert sh.records("conch-tokenize notes.csv")[0]["start"] == 3_000_000


@pytest.mark.parametrize("rows", ["1,Has\nsecret fever\n", "1,Has\nsecret,fever,cough\n", '1,Has\n2,"secret\n'])
def test_unquoted_text_is_refused_without_quoting_it(sh, rows):
    sh.write("notes.csv", f"id,text\n{rows}")
    assert "notes.csv, line 3: " in sh.error("conch-chunk notes.csv")
    assert "secret" not in sh("conch-batch notes.csv --out out", status=1).stderr


@pytest.mark.parametrize(
    ("made", "message"),
    [
        ("""printf '{"text":"'; head -c 129000000 /dev/zero | tr '\\0' x""", "longer than 128,000,000 characters"),
        ("""echo '{"text":"","a":'$(printf '[%.0s' {1..201})$(printf ']%.0s' {1..201})'}'""", "nested over 200 deep"),
    ],
)
def test_limits(sh, made, message):
    assert message in sh.error(f"conch-chunk < <({made})")


def test_a_row_past_the_limit_is_refused(sh, monkeypatch):
    monkeypatch.setattr(tables, "MAX_LINE_CHARACTERS", 20)
    path = sh.write("notes.csv", 'a,b,text\n1,2,3\n"aaaa\naaaa","bbbb\nbbbb","cccc\ncccc"\n')
    with pytest.raises(InputError, match=r"line 3: .* the row has over 20 characters"):
        list(tables.read_table(path, [["text"]], "").rows)
    csv.field_size_limit(MAX_LINE_CHARACTERS)  # it is the whole process's


def test_files_that_differ_after_a_dot_have_their_own_ids_and_a_loop_gives_one_copy(sh):
    for name in ("77.2026-01-05", "77.2026-02-09", "ward/78.2026-01-05.txt"):
        sh.write(f"notes/{name}", "Gout.")
    sh.write("outside/79.txt", "Gout.")
    sh("ln -s . notes/again; ln -s ward notes/alias; ln -s .. notes/up; ln -s ../outside notes/more")
    docs = [doc for doc, _ in sentences(sh, "notes")]
    assert docs == ["77.2026-01-05", "77.2026-02-09", "more/79", "ward/78.2026-01-05"]
