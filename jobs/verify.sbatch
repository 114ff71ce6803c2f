#!/usr/bin/env bash
# Checks a compressed file or folder against its original. The job fails if a bound is missed.
#
#   sbatch --account=ACCOUNT [--dependency=afterok:JOB] jobs/verify.sbatch field.h5 field.wc.h5 [options]
#
#SBATCH --job-name=wavecompress-verify
#SBATCH --output=%x-%j.log
#SBATCH --ntasks=16
#SBATCH --time=01:00:00
set -euo pipefail

program=${WAVECOMPRESS:-$(command -v wavecompress || echo build/wavecompress)}
# With PMIx's default store, MPI_Init can crash where the nodes have unequal numbers of ranks.
export PMIX_MCA_gds=${PMIX_MCA_gds:-hash}

srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "$program" verify "$@"
