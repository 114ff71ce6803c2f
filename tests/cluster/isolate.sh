# shellcheck shell=bash
# Starts the script that sources this anew, with a network, mounts, host name and process table of its own.
# Nothing in there can reach another machine or outlive the script. Where that is not allowed, it is a skip.

skip() {
    echo "Skipped: $*"
    exit 77
}

require() {
    local tool
    for tool in "$@"; do
        command -v "$tool" >/dev/null || skip "$tool is not installed."
    done
}

PATH=$PATH:/usr/sbin:/sbin
if [[ ${WC_ISOLATED:-} != "$$" ]]; then
    require unshare ip
    isolated=(unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc)
    "${isolated[@]}" ip link set lo up 2>/dev/null || skip "making namespaces takes root's privileges."
    WC_ISOLATED=1 exec "${isolated[@]}" "$0" "$@"
fi

scratch=$(mktemp -d)
chmod 755 "$scratch"
trap 'rm -rf "$scratch" || true' EXIT
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
ip link set lo up

# Makes the lines on standard input the only names that resolve.
set_hosts() {
    cat >"$scratch/hosts"
    mount --bind "$scratch/hosts" /etc/hosts
}
