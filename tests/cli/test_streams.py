"""--out, and stdin, stdout and stderr in odd states. All notes here are invented."""

import errno
import json

import pytest

from conch_tools.errors import describe

SPAN = '{"doc":"n","start":4,"end":8,"text":"gout"}\n'
COPY = "conch-convert spans.jsonl --to jsonl --out"


@pytest.fixture
def sh(sh):
    sh.write("notes/n.txt", "Has gout.")
    sh.write("spans.jsonl", SPAN)
    return sh


def test_a_private_file_or_folder_stays_private(sh):
    sh(f"umask 022; touch old; chmod 640 old; mkdir -m 700 folder; {COPY} old; {COPY} new")
    sh("umask 022; conch-convert spans.jsonl --notes notes --to brat --out folder")
    assert sh("stat -c %a old new folder; cat old").stdout == f"640\n644\n700\n{SPAN}"


def test_a_symlink_a_fifo_and_a_device_are_written_through(sh):
    assert sh(f"ln -s real link; {COPY} link; test -L link && cat real").stdout == SPAN
    assert sh(f"mkfifo fifo; timeout 60 cat fifo & {COPY} fifo; wait; test -p fifo").stdout == SPAN
    assert sh(f"echo first > log; {COPY} /dev/stdout >> log; cat log").stdout == f"first\n{SPAN}"


@pytest.mark.parametrize(
    "command",
    [
        "conch-convert spans.jsonl --to bio --notes notes/n.txt --out notes/../notes/n.txt",
        "conch-view spans.jsonl --notes notes --out notes/n.txt",
        "conch-convert --to csv --out spans.jsonl < spans.jsonl",
        "conch-train vectors notes/n.txt --out notes/n.txt",
    ],
)
def test_the_input_is_never_the_output(sh, command):
    assert "is also the input" in sh.error(command, status=2)
    assert sh("cat spans.jsonl notes/n.txt").stdout == SPAN + "Has gout."


@pytest.mark.parametrize("command", ["conch-tokenize <&-", "conch-tokenize notes >&-", "conch-view spans.jsonl >&-"])
def test_a_closed_stdin_or_stdout_is_named(sh, command):
    assert "stdin or stdout is closed" in sh.error(command)


def test_with_a_closed_stderr_no_warning_enters_the_records(sh):
    sh.write("notes/empty.txt", "")
    assert json.loads(sh("conch-tokenize notes 2>&-").stdout)["text"] == "Has gout."


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        RuntimeError("Not enough memory: loadIndex failed to allocate level0"),
        ImportError("libx.so: failed to map segment from shared object"),
    ],
)
def test_a_failed_allocation_is_called_that(error):
    assert describe(error).startswith("out of memory")


def test_the_quick_exit_runs_exit_handlers_and_flushes_what_they_print(sh):
    script = """
import atexit, typer
from conch_tools.cli.running import new_app, run

app = new_app()

@app.command()
def main():
    atexit.register(print, "cleaned up", end="")
    raise typer.Exit(3)

run(app)
"""
    assert sh("env -u PYTHONUNBUFFERED python -", script, status=3).stdout == "cleaned up"
