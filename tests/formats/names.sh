#!/bin/bash
# names.txt lists the names that users' scripts and files may rely on. None may ever go. This
# script prints, as comments, the lines that newer names would add.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs jq mkfs.ext4
enter_sandbox "$@"

promised=$harness/../../formats/names.txt
bench=$SHARDNFS_BUILD/shardnfs-bench
metrics_port=9049

flags_of() {
	"$SHARDNFS_BUILD/$1" --help | grep -oE -- '--[a-z-]+|^ +-[a-z]\b' | tr -d ' '
}

# An empty value is a mistake, but another than an unknown name is.
settings() {
	flags_of shardnfsd | sed -n 's/^--\(.*\)/\1 =/p' >/run/settings
	fails "$SHARDNFS_BUILD/shardnfsd" --check --config /run/settings /run/export &>/run/said
	sed -n 's/.*: error: \([a-z-]*\) takes .*/\1/p' /run/said
}

control_commands() {
	"$SHARDNFS_BUILD/shardnfsctl" --help | awk '/^  [a-z]/ { print $1 }'
}

bench_commands() {
	"$bench" --help | grep -oE 'shardnfs-bench [a-z]+ \[' | cut -d ' ' -f 2
}

# keys_of COMMAND...: the paths in its JSON, with * where data takes the place of a name.
keys_of() {
	"$@" | jq --raw-output 'paths(type != "object" and type != "array") |
		map(if type == "number" then "*" else . end) | join(".")' |
		sed -E 's/^(clients|disks|exports)\..*\./\1.*./
			s/^procedures(\.[^.]+){2}\./procedures.*.*./
			s/^nfs4\.operations\.[^.]+\./nfs4.operations.*./
			s/\.(chains|hottest|up_to_us)\.[^.]+/.\1.*/'
}

settings_in_json() {
	daemon_control get --json | jq --raw-output 'keys[]'
}

rates() {
	daemon_control stats --json 0.1 1 | jq .rates
}

# Each with the names of its labels.
metrics() {
	exec 3<>"/dev/tcp/127.0.0.1/$metrics_port"
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
	sed -En 's/="[^"]*"//g; s/^(shardnfs_[^ ]*) .*/\1/p' <&3
}

bench_briefly() {
	"$bench" run --workload create-remove --seconds 0.01 --json - "$@" 2>/dev/null
}

# experiment COMMAND FLAG...: the small cache is quickly filled.
experiment() {
	XDG_STATE_HOME=/run "$bench" "$@" --runs 1 --scratch /run --file-size 64K \
		--drc-max-bytes 64K --json - 2>/dev/null
}

# under_load COMMAND...: the client is started again and again until the command has ended.
under_load() {
	touch /run/loading
	while [[ -e /run/loading ]]; do
		bench_briefly --nfs-version 4.2 nfs://127.0.0.1:2049/run/export
	done >/dev/null &
	"$@"
	rm /run/loading
	wait $!
}

# report_with FILTER WORD...: asks until the report has something there.
report_with() {
	until daemon_control "${@:2}" | jq --exit-status "select($1 != null)"; do :; done
}

first_call() {
	head -n 1 < <(daemon_control trace --json 2>/dev/null)
}

# Sends NULL with AUTH_TLS, and then no TLS, so that `why` has a failure to list.
fail_a_handshake() (
	exec 3<>/dev/tcp/127.0.0.1/2049
	printf %08X $((1 << 31 | 40)) 1 0 2 100003 3 0 7 0 0 0 | basenc --decode --base16 >&3
	head -c 36 <&3 >/dev/null
	echo 'this is no handshake' >&3
	cat <&3 &>/dev/null || true
)

# still_has KIND COMMAND...
still_has() {
	grep "^$1 " "$promised" | sort >/run/wanted
	# A sanitizer brings its own allocator, so such a build has no statistics of jemalloc's.
	[[ ! $SHARDNFS_SANITIZER ]] || sed -i /jemalloc/d /run/wanted
	"${@:2}" | sed "s/^/$1 /" | sort -u >/run/found
	same "" "$(comm -23 /run/wanted /run/found)"
	comm -13 /run/wanted /run/found >>/run/newer
}

