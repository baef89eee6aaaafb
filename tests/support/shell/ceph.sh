# shellcheck shell=bash
# A real Ceph cluster with one CephFS, inside the sandbox, and its data in memory.
#
#   test_needs_ceph; enter_sandbox "$@"; make_lan
#   ceph_start
#   ceph_mount DIRECTORY    each mount is a client of its own, as another machine would be

# shellcheck source=tests/support/shell/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

CEPH_HOME=/run/ceph-cluster
CEPH_SESSION_TIMEOUT=30 # the least that Ceph allows

test_needs_ceph() {
	test_needs /dev/fuse test -c /dev/fuse
	test_needs_programs ceph ceph-fuse ceph-mds ceph-mon ceph-osd monmaptool
}

# ceph_settings DIRECTORY UUID
ceph_settings() {
	local each
	printf '%s\n' '[global]' "fsid = $2" "mon_host = v2:$SERVER:3300" \
		'ms_mon_client_mode = crc' 'osd_objectstore = memstore' 'osd_pool_default_size = 1' \
		'osd_crush_chooseleaf_type = 0' "run_dir = $1" "log_file = $1/\$name.log" \
		"mon_cluster_log_file = $1/cluster.log" 'mds_reconnect_timeout = 3' \
		'client_acl_type = posix_acl'
	for each in cluster service client; do
		echo "auth_${each}_required = none"
	done
	for each in mon osd mds; do
		printf '%s\n' "[$each]" "${each}_data = $1/$each" "public_addr = $SERVER" "pid_file = $1/$each.pid"
	done
	printf '%s\n' '[client]' 'admin_socket = ""' 'log_file = /dev/null'
}

ceph_is_serving() {
	[[ $(ceph mds stat) == *up:active* ]]
}

# Call it outside any check.
ceph_start() {
	local directory=$CEPH_HOME uuid pool
	uuid=$(</proc/sys/kernel/random/uuid)
	mkdir -p "$directory"/{mon,osd,mds}
	export CEPH_CONF=$SCRATCH/ceph.conf
	ceph_settings "$directory" "$uuid" >"$CEPH_CONF"
	monmaptool --create --fsid "$uuid" --addv a "[v2:$SERVER:3300]" "$directory/map"
	ceph-mon --id a --mkfs --monmap "$directory/map"
	ceph-mon --id a
	ceph osd create
	ceph-osd --id 0 --mkfs
	ceph-osd --id 0
	for pool in metadata data; do
		ceph osd pool create "$pool" 4
	done
	ceph fs new files metadata data
	ceph fs set files session_timeout "$CEPH_SESSION_TIMEOUT"
	ceph_start_mds
} >&2

ceph_start_mds() {
	ceph-mds --id a
	eventually ceph_is_serving
}

ceph_kill_mds() {
	kill -s KILL "$(<"$CEPH_HOME/mds.pid")"
}

# ceph_evict CLIENT-ID: as the attribute ceph.client_id of its mount has it.
ceph_evict() {
	ceph tell mds.a client evict "id=${1#client}"
}

ceph_mount() {
	mkdir -p "$1"
	ceph-fuse "$1" >&2
}
