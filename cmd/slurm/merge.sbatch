#!/usr/bin/env bash
#SBATCH --job-name=diffmap-merge
#SBATCH --kill-on-invalid-dep=yes
# The job that follows the array. Arguments: FOLDER FILE [options].
exec diffmap embed --neighbors-from "$1" "${@:2}"
