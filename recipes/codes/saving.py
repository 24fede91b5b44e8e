"""Writes the file that linking/coding/tables.py reads as a Table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from conch_tools.linking.coding.tables import KIND
from conch_tools.storage import model_file
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import BytesPacker, key_hashes, pack_keys


def save_table(path: Path, settings: Mapping[str, Any], records: Mapping[str, Any]) -> None:
    """Keys whose records are equal share one copy."""
    packer, numbers, positions = BytesPacker(), dict[bytes, int](), []
    for packed in map(msgpack.packb, records.values()):
        if packed not in numbers:
            numbers[packed] = len(packer)
            packer.add(packed)
        positions.append(numbers[packed])
    keys = pack_keys(key_hashes(records), np.array(positions))
    model_file.save(path, KIND, settings, nest("keys", keys) | nest("records", packer.arrays()))
