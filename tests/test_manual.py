import re
import shutil
from pathlib import Path

import pytest

from recipes.manual import FOLDER, pages

ROOT = Path(__file__).parent.parent
SOURCES = sorted((FOLDER / "source").glob("*.txt"))


def test_the_pages_are_up_to_date():
    assert {path.name: path.read_text() for path in FOLDER.glob("*.[157]")} == pages(), "run: make man"


def test_every_command_has_a_page_and_is_listed_in_the_overview():
    overview = (FOLDER / "source/conch-tools.7.txt").read_text()
    for launcher in (ROOT / "bin").glob("conch-*"):
        assert f"{launcher.name}.1" in pages()
        assert f"{launcher.name}(1)\t" in overview


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_the_examples_run(examples, source):
    commands = re.findall(r"^    \$ (.*)", source.read_text(), re.MULTILINE)
    assert commands
    assert examples("set -e\n" + "\n".join(commands)).stdout


def test_the_readme_shows_what_the_demo_prints(examples):
    pipe = "conch-chunk hospital.txt | conch-compose | conch-link | conch-assert | conch-qualify"
    note, table = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert (note, table) == (examples("cat hospital.txt").stdout, examples(f"{pipe} | python table.py").stdout)


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_recipe_gives_its_answer(examples):
    page = (ROOT / "docs/recipe.md").read_text()
    (answer,) = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    printed = [examples(code).stdout for code in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)]
    assert printed[1] == answer
