#!/bin/bash
# What only version 4 gives the Linux client: its paths, its owners, and the operations of 4.2.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_programs fallocate flock getfattr jq mkfs.xfs rsync setpriv sqlite3 ss xfs_io
test_needs "loop devices" test -c /dev/loop-control
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/srv/export XFS=$SCRATCH/srv/xfs MIB=$((2 ** 20))

# serve EXPORTS [FLAG...]: on the host, in place of the daemon that runs.
serve() {
	in_guest 1 unmount
	daemon_stop
	echo "$1" >"$SCRATCH/exports"
	daemon_start --exports "$SCRATCH/exports" "${@:2}"
}

# The tests run in the guest.

# Paths

the_root_leads_only_to_its_exports() {
	mount_afresh server:/
	same "export xfs" "$(cd "/mnt$SCRATCH/srv" && echo *)"
	same srv "$(ls "/mnt$SCRATCH")"
	contains 'Read-only file system' "$(fails mkdir "/mnt$SCRATCH/new" 2>&1)"
	same film "$(<"/mnt$EXPORT/media/film")"
	same xfs "$(<"/mnt$XFS/name")"
	cd /
	umount --recursive /mnt"$XFS" /mnt"$EXPORT"
}

# mounts_as SOURCE FILE: the first line of the file is its name.
mounts_as() {
	mount_afresh "server:$1"
	contains ",vers=${VERSION:-4.2}," "$(mount_options)"
	same "${2##*/}" "$(<"/mnt/$2")"
}

short_and_full_paths() {
	mounts_as /media film
	mounts_as / media/film
	mounts_as "$EXPORT" media/film
	mounts_as "$EXPORT/media" film
}

# gets_version VERSION: what a mount with no option ends with.
gets_version() {
	unmount
	mount -t nfs -o nolock "server:$EXPORT" /mnt
	contains ",vers=$1," "$(mount_options)"
	same film "$(</mnt/media/film)"
}

falls_back_to() {
	serve "$EXPORT $LAN" --nfs-versions "$2"
	in_guest 1 gets_version "$1"
}

# Attributes

owners_are_numbers() {
	local name=owned$VERSION
	on_host install -o 54321 -g 4000000000 /dev/null "$EXPORT/$name"
	mount_afresh
	contains ' 54321 4000000000 ' "$(ls -n "/mnt/$name")"
	chown 3000000000:12345 "/mnt/$name"
	same 3000000000:12345 "$(on_host stat -c %u:%g "$EXPORT/$name")"
	same 3000000000:12345 "$(stat -c %u:%g "/mnt/$name")"
}

# The verifier of an exclusive creation is kept in the times, until the client sets them.
an_exclusive_file_has_the_time() {
	local name=exclusive$VERSION before after time
	mount_afresh
	before=$(on_host date +%s)
	dd of="/mnt/$name" conv=excl status=none
	after=$(on_host date +%s)
	for time in $(on_host stat -c '%X %Y' "$EXPORT/$name"); do
		((before - 1 <= time && time <= after))
	done
	same 644 "$(on_host stat -c %a "$EXPORT/$name")"
}

a_removed_file_stays_usable() {
	local name=removed$VERSION reader writer
	mount_afresh
	exec {writer}>"/mnt/$name"
	exec {reader}<"/mnt/$name"
	dd oflag=direct status=none <<<before >&"$writer"
	on_host rm "$EXPORT/$name"
	dd oflag=direct status=none <<<after >&"$writer"
	same $'before\nafter' "$(dd iflag=direct status=none <&"$reader")"
}

extended_attributes_in() (
	cd "$1"
	getfattr --dump --encoding hex -- . *
)

