"""Tests run the real commands, through real pipes, in a scratch folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
UNSET = ("CONCH_INDEX", "PYTHONDONTWRITEBYTECODE")  # without bytecode, every command would start slowly

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


class Shell:
    """Runs a bash command line in `folder`, with the checkout's commands on the PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **{name: value for name, value in os.environ.items() if name not in UNSET},
            "PATH": os.pathsep.join([str(ROOT / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": str(ROOT),
            "CONCH_CACHE": str(ROOT / "build" / "cache"),
        }

    def __call__(self, command, stdin="", status=0):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.environment,
            timeout=400,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def records(self, command, stdin=""):
        return [json.loads(line) for line in self(command, stdin).stdout.split("\n") if line]

    def error(self, command, stdin="", status=1):
        """The one line that a failing command prints."""
        (line,) = self(command, stdin, status).stderr.splitlines()
        assert "unexpected" not in line
        return line

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(scope="module")
def module_sh(tmp_path_factory):
    """A shell whose folder lasts for a whole test file, for things that are slow to build."""
    return Shell(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module")
def mentions(module_sh):
    """Runs notes through the default pipe at once, and gives each note's mentions by its text."""

    def run(notes, link="", chunk=""):
        given = "".join(json.dumps({"id": str(n), "text": note}) + "\n" for n, note in enumerate(notes))
        found = module_sh.records(f"conch-chunk {chunk} | conch-compose | conch-link {link}", given)
        return {note: [span for span in found if span["doc"] == str(n)] for n, note in enumerate(notes)}

    return run


@pytest.fixture
def examples(sh):
    """A shell in a copy of the examples folder."""
    shutil.copytree(ROOT / "examples", sh.folder, dirs_exist_ok=True)
    return sh
