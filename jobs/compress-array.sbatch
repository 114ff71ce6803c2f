#!/usr/bin/env bash
# Compresses a folder of time steps, shared out over the tasks of a job array. Files that are up to date are
# skipped, so submit it again after a time limit, or when steps have been added or written anew.
#
#   sbatch --account=ACCOUNT jobs/compress-array.sbatch INPUT_FOLDER OUTPUT_FOLDER [wavecompress options]
#
#SBATCH --job-name=wavecompress-array
#SBATCH --output=%x-%A-%a.log
#SBATCH --array=0-7
#SBATCH --ntasks=4
#SBATCH --time=02:00:00
set -euo pipefail

program=${WAVECOMPRESS:-$(command -v wavecompress || echo build/wavecompress)}
# With PMIx's default store, MPI_Init can crash where the nodes have unequal numbers of ranks.
export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}

refuse() {
    echo "$*" >&2
    exit 2
}

(($# >= 2)) || refuse "Give an input folder and an output folder."
inputs=$1 outputs=$2
shift 2
((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 == SLURM_ARRAY_TASK_COUNT)) ||
    refuse "--array must be one unbroken range, such as 0-7, or some files would have no task."

shopt -s nullglob extglob
files=("$inputs"/!(*.wc).@(h5|hdf5|he5|nc|nc4))
((${#files[@]})) || refuse "There are no .h5, .hdf5, .he5, .nc or .nc4 files in $inputs."
mkdir -p "$outputs"

status=0
for input in "${files[@]}"; do
    name=${input##*/}
    # Going by the name keeps a file with the same task when others appear while the array waits or runs.
    read -r hash _ < <(cksum <<<"$name")
    ((hash % SLURM_ARRAY_TASK_COUNT == SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN)) || continue

    output=$outputs/${name%.*}.wc.${name##*.}
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
        "$program" compress "$input" -o "$output" --update "$@" || status=1
done
exit "$status"
