import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "conch_tools"


def test_imports_run_one_way_between_the_packages():
    imported = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("conch_tools."):
                imported[own] |= {node.module.split(".")[1]} - {own}
    assert "cli" not in set().union(*imported.values())
    assert {"cli", "schema"} < set(TopologicalSorter(imported).static_order())  # a cycle raises an error
