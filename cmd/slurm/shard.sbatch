#!/usr/bin/env bash
#SBATCH --job-name=diffmap-shard
#SBATCH --requeue
#SBATCH --open-mode=append
# One task of the array that submit starts. Arguments: SHARDS FOLDER FILE [options].
# The count is an argument so that an array of a few tasks can fill in missing parts.
exec diffmap neighbors --shard "$SLURM_ARRAY_TASK_ID/$1" -o "$2" "${@:3}"
