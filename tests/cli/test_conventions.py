"""What every command promises. All notes here are invented."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PIPE = "conch-chunk | conch-compose | conch-link"
COMMANDS = sorted(path.name for path in (Path(__file__).parents[2] / "bin").glob("conch-*"))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_bad_usage(sh, command):
    assert sh(f"{command} --help").stdout.startswith(f"Usage: {command}")
    assert sh(f"{command} --version").stdout.startswith("conch-tools ")
    assert sh.error(f"{command} --nonsense", status=2).startswith(f"{command}: ")


@pytest.mark.parametrize("note", ["", "\n\n\n"])
def test_an_empty_note_gives_no_records(sh, note):
    done = sh(f"conch-tokenize | {PIPE} | conch-assert", note)
    assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.parametrize(
    ("command", "given", "message"),
    [
        ("conch-compose", '{"doc":"n","start":0,"end":6,"text":"secret"}\n{"secret', "stdin, line 2: not a whole JSON"),
        ("conch-link", '{"doc":"n","start":0,"end":6,"text":"secret"}', 'line 1: the record has no "vector"; pass'),
        ("conch-compose", '{"doc":"n","start":0,"end":2,"text":"secret"}', 'do not fit "text"'),
        ("conch-compose", '{"doc":"n","start":"0","end":6,"text":"secret"}', '"start" is not a whole number'),
        ("conch-compose", '{"doc":"n","start":0,"end":6,"text":"secret","left":[1]}', '"left" holds an item'),
        ("conch-chunk absent.txt", "", "absent.txt: No such file or directory"),
        ("conch-chunk", b"secret\nsecret \xe9t\xe9", "stdin, line 2: not UTF-8 text"),
        ("CONCH_INDEX=lost.conch conch-link", "", "lost.conch: no such file; set CONCH_INDEX"),
        ("conch-chunk > /dev/full", "secret fever", "No space left on device"),
    ],
)
def test_bad_input_gets_one_line_that_does_not_quote_the_note(sh, command, given, message):
    line = sh.error(command, given)
    assert message in line
    assert "secret" not in line


def test_a_closed_pipe_is_silent(sh):
    sh.write("long.txt", "He has a cough and a fever.\n" * 20_000)
    done = sh("set +o pipefail; conch-tokenize long.txt | " + PIPE + " | conch-assert | head -1")
    assert (json.loads(done.stdout)["text"], done.stderr) == ("a cough", "")


def test_records_are_flushed_when_input_pauses(sh):
    with subprocess.Popen(PIPE, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=sh.environment) as pipe:
        pipe.stdin.write(b'{"id":"a","text":"Has gout."}\n')
        pipe.stdin.flush()
        assert json.loads(pipe.stdout.readline())["text"] == "gout"


def test_a_missing_extra_is_named_with_the_python_that_lacks_it(sh):
    sh.write("sitecustomize.py", "import sys\nsys.modules['pyarrow'] = None\n")
    error = sh.error("PYTHONPATH=.:$PYTHONPATH conch-convert --to parquet --out x.parquet")
    assert str(Path(sys.executable).parent) in error
    assert error.endswith('-m pip install ".[parquet]"')


def test_unknown_fields_are_kept(sh):
    record = '{"doc":"n","start":0,"end":4,"text":"gout","ward":[7]}'
    assert sh.records("conch-compose | conch-link | conch-assert", record)[0]["ward"] == [7]


def test_the_pipe_imports_no_heavy_library(examples):
    done = examples(f"cat notes/* | (export PYTHONPROFILEIMPORTTIME=1; {PIPE} | conch-assert)")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint(["torch", "gensim", "nltk", "scipy"])


def test_cat_and_files_score_alike_against_bio(examples):
    scores = [
        json.loads(examples(f"{notes} | {PIPE} | conch-score gold.bio --json").stdout)["exact"]["micro"]["f1"]
        for notes in ("cat notes/*.txt", "conch-tokenize notes")
    ]
    assert scores[0] == scores[1] > 0.85


def test_a_whole_number_may_have_a_decimal_point(sh):
    assert sh("conch-chunk --window 1.0", "He has gout.").stdout == sh("conch-chunk --window 1", "He has gout.").stdout
    assert "--window" in sh.error("conch-chunk --window 1.5", status=2)