# manual_names PAGE KIND...: each promised key's last word is in the page, as a key or as a flag.
manual_names() {
	local kind
	grep -E '^\.(It )?(Cm|Fl|Pq) ' "$harness/../../../docs/$1" | tr ' ' '\n' | sed 's/^-//' |
		sort -u >/run/named
	for kind in "${@:2}"; do
		grep "^$kind " "$promised" | sed -E 's/(\.\*)+$//; s/.*[ .]//' | sort -u >/run/wanted
		same "" "$(comm -23 /run/wanted /run/named)"
	done
}

# The statistics list a disk only if it has hung or is absent.
mkdir /run/export /run/disk
echo '/run/export localhost(subtree_check)' >/run/exports
printf '[nfsd]\nthreads=4\n' >/run/nfs.conf
mkfs.ext4 -q /run/image 4M >/dev/null
mount -o loop /run/image /run/disk
daemon_start --portmap off --metrics "127.0.0.1:$metrics_port" -o rw,no_root_squash \
	/run/export /run/disk
eventually umount /run/disk
daemon_stop
daemon_start_again
# This also gives the statistics their clients, procedures, operations and buckets.
for version in 3 4.2; do
	bench_briefly --nfs-version "$version" --state-dir "$(daemon_directory)/state" \
		nfs://127.0.0.1:2049/run/export >/dev/null
done

daemon_control tls init >/dev/null
fail_a_handshake

for program in shardnfsd shardnfsctl shardnfs-bench shardnfs-exportfs; do
	check "$program keeps its flags" still_has "$program" flags_of "$program"
done
check "the settings keep their names" still_has setting settings
check "shardnfsctl keeps its commands" still_has ctl-command control_commands
check "shardnfs-bench keeps its commands" still_has bench-command bench_commands
check "stats --json keeps its keys" still_has stats keys_of daemon_control stats --json
check "stats --json SECONDS keeps its rates" still_has rates keys_of rates
check "drc --json keeps its keys" still_has drc keys_of daemon_control drc --json
check "advise --json keeps its keys" still_has advise keys_of daemon_control advise --json 0.1
check "files --json keeps its keys" still_has files under_load keys_of \
	report_with '.files[0]' files --json 0.2
check "trace --json keeps its keys" still_has trace under_load keys_of first_call
check "clients --json keeps its keys" still_has clients under_load keys_of \
	report_with '.[0]' clients --json
check "health --json keeps its keys" still_has health keys_of daemon_control health --json
check "role --json keeps its keys" still_has role keys_of daemon_control role --json
check "exports --json keeps its keys" still_has exports keys_of daemon_control exports --json
check "get --json keeps its keys" still_has get settings_in_json
check "why --json keeps its keys" still_has why keys_of daemon_control why --json localhost /run/export
check "migrate --json keeps its keys" still_has migrate keys_of daemon_control migrate --json /run/exports /run/nfs.conf
check "tls list --json keeps its keys" still_has tls keys_of daemon_control tls list --json
check "the metrics keep their names and labels" still_has metric metrics
check "shardnfs-bench's JSON keeps its keys" still_has bench keys_of bench_briefly --scratch /run
check "compare --json keeps its keys" still_has compare keys_of \
	experiment compare --quick --seconds 0.01
# The second version cannot be carried over UDP.
check "sweep --json keeps its keys" still_has sweep keys_of \
	experiment sweep --nfs-version 3,4.2 --transport tcp,udp --workload create-remove --seconds 0.01
check "tune --json keeps its keys" still_has tune keys_of experiment tune --quick --budget 2
check "shardnfsctl(8) names the keys" manual_names shardnfsctl.8 stats rates drc advise \
	files trace clients locks exports why migrate health tls role
check "shardnfs-bench(1) names the keys" manual_names shardnfs-bench.1 bench compare sweep tune
check "the daemon stops" daemon_stop
sed 's/^/# not promised yet: /' /run/newer
end_tests
