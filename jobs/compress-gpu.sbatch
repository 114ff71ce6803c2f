#!/usr/bin/env bash
# Compresses a file or a folder on 64 ranks with a GPU each, on as many nodes as that takes. It fails if
# a rank cannot use its GPU.
#
#   sbatch --account=ACCOUNT jobs/compress-gpu.sbatch field.h5 [wavecompress options]
#
#SBATCH --job-name=wavecompress-gpu
#SBATCH --output=%x-%j.log
#SBATCH --ntasks=64
#SBATCH --gpus-per-task=1
#SBATCH --time=01:00:00
set -euo pipefail

program=${WAVECOMPRESS:-$(command -v wavecompress || echo build/wavecompress)}
# With PMIx's default store, MPI_Init can crash where the nodes have unequal numbers of ranks.
export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}

srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "$program" compress --device cuda "$@"
