#!/usr/bin/env bash
# A shard for each task of an array: sbatch slurm-array.sh NOTES FOLDER
# Both paths, and $CONCH_INDEX, must be on a shared file system. Submit it again to finish what is missing.
# Afterwards: conch-batch --out FOLDER --check
#SBATCH --job-name=conch
#SBATCH --array=0-15
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=4:00:00
#SBATCH --requeue
set -euo pipefail

conch-batch "$1" --out "$2" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --jobs "$SLURM_CPUS_PER_TASK"
