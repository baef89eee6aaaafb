#!/bin/bash
# The daemon starts and serves on hosts that lack what most hosts have.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/discovery.sh"

test_needs_discovery_tools
enter_sandbox "$@"

# serves_this_machine [FLAG...]
serves_this_machine() {
	daemon_start "$@" "$EXPORT"
	strictly nfs_ls_lists_the_export 127.0.0.1
	daemon_stop
	same 0 "$status"
}

# The tools need these files, so they are back before the first call.
starts_without_name_files() {
	local file files=(/etc/hosts /etc/protocols /etc/rpc /etc/services)
	for file in "${files[@]}"; do
		mount --bind /dev/null "$file"
	done
	strictly daemon_start "$EXPORT"
	umount "${files[@]}"
	same 0 "$status"
	nfs_ls_lists_the_export 127.0.0.1
	daemon_stop
}

make_export
check "with only loopback, it serves this machine" serves_this_machine
check "with only loopback, it binds all addresses" serves_this_machine --allow 127.0.0.0/8
check "it starts without /etc/services and /etc/hosts" starts_without_name_files

echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
check "with IPv6 switched off, it serves this machine" serves_this_machine
check "with IPv6 switched off, it binds all addresses" serves_this_machine --allow 127.0.0.0/8
daemon_log_if_failed
end_tests
