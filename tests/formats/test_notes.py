"""All notes here are invented."""

import gzip

import pytest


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
    ],
)
def test_tables_as_people_save_them(sh, table):
    sh.write("notes.csv", table)
    assert sentences(sh, "notes.csv") == [("007", "Gout,\nagain")]


def test_unknown_columns_are_listed_and_can_be_named(sh):
    sh.write("notes.csv", "key,patient,body\nk1,0042,Gout.\n")
    assert "its columns are key, patient, body" in sh.error("conch-chunk notes.csv")
    (span,) = sh.records("conch-chunk notes.csv --id-field key --text-field body --keep patient")
    assert (span["doc"], span["meta"]) == ("k1", {"patient": "0042"})
