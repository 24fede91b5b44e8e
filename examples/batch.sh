#!/usr/bin/env bash
# All the cores of one machine: batch.sh NOTES FOLDER
# After a kill, run it again. Set CONCH_INDEX first to use UMLS.
set -euo pipefail

conch-batch "$1" --out "$2" --jobs "$(getconf _NPROCESSORS_ONLN)"
conch-batch --out "$2" --check
