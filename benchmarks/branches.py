"""What `--under` keeps of the sample notes' mentions, for 25 drug classes and 25 diseases.

branches.tsv has the members of each among the concepts that those notes mention, as a model judged them.
`--errors` lists the members that are missed, and the concepts that are kept but are no members.
"""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.running import MTSAMPLES, print_table, records
from conch_tools.index.default import bundled_index, open_index
from recipes.vocabulary.table import read_rows


def main() -> None:
    mentions = Counter(span["cui"] for span in records(f"conch-extract {MTSAMPLES}"))
    index = open_index(bundled_index())
    rows = []
    for _, (root, name, listed) in read_rows(Path(__file__).with_suffix(".tsv")):
        members = {root, *listed.split()} & mentions.keys()
        kept = {index.concept(number).id for number in index.branches([root], name)} & mentions.keys()
        share = sum(mentions[cui] for cui in kept & members) / sum(mentions[cui] for cui in members)
        rows.append([name, len(members), len(kept & members) / len(members), share, len(kept - members)])
        for cui in sorted(kept ^ members) if "--errors" in sys.argv else ():
            print(name, "keeps" if cui in kept else "misses", cui, index.with_id_or_code(cui)[0].name, sep="\t")
    print_table("Branches", ["branch", "members", "kept", "of their mentions, kept", "others kept"], rows)


if __name__ == "__main__":
    main()
