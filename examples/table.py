"""Print span records from stdin as a table: an example of reading the pipe's output."""

import json
import sys

for line in sys.stdin:
    span = json.loads(line)
    values = (
        " ".join(str(attribute[field]) for field in ("kind", "value", "unit") if field in attribute)
        for attribute in span["attributes"]
        if "value" in attribute and attribute["kind"] != "site"
    )
    phrase, state = " ".join(span["text"].split()), span["status"] or span["assertion"]
    print(f"{phrase:16} {state:13} {span['code'] or '-':16} {', '.join(values)}".rstrip())