extended_attributes() {
	mount_afresh
	mkdir /mnt/labelled
	cd /mnt/labelled
	touch file
	setfattr -n user.place -v here .
	setfattr -n user.empty file
	setfattr -n user.gone -v soon file
	setfattr -n user.bytes -v 0x00ff00 file
	setfattr -x user.gone file
	contains 'No such attribute' "$(fails getfattr -n user.gone file 2>&1)"
	same '# file: . user.place=0x68657265 # file: file user.bytes=0x00ff00 user.empty=0x' \
		"$(on_host extended_attributes_in "$EXPORT/labelled" | xargs)"
	mount_afresh
	rsync -aX /mnt/labelled/ /mnt/by-rsync
	same "$(on_host extended_attributes_in "$EXPORT/labelled")" \
		"$(on_host extended_attributes_in "$EXPORT/by-rsync")"
}

# Data that stays on the server

make_random_file() {
	head -c 32M /dev/urandom >"$1"
}

bytes_moved() {
	local counters=/sys/class/net/eth0/statistics
	echo $(($(<"$counters/rx_bytes") + $(<"$counters/tx_bytes")))
}

moves_no_data() {
	local before
	before=$(bytes_moved)
	"$@"
	test $(($(bytes_moved) - before)) -lt $((MIB / 4))
}

# mebibytes_in FILE: the room that it takes on the server.
mebibytes_in() {
	echo $(($(on_host stat -c '%b * %B' "$1") / MIB))
}

a_clone_shares_its_blocks() {
	on_host make_random_file "$XFS/original"
	mount_afresh "server:$XFS"
	moves_no_data cp --reflink=always /mnt/original /mnt/clone
	on_host cmp "$XFS/original" "$XFS/clone"
	same "$(on_host xfs_io -r -c fiemap "$XFS/original" | tail -n +2)" \
		"$(on_host xfs_io -r -c fiemap "$XFS/clone" | tail -n +2)"
}

# The export is a tmpfs, which cannot clone.
a_copy_moves_no_data() {
	on_host make_random_file "$EXPORT/original"
	mount_afresh
	contains 'not supported' "$(fails cp --reflink=always /mnt/original /mnt/clone 2>&1)"
	moves_no_data cp /mnt/original /mnt/copy
	on_host cmp "$EXPORT/original" "$EXPORT/copy"
}

room_is_allocated_and_freed() {
	mount_afresh "server:$XFS"
	moves_no_data fallocate --length 16M /mnt/room
	same "$((16 * MIB)) 16" "$(stat -c %s /mnt/room) $(mebibytes_in "$XFS/room")"
	printf abcd | dd of=/mnt/room oflag=seek_bytes seek=$((4 * MIB - 2)) conv=notrunc
	moves_no_data fallocate --punch-hole --offset 4M --length 8M /mnt/room
	same "$((16 * MIB)) 8" "$(stat -c %s /mnt/room) $(mebibytes_in "$XFS/room")"
	same ab "$(on_host eval "tr -d '\0' <'$XFS/room'")"
}

# The second piece has only just been written when cp asks where the holes are.
a_sparse_copy_stays_sparse() {
	mount_afresh "server:$XFS"
	printf first | dd of=/mnt/sparse oflag=seek_bytes seek=$((10 * MIB))
	printf second | dd of=/mnt/sparse oflag=seek_bytes seek=$((50 * MIB))
	truncate --size 64M /mnt/sparse
	moves_no_data cp /mnt/sparse /tmp/sparse
	moves_no_data cp --reflink=never /mnt/sparse /mnt/sparse-copy
	same "$(on_host cksum "$XFS/sparse" | cut -d ' ' -f 1,2)" "$(cksum </tmp/sparse)"
	on_host cmp "$XFS/sparse" "$XFS/sparse-copy"
	same 0 "$(mebibytes_in "$XFS/sparse-copy")"
}

# Connections

# Those that have brought at least one whole WRITE.
busy_connections() {
	ss --tcp --info --no-header state established sport 2049 |
		grep -Po 'bytes_received:\K[0-9]+' | awk -v least="$MIB" '$1 > least' | wc -l
}

