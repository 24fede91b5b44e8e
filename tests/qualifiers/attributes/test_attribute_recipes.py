import re
import shutil
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs/attribute-recipes.md"


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_recipes_give_their_answers(examples):
    page = PAGE.read_text()
    printed = [examples(f"set -e\n{code}").stdout for code in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)]
    assert printed == ["", *re.findall(r"```text\n(.*?)```", page, re.DOTALL)]
