# shellcheck shell=bash

# Podman would raise these limits, which root may not do on every machine.
# shellcheck disable=SC2034 # for the scripts that source this
podman_limits=(--ulimit "nofile=$(ulimit -Hn)" --ulimit "nproc=$(ulimit -Hu)")

# private_podman
# For a private mount namespace: hides the machine's own images, containers and networks, and keeps
# new ones in memory. It needs no systemd, and takes runc because crun does not support a mix of
# cgroup versions. The capabilities and the seccomp filter stay Debian's defaults.
private_podman() {
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	mount -t tmpfs tmpfs /dev/shm
	mkdir /var/lib/{nfs,networks} # a guest mounts on the first
	export CONTAINERS_CONF=/var/lib/containers.conf CONTAINERS_STORAGE_CONF=/var/lib/storage.conf
	cat >"$CONTAINERS_STORAGE_CONF" <<-'END'
		[storage]
		driver = "overlay"
		graphroot = "/var/lib/containers/storage"
		runroot = "/var/lib/containers/run"
	END
	sed -e '/^\[containers\]/a cgroups = "no-conmon"\nlog_driver = "k8s-file"' \
		-e '/^\[engine\]/a cgroup_manager = "cgroupfs"\nevents_logger = "none"' \
		-e '/^\[engine\]/a runtime = "runc"\ntmp_dir = "/var/lib/containers/tmp"' \
		-e '/^\[network\]/a network_config_dir = "/var/lib/networks"' \
		/usr/share/containers/containers.conf >"$CONTAINERS_CONF"
}
