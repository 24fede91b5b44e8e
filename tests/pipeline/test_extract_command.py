"""conch-extract gives the pipe's bytes. All notes here are invented."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from conch_tools.pipeline.parallel import TASK_CHARACTERS

NOTES = [path.read_text() for path in sorted((Path(__file__).parents[2] / "examples/notes").iterdir())]


def jsonl(count):
    return "".join(json.dumps({"id": n, "text": NOTES[n % 3], "ward": n % 7}) + "\n" for n in range(count))


def test_the_bytes_are_the_pipes_with_any_number_of_jobs(sh):
    sh.write("notes.jsonl", jsonl(300))
    filler = ("." * 899 + "\n") * (5 * TASK_CHARACTERS // 2 // 900)  # so that the note goes on into a second task
    sh.write("long.txt", f"Kidney bean sign (KBS) is old.\n{filler}No KBS, no CHF.\n")
    sh.write("blank.txt", filler[:TASK_CHARACTERS])  # so that the notes after it go to another worker
    notes = "notes.jsonl long.txt blank.txt notes.jsonl"
    piped = sh(f"conch-chunk {notes} | conch-compose | conch-link | conch-assert | conch-qualify").stdout
    assert piped.count("\n") > 1000
    assert sh(f"conch-extract {notes}").stdout == piped
    assert sh(f"PYTHONHASHSEED=5 conch-extract --jobs 3 {notes}").stdout == piped
    assert sh(f"conch-tokenize {notes} | conch-extract --jobs 2").stdout == piped


def test_each_stage_gets_its_flags(sh):
    sh.write("notes.jsonl", jsonl(3) + '{"id": "own", "text": "Has zzq.", "ward": 1}\n')
    sh.write("short.tsv", "zzq\tasthma\n")
    chunk, compose = "notes.jsonl --keep ward --abbreviations short.tsv --window 3", "--composition full"
    link = "--top 2 --labels problem --boundary term --min-score 0.9"
    piped = sh(
        f"conch-chunk {chunk} | conch-compose {compose} | conch-link {link} | conch-assert | conch-qualify"
    ).stdout
    assert json.loads(piped.splitlines()[-1])["name"] == "Asthma"
    assert sh(f"conch-extract {chunk} {compose} {link}").stdout == piped


@pytest.mark.parametrize("jobs", [1, 2])
def test_records_are_flushed_when_input_pauses(sh, jobs):
    command = ["conch-extract", "--jobs", str(jobs)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=sh.environment) as extract:
        for word in ("gout", "asthma"):
            extract.stdin.write(b'{"id":"a","text":"Has %s."}\n' % word.encode())
            extract.stdin.flush()
            assert json.loads(extract.stdout.readline())["text"] == word


def test_a_dead_worker_is_an_error_and_no_hang(sh):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(["conch-extract", "--jobs", "2"], env=sh.environment, **pipes) as extract:
        extract.stdin.write(b'{"id":"a","text":"Has gout."}\n')
        extract.stdin.flush()
        extract.stdout.readline()
        (worker,) = Path(f"/proc/{extract.pid}/task/{extract.pid}/children").read_text().split()
        os.kill(int(worker), signal.SIGKILL)
        _, message = extract.communicate(b'{"id":"b","text":"Has asthma."}\n')
    assert extract.returncode == 1
    assert b"incomplete" in message and b"signal 9" in message


def test_bad_input_and_a_closed_pipe_with_jobs(sh):
    assert "stdin, line 2: not a whole JSON" in sh.error("conch-extract --jobs 2", jsonl(1) + '{"secret')
    sh.write("notes.jsonl", jsonl(600))
    assert sh("set +o pipefail; conch-extract --jobs 2 notes.jsonl | head -1").stderr == ""
