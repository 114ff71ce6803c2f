#!/usr/bin/env bash
# Compresses a file or a folder without GPUs, on 16 ranks of 4 threads.
#
#   sbatch --account=ACCOUNT jobs/compress-cpu.sbatch field.h5 [wavecompress options]
#
#SBATCH --job-name=wavecompress-cpu
#SBATCH --output=%x-%j.log
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=4
#SBATCH --time=02:00:00
set -euo pipefail

program=${WAVECOMPRESS:-$(command -v wavecompress || echo build/wavecompress)}
# With PMIx's default store, MPI_Init can crash where the nodes have unequal numbers of ranks.
export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}

srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "$program" compress --device cpu --threads "$SLURM_CPUS_PER_TASK" "$@"
