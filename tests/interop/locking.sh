# shellcheck shell=bash
# Guests that lock files. Each FILE is a path below $EXPORT, which a guest has below /mnt.

export ROWS=25

test_needs_locking_tools() {
	test_needs_programs flock rpc.statd rpcbind sm-notify sqlite3
}

# These run in a guest.

# rpc.statd's files are kept outside the guest, so that they survive its reboot as on a disk.
start_statd() {
	mkdir -p "$SCRATCH/$HOSTNAME.nfs"/{sm,sm.bak}
	mount --bind "$SCRATCH/$HOSTNAME.nfs" /var/lib/nfs
	rpcbind_start
	sm-notify
	rpc.statd --no-notify
}

mount_with_statd() {
	start_statd
	mount -t nfs -o vers=3 "server:$EXPORT" /mnt
	contains ',local_lock=none,' "$(findmnt --noheadings -o OPTIONS /mnt)"
}

holder_of() {
	echo "/tmp/has-${1//\//-}"
}

# ask_for FILE: in the background. The holder notes its id once it has the lock, until let_go.
ask_for() {
	local note
	note=$(holder_of "$1")
	rm -f "$note"
	flock "/mnt/$1" sh -c "echo \$\$ >$note; exec sleep 1000" &>/dev/null &
}

await() {
	eventually test -s "$(holder_of "$1")"
}

let_go() {
	kill "$(<"$(holder_of "$1")")"
}

is_refused() {
	local status=0
	flock --nonblock --conflict-exit-code 100 "/mnt/$1" true || status=$?
	same 100 "$status"
}

add_rows() {
	local row
	for ((row = 0; row < ROWS; row++)); do
		echo "begin immediate; update total set rows = rows + 1;"
		echo "insert into rows select '$HOSTNAME', rows, randomblob(3000) from total; commit;"
	done | sqlite3 -bail -cmd '.timeout 120000' "/mnt/$1"
}

# These run on the host.

locks() {
	daemon_control locks
}

# listed KIND GUEST FILE: under version 4, the host's name may be a part of the client's.
listed() {
	local name="(\"Linux NFSv4[^ ]* )?guest$2(/[^ ]*)?\"?"
	locks | grep -Eq "^$1 $(guest_address "$2") $name [0-9]+ write 0-end $EXPORT/$3\$"
}

nothing_is_locked() {
	[[ ! $(locks) ]]
}

# take GUEST FILE
take() {
	in_guest "$1" ask_for "$2"
	in_guest "$1" await "$2"
	listed held "$1" "$2"
}

queue_for() {
	in_guest "$1" ask_for "$2"
	eventually listed waiting "$1" "$2"
}

finish_with() {
	in_guest "$1" await "$2"
	listed held "$1" "$2"
	in_guest "$1" let_go "$2"
	eventually nothing_is_locked
}

make_database() {
	sqlite3 "$EXPORT/$1" 'create table rows (guest, number, ballast);
		create table total (rows); insert into total values (0);'
}

# a_local_program_shuts_out GUEST DATABASE
a_local_program_shuts_out() {
	coproc sqlite3 "$EXPORT/$2"
	echo "begin exclusive; select 'locked';" >&"${COPROC[1]}"
	read -r <&"${COPROC[0]}"
	contains 'database is locked' \
		"$(in_guest "$1" sqlite3 "/mnt/$2" 'select * from total' 2>&1 || true)"
	echo .quit >&"${COPROC[1]}"
	wait
}

# shuts_a_local_program_out GUEST DATABASE
shuts_a_local_program_out() {
	take "$1" "$2"
	contains 'database is locked' "$(sqlite3 "$EXPORT/$2" 'select * from total' 2>&1 || true)"
	finish_with "$1" "$2"
}

both_write() {
	in_guest 1 add_rows "$1" &
	in_guest 2 add_rows "$1"
	wait $!
	same "ok $((2 * ROWS)) $((2 * ROWS)) 2" "$(sqlite3 "$EXPORT/$1" 'pragma integrity_check;
		select rows from total; select count(distinct number) from rows;
		select count(distinct guest) from rows' | xargs)"
}
