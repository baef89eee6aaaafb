# shellcheck shell=bash
# Guests: Debian's kernel under QEMU's software emulation, for the sake of its NFS client.
#
#   test_needs_guests; enter_sandbox "$@"; make_lan
#   guest_start 1
#   check "what it shows" in_guest 1 some_function
#
# A guest has the functions and exported variables that the script had at guest_start. It sees the
# host's files read-only and $SCRATCH writable, and has its own /mnt, /run, /tmp and /var/lib/nfs.
# It keeps file data from outside $SCRATCH for ever, so those files should not change.

# shellcheck source=tests/support/shell/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

guest_modules=(virtio_pci virtio_net 9pnet_virtio 9p nfsv2 nfsv3 nfsv4)
# All but the first three only save time. With norandmaps QEMU can reuse the code it translated.
guest_kernel_options=(console=ttyS0 panic=-1 reboot=t quiet norandmaps mitigations=off
	cryptomgr.notests init_on_alloc=0)
guest_hardware=(-m 768)
declare -a to_guest from_guest guest_pid

test_needs_emulator() {
	test_needs root test "$EUID" = 0
	test_needs "an x86-64 machine" test "$(uname -m)" = x86_64
	test_needs /dev/net/tun test -c /dev/net/tun
	test_needs_programs qemu-system-x86_64 modprobe mount.nfs
}

# Call it before enter_sandbox, since it may have to download the kernel.
test_needs_guests() {
	! in_sandbox || return 0
	test_needs_emulator
	test_needs "Debian's kernel package" "$harness/fetch-kernel"
	GUEST_KERNEL=$("$harness/fetch-kernel")
}

# In place of test_needs_guests, for a kernel that can mount with TLS. Its tlshd is in $TLS_CLIENT.
test_needs_tls_guests() {
	if in_sandbox; then
		export TLS_CLIENT=${GUEST_KERNEL%/*}
		return
	fi
	test_needs_emulator
	test_needs "Debian 13's kernel and tlshd" "$harness/fetch-tls-client"
	GUEST_KERNEL=$("$harness/fetch-tls-client")/kernel
}

# guest_start N [KERNEL-OPTION...]
# Boots guestN (1 to 9) and returns once it takes commands. Call it outside any check.
guest_start() {
	local n=$1 directory=$SCRATCH/guest$1 input output
	rm -rf "$directory"
	mkdir "$directory"
	mkfifo "$directory"/{input,output}
	touch "$directory"/{command-output,console}
	guest_script "$n" >"$directory/script"
	guest_initramfs "$directory/initramfs.d" >"$directory/initramfs"
	ip tuntap add "tap$n" mode tap
	ip link set "tap$n" master lan up

	guest_emulate "$n" "${@:2}" <"$directory/input" >"$directory/output" 2>"$directory/errors" &
	exec {input}<>"$directory/input" {output}<"$directory/output"
	guest_pid[n]=$! to_guest[n]=$input from_guest[n]=$output
	guest_await "$n"
}

# guest_kill N: stops it as a power cut would. It can be started again.
guest_kill() {
	kill -s KILL "${guest_pid[$1]}"
	eventually ip link delete "tap$1"
}

# in_guest N COMMAND...
# Runs COMMAND in the guest as a check would, with its output and its status. To keep two guests
# busy at once, put this call in the background.
in_guest() {
	local n=$1 outcome output=$SCRATCH/guest$1/command-output
	: >"$output"
	shift
	echo "${*@Q}" >&"${to_guest[n]}"
	guest_await "$n"
	cat "$output"
	return "$outcome"
}

# on_host COMMAND...
# For a command in a guest to call: runs COMMAND on the host, with its output and its status.
on_host() {
	local outcome
	echo "run ${*@Q}" >&3
	read -r outcome <&3
	cat "$SCRATCH/$HOSTNAME/host-output"
	return "$outcome"
}

# mount_version_2 SERVED-DIRECTORY MOUNT-POINT [OPTIONS]: in a guest. Debian's mount.nfs would refuse.
mount_version_2() {
	"$GUEST_KERNEL/bin/busybox" mount -i -t nfs -o "vers=2,proto=tcp,addr=$SERVER${3:+,$3}" \
		"$SERVER:$1" "$2"
	contains 'vers=2,' "$(findmnt --noheadings -o OPTIONS "$2")"
}

# Serves the guest's on_host calls until its command ends, and sets $outcome.
guest_await() {
	local directory=$SCRATCH/guest$1 verb rest status
	while read -r -t "${GUEST_SECONDS:-300}" verb rest <&"${from_guest[$1]}"; do
		if [[ $verb == finished ]]; then
			outcome=$rest
			return
		fi
		strictly eval "$rest" &>"$directory/host-output"
		echo "$status" >&"${to_guest[$1]}"
	done
	# A late answer would be taken for that of the next command.
	kill -s KILL "${guest_pid[$1]}" || true
	echo "guest$1 has died or hangs" >&2
	cat "$directory"/{command-output,errors} >&2
	sed '/Kernel panic/q' "$directory/console" | tail -n 20 >&2
	return 1
}

# The guest's main loop. The second serial port carries one line for each command and answer.
guest_serve() {
	local command status=0
	exec 3<>/dev/ttyS1
	stty raw -echo <&3
	while echo "finished $status" >&3 && read -r command <&3; do
		strictly eval "$command" </dev/null &>>"$SCRATCH/$HOSTNAME/command-output"
	done
}

guest_script() {
	export -p
	declare -f
	cat <<-END
		set -euo pipefail
		shopt -s inherit_errexit
		HOSTNAME=guest$1 HOME=/tmp
		echo guest$1 >/proc/sys/kernel/hostname
		ip link set lo up
		ip link set eth0 up
		ip address add $(guest_address "$1")/${LAN#*/} dev eth0
		[[ ! -d /proc/sys/net/ipv6 ]] || ip address add ${LAN6%/*}$1/${LAN6#*/} dev eth0 nodad
		cd /tmp
		guest_serve
	END
}

