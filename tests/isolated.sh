#!/usr/bin/env bash
# Runs a command with DDS kept on loopback, in a network namespace of its own where that is allowed.
set -euo pipefail
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST

enter=(unshare --net --mount)
[ "$(id -u)" = 0 ] || enter+=(--map-root-user)
prepare='ip link set lo up && mount -t tmpfs tmpfs /dev/shm'
if "${enter[@]}" bash -c "$prepare" 2> /dev/null; then
    exec "${enter[@]}" bash -c "$prepare"' && exec "$@"' -- "$@"
fi
exec "$@"
