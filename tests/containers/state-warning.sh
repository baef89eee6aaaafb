#!/bin/bash
# When the daemon warns that its state directory will not outlive the container. image.sh has the
# case of a real container's own filesystem.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs mkfs.ext4
enter_sandbox "$@"

# warning_with [VARIABLE=VALUE]: where the log says that the state directory is.
warning_with() (
	(($# == 0)) || export "${1?}"
	daemon_start --portmap off "$SCRATCH/export"
	daemon_stop
	daemon_log | sed -n 's/.*warning: the state directory .* is \(.*\), so it will not outlive.*/\1/p'
)

# warns PLACE [VARIABLE=VALUE]
warns() {
	local place
	place=$(warning_with "${@:2}")
	same "$1" "$place"
}

# state_on NAME MOUNT-ARGUMENT...
state_on() {
	DAEMON=$1
	mkdir -p "$(daemon_directory)/state"
	mount "${@:2}" "$(daemon_directory)/state"
}

through_a_link() {
	DAEMON=linked
	mkdir "$(daemon_directory)"
	ln -s "$SCRATCH/pod/state" "$(daemon_directory)/state"
	warns "on an emptyDir volume" container=oci
}

# $SCRATCH may itself be a tmpfs.
truncate --size 128M "$SCRATCH/disk"
mkfs.ext4 -q "$SCRATCH/disk"
mkdir "$SCRATCH"/{export,host}
mount -o loop "$SCRATCH/disk" "$SCRATCH/host"
mkdir -p "$SCRATCH"/host/{volume,kubernetes.io~empty-dir/state}

state_on memory -t tmpfs tmpfs
check "a tmpfs in a container gets the warning" warns "in memory" container=podman
check "so does one in a pod" warns "in memory" KUBERNETES_SERVICE_HOST=192.0.2.1
check "an ordinary machine gets none" warns ""
check "nor does a system container" warns "" container=lxc

state_on pod --bind "$SCRATCH/host/kubernetes.io~empty-dir/state"
check "an emptyDir volume gets it" warns "on an emptyDir volume" KUBERNETES_SERVICE_HOST=192.0.2.1
check "a symbolic link does not hide that" through_a_link

state_on lasting --bind "$SCRATCH/host/volume"
check "a volume on a disk gets none" warns "" container=docker
daemon_log_if_failed
end_tests
