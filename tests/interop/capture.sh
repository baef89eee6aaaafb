# shellcheck shell=bash
# What someone who listens on the network can read of a guest's files.

export CAPTURE=$SCRATCH/capture SECRET_LINES=4096

# These run on the host.

# dumpcap starts and writes late. Once the file has this datagram, it has all that came before.
has_captured() {
	echo "$1" >"/dev/udp/$(guest_address 1)/9"
	grep -qs "$1" "$CAPTURE"
}

secret() {
	seq --format "the secret that is $1, line %.0f" "$SECRET_LINES"
}

# overheard MOUNT-COMMAND...
# Guest 1 mounts $EXPORT, reads one file and writes another. Prints what shows in the clear.
overheard() {
	local capturer directory word
	directory=$(mktemp -d "$EXPORT/XXXXXX")
	chmod 777 "$directory"
	secret read >"$directory/old"
	rm -f "$CAPTURE"
	dumpcap -q -i lan -w "$CAPTURE" 2>/dev/null &
	capturer=$!
	eventually has_captured "the beginning"
	in_guest 1 "$@" >&2
	in_guest 1 read_and_write "/mnt/${directory##*/}" >&2
	eventually has_captured "the end"
	kill "$capturer"
	wait "$capturer"
	cmp <(secret written) "$directory/the secret that is named"
	(($(stat -c %s "$CAPTURE") > $(cat "$directory"/* | wc -c)))
	for word in named read written; do
		! grep -q "secret that is $word" "$CAPTURE" || echo "$word"
	done
}

shows_nothing() {
	local words
	words=$(overheard "$@")
	same "" "$words"
}

shows_everything() {
	same $'named\nread\nwritten' "$(overheard "$@")"
}

# This runs in the guest.

read_and_write() {
	secret read | cmp - "$1/old"
	secret written >"$1/the secret that is named"
}
