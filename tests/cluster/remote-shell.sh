#!/usr/bin/env bash
# Stands in for ssh among the hosts of with-hosts.sh: remote-shell.sh HOST COMMAND...
set -euo pipefail
host=$1
shift
exec ip netns exec "$host" unshare --uts --ipc --mount \
    bash -c "hostname $host && mount -t tmpfs tmpfs /dev/shm || exit; $*"
