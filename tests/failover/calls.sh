# shellcheck shell=bash
# NFSv3 and NLM calls over UDP, and NFSv4.1 calls over TCP, with no cache and no retries. Handles and
# results are in hex.
#
#   dial ADDRESS; root=$(mount_handle PATH); file=$(lookup "$root" NAME)

# The socket is descriptor 7, which a daemon must not inherit: it may shut all of its sockets down.
dial() {
	exec 7<>"/dev/udp/$1/2049"
}

hex_of() {
	od --address-radix n --format x1 --output-duplicates | tr -d ' \n'
}

bytes_of() {
	basenc --base16 --decode <<<"${1^^}"
}

words() {
	printf %08x "$@"
}

opaque() {
	local padding=000000
	echo "$(words $((${#1} / 2)))$1${padding:0:(8 - ${#1} % 8) % 8}"
}

string() {
	opaque "$(printf %s "$1" | hex_of)"
}

# message PROGRAM VERSION PROCEDURE ARGUMENTS. Set XID to repeat a call, and CALLER to be that user.
message() {
	local user=${CALLER:-0}
	echo "$(words "${XID:-$SRANDOM}" 0 2 "$1" "$2" "$3" 1 20 0 0 "$user" "$user" 0 0 0)$4"
}

send() {
	bytes_of "$(message "$@")" >&7
}

# receive SECONDS: prints the results, which begin with the status.
receive() {
	local reply
	reply=$(timeout "$1" dd bs=64K count=1 status=none <&7 | hex_of) && echo "${reply:48}"
}

call() {
	send "$@"
	receive 60
}

# nfs PROCEDURE HANDLE [ARGUMENTS]
nfs() {
	call 100003 3 "$1" "$(opaque "$2")${3:-}"
}

# has_status STATUS RESULTS
has_status() {
	same "$1" "$((16#${2:0:8}))"
}

handle_in() {
	has_status 0 "$1"
	echo "${1:16:2 * 16#${1:8:8}}"
}

mount_handle() {
	handle_in "$(call 100005 3 1 "$(string "$1")")"
}

# lookup DIRECTORY PATH
lookup() {
	local handle=$1 name
	for name in ${2//\// }; do
		handle=$(handle_in "$(nfs 3 "$handle" "$(string "$name")")")
	done
	echo "$handle"
}

getattr() {
	nfs 1 "$1"
}

# Prints its fsid and its file id.
identity_of() {
	local results
	results=$(getattr "$1")
	has_status 0 "$results"
	echo "${results:96:16} ${results:112:16}"
}

read_file() {
	nfs 6 "$1" "$(words 0 0 4096)"
}

text_of() {
	local results
	results=$(read_file "$1")
	has_status 0 "$results"
	bytes_of "${results:208:2 * 16#${results:200:8}}"
}

# write_arguments TEXT STABILITY: for the start of a file.
write_arguments() {
	echo "$(words 0 0 ${#1} "$2")$(string "$1")"
}

# write_verifier FILE: that of an unstable WRITE.
write_verifier() {
	local results
	results=$(nfs 7 "$1" "$(write_arguments x 0)")
	has_status 0 "$results"
	echo "${results: -16}"
}

create() {
	nfs 8 "$1" "$(string "$2")$(words 1 0 0 0 0 0 0)"
}

make_directory() {
	nfs 9 "$1" "$(string "$2")$(words 0 0 0 0 0 0)"
}

remove() {
	nfs 12 "$1" "$(string "$2")"
}

# rename DIRECTORY NAME NEW-NAME
rename() {
	nfs 14 "$1" "$(string "$2")$(opaque "$1")$(string "$3")"
}

# compound OPERATION...: on a new connection to $SERVICE.
compound() {
	local record mark reply
	record=$(message 100003 4 1 "$(words 0 1 $#)$(printf %s "$@")")
	{
		bytes_of "$(words $((1 << 31 | ${#record} / 2)))$record" >&0
		mark=$(timeout 60 head -c 4 | hex_of)
		reply=$(timeout 60 head -c $((16#$mark & ~(1 << 31))) | hex_of)
	} <>"/dev/tcp/$SERVICE/2049"
	echo "${reply:48}"
}

# ask OPERATION: one that needs no session. Prints its own results, after the status.
ask() {
	local results
	results=$(compound "$1")
	has_status 0 "$results"
	echo "${results:40}"
}

# Prints a new client's id, and that of its session, which has one slot.
open_session() {
	local client session limits
	client=$(ask "$(words 42 0 0)$(string "client $SRANDOM")$(words 0 0 0)")
	limits=$(words 0 65536 65536 4096 8 1 0)
	session=$(ask "$(words 43)${client:0:24}$(words 0)$limits$limits$(words 0 1 0)")
	echo "${client:0:16} ${session:0:32}"
}

# sequence SESSION NUMBER: the slot is asked to keep the reply.
sequence() {
	echo "$(words 53)$1$(words "$2" 0 0 1)"
}

# close_session CLIENT SESSION SEQUENCE-NUMBER
close_session() {
	has_status 0 "$(compound "$(sequence "$2" "$3")" "$(words 44)$2")"
	ask "$(words 57)$1"
}

# remove_in SESSION SEQUENCE-NUMBER DIRECTORY NAME
remove_in() {
	compound "$(sequence "$1" "$2")" "$(words 22)$(opaque "$3")" "$(words 28)$(string "$4")"
}

# nlm PROCEDURE BEFORE FILE PROCESS AFTER: about the whole file. Prints the results after the cookie.
nlm() {
	local results
	results=$(call 100021 4 "$1" "$(words 0)$2$(string client)$(opaque "$3")$(words 0 "$4" 0 0 0 0)$5")
	echo "${results:8}"
}

# lock FILE PROCESS [RECLAIM]
lock() {
	nlm 2 "$(words 0 1)" "$1" "$2" "$(words "${3:-0}" 1)"
}

unlock() {
	nlm 4 '' "$1" "$2" ''
}

# fcntl_lock FILE [COMMAND...]: fails unless a local program gets the lock, and runs COMMAND with it.
fcntl_lock() {
	perl -MFcntl -e 'open(my $file, "+<", shift) or die $!; my $lock = pack("s s q q i x4", F_WRLCK, 0, 0, 0, 0);
		fcntl($file, F_SETLK, $lock) or exit 75; exit(@ARGV && system(@ARGV) != 0)' "$@"
}

is_locked() {
	local status=0
	fcntl_lock "$1" || status=$?
	[[ $status == 75 ]]
}

OK=0 DENIED=1 NOENT=2 IN_GRACE=4 IO=5 ACCES=13 STALE=70
export OK DENIED NOENT IN_GRACE IO ACCES STALE
