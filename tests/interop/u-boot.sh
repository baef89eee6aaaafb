#!/bin/bash
# U-Boot loads files with its nfs command, over UDP. It tries version 2, and then version 3.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"

firmware=/usr/lib/u-boot/qemu_arm/u-boot.bin # those for x86 lack the command
load_address=41000000

test_needs u-boot-qemu test -f "$firmware"
# Debian 13 builds all of them without it, and there is nothing to install instead.
if ! grep -q 'using NFS protocol' "$firmware"; then
	skip "U-Boot loads files" "this U-Boot has no nfs command"
	end_tests
fi
test_needs /dev/net/tun test -c /dev/net/tun
test_needs_programs gzip qemu-system-arm
enter_sandbox "$@"
EXPORT=$SCRATCH/export

# read_until TEXT: prints what the console shows before it.
read_until() {
	local shown='' letter
	until [[ $shown == *"$1" ]]; do
		read -r -N 1 -t 120 letter <&"$console" || { echo "no '$1' in: $shown" >&2; return 1; }
		shown+=$letter
	done
	tr -d '\r' <<<"${shown%"$1"}"
}

# at_prompt COMMAND: prints its output.
at_prompt() {
	echo "$1" >&"$keyboard"
	read_until $'\n=> '
}

power_on() {
	ip tuntap add tap1 mode tap
	ip link set tap1 master lan up
	mkfifo "$SCRATCH"/{keyboard,console}
	qemu-system-arm -machine virt -accel tcg -m 128 -nodefaults -display none -no-reboot \
		-bios "$firmware" -serial stdio \
		-netdev tap,id=lan,ifname=tap1,script=no,downscript=no \
		-device virtio-net-device,netdev=lan <"$SCRATCH/keyboard" >"$SCRATCH/console" &
	exec {keyboard}<>"$SCRATCH/keyboard" {console}<"$SCRATCH/console"
	read_until 'stop autoboot'
	at_prompt ''
	at_prompt "setenv ipaddr $(guest_address 1); setenv netmask 255.255.255.0"
}

# A gzip file ends with the CRC-32 of its contents, and their length.
crc32_of() {
	gzip <"$1" | tail -c 8 | od -A n -N 4 -t x4 --endian little | xargs
}

# loads PATH
loads() {
	local size
	size=$(stat -L -c %s "$EXPORT/$1")
	at_prompt "mw.b $load_address 0 $(printf %x "$size")"
	contains "^Bytes transferred = $size " "$(at_prompt "nfs $load_address $SERVER:$EXPORT/$1")"
	contains "==> $(crc32_of "$EXPORT/$1")$" "$(at_prompt "crc32 $load_address \$filesize")"
}

check_loading() {
	check "$1: a file is loaded" loads boot/kernel
	check "$1: a relative link is followed" loads boot/current
	check "$1: a link into another directory is followed" loads latest
	check "$1: an absolute link is followed" loads absolute
}

make_lan
mkdir -p "$EXPORT/boot"
seq 20000 >"$EXPORT/boot/kernel"
ln -s kernel "$EXPORT/boot/current"
ln -s boot/kernel "$EXPORT/latest"
ln -s "$EXPORT/boot/kernel" "$EXPORT/absolute"
power_on >/dev/null

daemon_start --allow "$LAN" "$EXPORT"
check_loading "by default"
for version in 2 3; do
	daemon_stop
	daemon_start --allow "$LAN" --nfs-versions "$version" "$EXPORT"
	check_loading "with only NFSv$version"
done
daemon_log_if_failed
end_tests
