#!/usr/bin/env bash
# Runs a command beside a private Slurm on loopback: one node with 64 CPUs and 64 stand-ins for GPUs.
set -euo pipefail
# shellcheck source=tests/cluster/isolate.sh
source "$(dirname "$0")/isolate.sh"
require munged slurmctld slurmd sbatch

# The C library resolves no IPv4 name while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
hostname node1
set_hosts <<<"127.0.0.1 node1 localhost"

# Settings of a job or site that the tests run in must not carry over.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
export SLURM_CONF=$scratch/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=node1(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=120
GresTypes=gpu
NodeName=node1 NodeAddr=127.0.0.1 CPUs=64 Gres=gpu:64
PartitionName=main Nodes=node1 Default=YES State=UP
EOF
echo "CgroupPlugin=cgroup/v1" >"$scratch/cgroup.conf"
echo "Name=gpu File=$scratch/gpu[0-63]" >"$scratch/gres.conf"
for gpu in {0..63}; do
    mknod "$scratch/gpu$gpu" c 1 3 || skip "making device files is not allowed."
done
mkdir "$scratch/state" "$scratch/spool"

wait_until() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    echo "Slurm did not start." >&2
    tail -n 20 "$scratch"/*.log >&2
    exit 1
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]
}

(umask 077 && head -c 1024 /dev/urandom >"$scratch/munge.key")
munged --foreground --force --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
    --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" &>"$scratch/munged.log" &
wait_until test -S "$scratch/munge.socket"
slurmctld -D &>/dev/null &
slurmd -D &>/dev/null &
wait_until node_is_idle

"$@"
