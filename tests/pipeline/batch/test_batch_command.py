"""conch-batch. All notes here are invented."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conch_tools.pipeline.batch.folder import Folder

BATCH = "conch-batch notes.jsonl --out out"

# Stands in for a crash in a library: a worker dies on any note that holds the word, or only on the first.
CRASH = """
import os
from conch_tools.pipeline.stages import Stages

def checked(notes):
    for note in notes:
        if "{word}" in note["text"] and not os.path.exists("{flag}"):
            open("crashed", "w")
            os.kill(os.getpid(), 9)
        yield note

Stages.mentions = lambda self, notes, real=Stages.mentions: real(self, checked(notes))
"""


def accounts(folder):
    return [note for path in sorted(folder.glob("manifest/*.json")) for note in json.loads(path.read_text())["notes"]]


def test_the_parts_are_extracts_output_and_the_manifest_has_every_note(job, notes):
    done = job(f"{BATCH} --jobs 2 --keep ward")
    assert done.stdout == ""
    assert "built from: bundled" in done.stderr
    assert len(list(job.folder.glob("out/part-*.jsonl"))) > 3
    found = job("cat out/part-*.jsonl").stdout
    assert found == job("conch-extract notes.jsonl --keep ward").stdout
    assert accounts(job.folder / "out") == [
        {"doc": note["id"], "mentions": found.count(f'"doc":"{note["id"]}"')} for note in notes
    ]


def test_a_note_gives_the_same_records_shuffled_or_alone(job, notes):
    job.write("shuffled.jsonl", "".join(json.dumps(note) + "\n" for note in random.Random(1).sample(notes, len(notes))))
    found = job("conch-extract notes.jsonl").stdout.splitlines()
    assert sorted(job("conch-extract shuffled.jsonl").stdout.splitlines()) == sorted(found)
    alone = job("conch-extract", json.dumps(notes[77])).stdout.splitlines()
    assert alone == [line for line in found if '"doc":"077"' in line] != []


def test_shards_make_the_same_folder_and_check_knows_when(job, contents):
    job("conch-batch notes.jsonl --out whole")
    job(f"{BATCH} --shard 0/3 & first=$!; {BATCH} --shard 2/3 && wait $first")
    assert "part-00001.jsonl, part-00004.jsonl" in job.error(f"{BATCH} --check")
    job(f"{BATCH} --shard 1/3")
    assert job("conch-batch --out out --check").stdout.startswith("complete: ")
    assert contents(job.folder / "out") == contents(job.folder / "whole")
    job("sed -i 's/absent/abzent/' out/part-00002.jsonl")
    assert "1 of" in job.error(f"{BATCH} --check")


def test_a_second_run_does_only_what_is_missing(job, contents):
    job(BATCH)
    before, times = contents(job.folder / "out"), job("stat -c %i out/part-0000[02].jsonl").stdout
    job("rm out/part-00001.jsonl; truncate -s 10 out/part-00003.jsonl; echo {} > out/manifest/00004.json")
    job(BATCH)
    assert (contents(job.folder / "out"), job("stat -c %i out/part-0000[02].jsonl").stdout) == (before, times)


def test_killed_at_random_moments_it_gives_the_bytes_of_an_undisturbed_run(job, contents):
    job("conch-batch notes.jsonl --out whole")
    rng, kills = random.Random(0), 0
    for _ in range(3):
        there = len(list(job.folder.glob("out/part-*")))
        command = f"{BATCH} --jobs 2".split()
        with subprocess.Popen(command, cwd=job.folder, env=job.environment, start_new_session=True) as batch:
            while batch.poll() is None and len(list(job.folder.glob("out/*part-*"))) <= there:
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.05))
            if batch.poll() is None:
                os.killpg(batch.pid, signal.SIGKILL)
                kills += 1
    job(BATCH)
    assert kills
    assert contents(job.folder / "out") == contents(job.folder / "whole")


def test_results_are_never_mixed(examples):
    batch = "conch-batch notes --out out --abbreviations short.csv"
    examples.write("short.csv", "WRF,fatigue\n")
    examples(f"{batch} && conch-index terms.tsv --out site.conch")
    assert "other settings" in examples(f"{batch} --labels problem", status=1).stderr
    assert "another index" in examples(f"CONCH_INDEX=site.conch {batch}", status=1).stderr
    assert "other settings" in examples(f"echo WRF,fever > short.csv; {batch}", status=1).stderr
    examples.write("short.csv", "WRF,fatigue\n")
    assert "have changed" in examples(f"sed -i s/gout/rash/ notes/ward.txt; {batch}", status=1).stderr
    assert "have changed" in examples.error(f"{batch} --check")


@pytest.mark.parametrize(
    "files",
    [
        {"n/a.txt": b"Has gout.", "n/b.txt": b"secret \xe9t\xe9", "n/c.txt": b"Has asthma."},
        {"n/x.csv": b"id,text\na,Has gout.\nb,secret \xe9t\xe9\nc,Has asthma.\n"},
        {"n/x.jsonl": b'{"id":"a","text":"gout"}\n{"id":"b","text":"secret \xe9"}\n{"id":"c","text":"asthma"}\n'},
    ],
)
def test_a_note_that_is_not_utf8_fails_alone(sh, files):
    for name, content in files.items():
        sh.write(name, content)
    errors = sh("conch-batch n --out out", status=1).stderr
    assert "failed: b: " in errors
    assert "not UTF-8" in errors
    assert "secret" not in errors + sh("cat out/manifest/*").stdout
    assert [span["doc"] for span in sh.records("cat out/part-*")] == ["a", "c"]
    assert "failed: b: " in sh("conch-batch --out out --check", status=1).stderr


def test_a_worker_that_dies_once_costs_nothing(job, contents):
    job("conch-batch notes.jsonl --out whole")
    job.write("sitecustomize.py", CRASH.format(word="gout", flag="crashed"))
    job(f"PYTHONPATH=.:$PYTHONPATH {BATCH} --jobs 2 && test -e crashed")
    assert contents(job.folder / "out") == contents(job.folder / "whole")


def test_a_note_that_kills_every_worker_fails_alone_and_the_next_run_tries_it_again(sh):
    sh.write("notes.csv", "id,text\na,Has gout.\nb,Has secret fever.\nc,Has asthma.\n")
    sh.write("sitecustomize.py", CRASH.format(word="secret", flag="never"))
    errors = sh("PYTHONPATH=.:$PYTHONPATH conch-batch notes.csv --out out", status=1).stderr
    assert "failed: b: a worker died of signal 9, as when memory runs out" in errors
    assert [span["doc"] for span in sh.records("cat out/part-*")] == ["a", "c"]
    assert "failed: 0" in sh("conch-batch notes.csv --out out").stderr
    assert [span["doc"] for span in sh.records("cat out/part-*")] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("notes --out out --shard 2/2", 2, "I from 0"),
        ("- --out out", 2, "takes no pipe"),
        ("notes --out notes/out", 2, "among the notes"),
        ("terms.tsv --out out", 1, "its columns are id, name"),
        ("--out out --check", 1, "job.json is missing"),
    ],
)
def test_refusals(examples, arguments, status, message):
    assert message in examples(f"conch-batch {arguments}", status=status).stderr
    assert not (examples.folder / "out").exists()


def test_the_example_scripts_run(examples):
    examples("bash batch.sh notes by-shell")
    examples("SLURM_ARRAY_TASK_ID=0 SLURM_ARRAY_TASK_COUNT=1 SLURM_CPUS_PER_TASK=2 bash slurm-array.sh notes by-slurm")
    assert examples("cat by-shell/part-*").stdout == examples("cat by-slurm/part-*").stdout != ""


def test_a_part_that_another_run_finishes_and_tidies_meanwhile_is_no_error(tmp_path):
    job = {"format": 1, "version": "", "index": "", "settings": {}, "input": "", "notes": 0, "parts": 1}
    ours, theirs = Folder.begin(tmp_path, job), Folder.begin(tmp_path, job)

    def overtaken():
        theirs.write(0, [b"line\n"], [])
        theirs.tidy([0])
        yield b"line\n"

    ours.write(0, overtaken(), [])
    assert ours.is_intact(0)


def test_a_folder_of_release_1_is_checked_but_not_resumed(sh, contents):
    sh(f"cp -r {Path(__file__).parents[2] / 'fixtures/1/batch'}/* .")
    assert "notes: 2, mentions: 2" in sh("conch-batch notes.csv --out out --check").stdout
    sh("rm out/part-00000.jsonl")
    before = contents(sh.folder / "out")
    assert "begun with conch-tools 0.1.0, whose" in sh("conch-batch notes.csv --out out", status=1).stderr
    assert contents(sh.folder / "out") == before
