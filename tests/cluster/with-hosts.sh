#!/usr/bin/env bash
# Runs a command on host1 of three hosts that are network namespaces on one bridge. They share their files,
# as on a cluster, but not their shared memory, and mpirun reaches host2 and host3 through remote-shell.sh.
set -euo pipefail
# shellcheck source=tests/cluster/isolate.sh
source "$(dirname "$0")/isolate.sh"

ip link add switch type bridge || skip "this kernel has no bridges."
ip link set switch up
for number in 1 2 3; do
    host=host$number
    ip netns add "$host"
    ip link add "port$number" type veth peer name eth0 netns "$host" || skip "this kernel has no veth."
    ip link set "port$number" master switch up
    ip -n "$host" address add "10.77.0.$number/24" dev eth0
    ip -n "$host" link set eth0 up
    ip -n "$host" link set lo up
done
set_hosts <<EOF
127.0.0.1 localhost
10.77.0.1 host1
10.77.0.2 host2
10.77.0.3 host3
EOF

remote_shell=$(realpath "$(dirname "$0")/remote-shell.sh")
export OMPI_MCA_plm_rsh_agent=$remote_shell PRTE_MCA_plm_ssh_agent=$remote_shell OMPI_MCA_btl=self,tcp
"$remote_shell" host1 "${@@Q}"