four_connections_share_a_session() {
	local name=trunked$VERSION
	mount_afresh "server:$EXPORT" nconnect=4
	make_random_file /tmp/random
	cp /tmp/random "/mnt/$name"
	same 4 "$(on_host busy_connections)"
	same 1 "$(on_host daemon_query .nfs4.resources.sessions.used)"
	same "$(cksum </tmp/random)" "$(on_host cksum "$EXPORT/$name" | cut -d ' ' -f 1,2)"
}

# mounts_as_told COMMAND DIRECTORY
mounts_as_told() {
	local file
	unmount
	eval "$1"
	contains ',vers=4.2,.*,local_lock=none,' "$(mount_options)"
	exec {file}>/mnt/locked
	flock "$file"
	contains "^held .* $2/locked\$" "$(on_host daemon_control locks)"
	contains 'database is locked' \
		"$(on_host fails sqlite3 "$2/locked" 'create table t (c)' 2>&1)"
	exec {file}>&-
	unmount
}

# Runs on the host.
without_privilege() {
	local command DAEMON=user
	install -d -o 1001 -g 1001 "$SCRATCH/home"
	DAEMON_USER=1001 daemon_start --allow "$LAN" --port 3049 -o rw "$SCRATCH/home"
	command=$(daemon_log | sed -n 's/.*mount with: //p')
	same "mount -t nfs -o port=3049 server:$SCRATCH/home /mnt" "$command"
	in_guest 1 mounts_as_told "$command" "$SCRATCH/home"
	daemon_stop
}

make_lan
mkdir -p "$EXPORT" "$XFS" "$SCRATCH/srv/of-others"
mount -t tmpfs -o mode=755 tmpfs "$EXPORT"
truncate --size 300M "$SCRATCH/image"
mkfs.xfs -q "$SCRATCH/image"
mount -o loop "$SCRATCH/image" "$XFS"
mkdir "$EXPORT/media"
echo film >"$EXPORT/media/film"
echo xfs >"$XFS/name"
cat >"$SCRATCH/exports" <<END
$EXPORT $LAN(rw,no_root_squash)
$XFS $LAN(rw,no_root_squash)
$SCRATCH/srv/of-others $(guest_address 2)(rw)
END
daemon_start --exports "$SCRATCH/exports"
guest_start 1

for version in "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "the root leads only to the client's exports" \
		the_root_leads_only_to_its_exports
	check_version "$version" "ls -n and chown agree on ids with no account" owners_are_numbers
	check_version "$version" "O_EXCL leaves the present time" an_exclusive_file_has_the_time
	check_version "$version" "an open file is usable after its removal" a_removed_file_stays_usable
done
check_version 4.1 "nconnect=4 uses four connections" four_connections_share_a_session
check_version 4.2 "nconnect=4 uses four connections" four_connections_share_a_session
check_version 4.2 "setfattr works, and rsync -X keeps its work" extended_attributes
check_version 4.2 "cp --reflink shares the blocks" a_clone_shares_its_blocks
check_version 4.2 "no data crosses the network for a copy" a_copy_moves_no_data
check_version 4.2 "fallocate takes room, and punches holes" room_is_allocated_and_freed
check_version 4.2 "a sparse copy reads and writes no holes" a_sparse_copy_stays_sparse

check "it serves an export with fsid=0" serve "$EXPORT $LAN(fsid=0)"
for version in "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "short and full paths both mount" short_and_full_paths
done
check "a plain mount of either path gets 4.2" in_guest 1 short_and_full_paths
check "without 4.2, a plain mount gets 4.1" falls_back_to 4.1 3,4.0,4.1
check "without version 4, a plain mount gets version 3" falls_back_to 3 2,3
check "SIGTERM ends the daemon" daemon_stop
check "a daemon without privilege needs only port=, and has locks" without_privilege
daemon_log_if_failed
end_tests
