"""Train the bundled finder, in about ten minutes on one core with --bfloat16."""

import argparse
from pathlib import Path

from conch_tools.training.fitting import seeded
from recipes import datasets
from recipes.finder.stages import distil, gather, label_by_teachers, train_teachers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, required=True)
parser.add_argument("--bfloat16", action="store_true", help="quicker on a processor that has it, and slow on others")
arguments = parser.parse_args()

random, materials, bfloat16 = seeded(0, 1), gather(datasets.FOLDER), arguments.bfloat16
taught = label_by_teachers(materials, train_teachers(materials, bfloat16, random), bfloat16)
distil(materials, taught, bfloat16, random).save(arguments.out)
