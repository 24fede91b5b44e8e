"""The bundled index is built again whenever anything that it is built from changes."""

import json
from pathlib import Path

from conch_tools import data
from conch_tools.index.default import BUILT_WITH

PACKAGE = data.ENGLISH.parents[1]
WITHOUT_EFFECT = {"__init__.py", "errors.py", "reporting.py", "text/__init__.py"}
WATCHED_BUILD = """
import json, sys
from pathlib import Path
opened = set()
sys.addaudithook(lambda event, arguments: event == "open" and opened.add(str(arguments[0])))
from conch_tools.index.build import BuildSettings, build_index
build_index(["META"], Path("site.conch"), BuildSettings())
print(json.dumps([*opened, *(getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))]))
"""


def test_the_fingerprint_covers_every_module_and_file_that_a_build_reads(sh, site):
    names = {"C1": "Gout", "C2": "Smoker", "C3": "Not present", "C4": "aids"}
    site.release([site.atom(*row) for row in names.items()], dict.fromkeys(names, "T033"))
    sh.write("build.py", WATCHED_BUILD)
    used = {Path(path) for path in json.loads(sh("python build.py").stdout) if "__pycache__" not in path}
    covered = {path for pattern in BUILT_WITH for path in PACKAGE.glob(pattern)} | {data.VECTORS, data.GRAPH}
    assert data.ENGLISH / "substance-use.txt" in used
    missing = {str(path.relative_to(PACKAGE)) for path in used - covered if path.is_relative_to(PACKAGE)}
    assert {path for path in missing if not path.startswith("index/beam.")} <= WITHOUT_EFFECT  # it only searches