# guest_initramfs DIRECTORY: fills DIRECTORY, and prints it as an archive. Modules for Intel's
# processors would not load in the emulated one.
guest_initramfs() (
	mkdir -p "$1"/{bin,modules,proc,root}
	cd "$1"
	cp "$GUEST_KERNEL/bin/busybox" bin
	cp "$harness/guest-init" init
	echo "$SCRATCH" >scratch-path
	modprobe --config /dev/null --dirname "$GUEST_KERNEL" --show-depends \
		--set-version "$(ls "$GUEST_KERNEL/lib/modules")" --all "${guest_modules[@]}" |
		sed -n 's/^insmod \(.*\.ko[^ ]*\).*/\1/p' | awk '!seen[$0]++ && !/-intel/' >module-paths
	xargs -d '\n' cp -t modules <module-paths
	find modules -name '*.xz' -exec unxz {} + # which would take the guest seconds
	sed -i 's/\.xz$//' module-paths
	find . | bin/busybox cpio -o -H newc 2>/dev/null
)

guest_emulate() {
	local n=$1 directory=${SCRATCH//,/,,}/guest$1 shared=security_model=none,multidevs=remap
	exec qemu-system-x86_64 -accel tcg "${guest_hardware[@]}" -nodefaults -display none -no-reboot \
		-kernel "$GUEST_KERNEL/vmlinux" -initrd "$SCRATCH/guest$n/initramfs" \
		-append "${guest_kernel_options[*]} ${*:2} -- guest$n" \
		-chardev "file,id=console,path=$directory/console" -serial chardev:console \
		-serial stdio \
		-netdev "tap,id=lan,ifname=tap$n,script=no,downscript=no" \
		-device "virtio-net-pci,netdev=lan,mac=02:00:00:00:00:0$n,romfile=" \
		-virtfs "local,mount_tag=host,path=/,readonly=on,$shared" \
		-virtfs "local,mount_tag=scratch,path=${directory%/*},$shared"
}
