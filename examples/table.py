"""Print span records from stdin as a table: an example of reading the pipe's output."""

import json
import sys

print(f"{'phrase':36}{'label':11}{'assertion':14}{'id':30}concept")
for line in sys.stdin:
    span = json.loads(line)
    phrase = " ".join(span["text"].split())
    print(f"{phrase:35} {span['label']:11}{span['assertion']:14}{span['cui'] or '-':29} {span['name'] or '-'}")
