#!/bin/bash
# Installs from the package, the tarball and a clone, each in a copy of this machine, and serves.
# To be quick it compiles only twice, unoptimised: the package's build is also the tarball's.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/root.sh"
source "$(dirname "$0")/standing-in.sh"

test_needs_programs autoreconf dh dpkg-buildpackage git make man nfs-cp systemd-analyze
test_needs "Check and libnfs" pkg-config check libnfs
enter_sandbox "$@"
test_needs overlayfs grep -w overlay /proc/filesystems

SOURCE=$(realpath "$(dirname "$0")/../..")
ORIGIN=$SCRATCH/origin CLONE=$SCRATCH/clone
git config --global safe.directory '*'

# A repository of the files as they are now, whatever has been committed and wherever HEAD is.
make_origin() {
	if [[ -e $SOURCE/.git ]]; then
		mkdir "$ORIGIN"
		git -C "$SOURCE" ls-files -z |
			tar -C "$SOURCE" --create --null --files-from - --ignore-failed-read |
			tar -C "$ORIGIN" --extract --no-same-owner
	else
		make -C "$SHARDNFS_BUILD" distdir distdir="$ORIGIN"
	fi
	git -C "$ORIGIN" init --quiet
	git -C "$ORIGIN" add .
	git -C "$ORIGIN" -c user.name=test -c user.email=test@example.org commit --quiet --message all
}

# As under sudo, in a user's clone.
builds_the_package() {
	make_origin
	git clone --quiet "file://$ORIGIN" "$CLONE"
	chown -R 1000 "$CLONE"
	DEB_BUILD_OPTIONS='noopt noautodbgsym' DEB_CFLAGS_SET='-O0 -pipe' DPKG_DEB_COMPRESSOR_TYPE=none \
		"$CLONE/tools/packaging/build-deb" >"$SCRATCH/printed"
	cp "$(<"$SCRATCH/printed")" "$SCRATCH/shardnfs.deb"
	cp "$CLONE"/.build/deb/shardnfs-exportfs_*.deb "$SCRATCH/stand-in.deb"
	same "" "$(find "$CLONE" ! -user 1000)"
	same "" "$(git -C "$CLONE" status --short)"
}

# If this test names a file, add that file to a local.mk.
tarball_lacks_nothing() {
	tar --list --file "$CLONE"/.build/deb/shardnfs-*.tar.gz | cut -d / -f 2- | sort >"$SCRATCH/listed"
	same "" "$(git -C "$CLONE" ls-files | sort | comm -23 - "$SCRATCH/listed")"
}

new_root() {
	fresh_root "$SOURCE" "$SHARDNFS_BUILD" "$SCRATCH"
}

dpkg_inside() {
	inside dpkg --no-triggers --path-include '*' "$@"
}

installing_starts_nothing() {
	new_root
	pretend_systemd
	put /tmp/shardnfs.deb 644 <"$SCRATCH/shardnfs.deb"
	dpkg_inside --install /tmp/shardnfs.deb
	same "--system daemon-reload" "$(inside cat /run/orders)"
	same "" "$(inside find /etc/systemd -name 'shardnfs*')"
}

# has_everything PREFIX
has_everything() {
	local program page
	for program in shardnfsd shardnfsctl shardnfs-bench; do
		contains "^$1/s?bin/$program$" "$(inside sh -c "command -v $program")"
		contains "^$program [0-9]" "$(inside "$program" --version)"
		contains "^$1/(share/)?man/" "$(inside man --where "$program")"
		same "complete -F _shardnfs $program" "$(inside bash -c \
			"source $1/share/bash-completion/completions/$program && complete -p $program")"
	done
	for page in "$CLONE"/README "$CLONE"/docs/*.md; do
		cmp "$page" "$ROOT$1/share/doc/shardnfs/${page##*/}"
	done
	diff -r "$CLONE/tools/packaging/monitoring" "$ROOT$1/share/shardnfs/monitoring"
	# It only warns of a line that it does not understand.
	same "" "$(inside systemd-analyze verify --recursive-errors=no shardnfs.service 2>&1 || echo failed)"
}

the_generator_orders_the_unit() {
	put /etc/exports 644 <<<"/mnt/usb/films localhost"
	contains '^After=mnt-usb.mount$' "$(inside sh -c 'mkdir /tmp/units &&
		/usr/lib/systemd/system-generators/shardnfs-generator /tmp/units &&
		cat /tmp/units/shardnfs.service.d/*.conf')"
}

# in_unit KEY: its values in the installed unit.
in_unit() {
	inside find /lib/systemd/system /usr/local -name shardnfs.service -exec sed -n "s/^$1=//p" {} +
}

run_from_unit() {
	local allowed command
	allowed=$(in_unit CapabilityBoundingSet | xargs | sed 's/CAP_/,+/g; s/ //g')
	read -ra command < <(in_unit "$1")
	inside setpriv --no-new-privs --bounding-set "-all${allowed,,}" "${command[@]}"
}

# while_serving COMMAND...
while_serving() {
	inside rm -rf /srv/directory
	inside install -d -o 1000 /srv/directory
	put /etc/exports 644 <<<"/srv/directory localhost(rw)"
	: >"$SCRATCH/log"
	run_from_unit ExecStart &>>"$SCRATCH/log" &
	local starter=$!
	eventually ready_or_gone "$starter"
	cat "$SCRATCH/log"
	strictly "$@"
	kill "$(daemon_pid)"
	wait "$starter"
	same 0 "$status"
}

ready_or_gone() {
	grep -q 'ready on port 2049' "$SCRATCH/log" || [[ ! -e /proc/$1 ]]
}

daemon_pid() {
	ss -Hltnp 'sport = 2049' | sed -n '1s/.*pid=\([0-9]*\).*/\1/p'
}

a_user_writes_and_reads() {
	local url="nfs://127.0.0.1/srv/directory/copy?uid=1000&gid=1000"
	nfs-cp "$CLONE/README" "$url"
	same 1000 "$(inside stat -c %u /srv/directory/copy)"
	nfs-cat "$url" | cmp - "$CLONE/README"
}

reload_tells_the_result() {
	put /etc/exports 644 <<<"/srv/directory localhost(ro)"
	run_from_unit ExecReload
	contains 'localhost\(ro,' "$(inside shardnfsctl exports)"
	put /etc/exports 644 <<<"/srv/directory localhost(wr)"
	fails run_from_unit ExecReload
}

reloads_with_another_state_dir() {
	put /etc/shardnfs.conf 644 <<<"state-dir = /run/state"
	while_serving reload_tells_the_result
	inside test -s /run/state/handle-key
	inside rm /etc/shardnfs.conf
}

unit_allows_what_the_daemon_keeps() {
	same "$({
		sed -n '/kept =/,/;/{/__SANITIZE/,/#endif/!p}' "$CLONE/server/daemon/privileges.c" |
			grep -oP '(?<=CAPABILITY\()\w+'
		printf '%s\n' NET_ADMIN SETPCAP
	} | sort)" "$(in_unit CapabilityBoundingSet | grep -oP '(?<=CAP_)\w+' | sort)"
}

# With no room beyond the descriptors that it inherits, the program could not even be loaded.
unit_has_room_for_a_full_store() {
	local stored
	stored=$(in_unit FileDescriptorStoreMax)
	same "$(grep -oP '(?<=STORE_LIMIT = )\d+' "$CLONE/server/base/handover.c")" "$stored"
	(($(in_unit LimitNOFILE) > 2 * stored))
}

# upgrade [COMMAND...]: the command runs once the files are replaced. Sets $said and $orders.
upgrade() {
	put /run/orders 644 </dev/null
	dpkg_inside --unpack /tmp/shardnfs.deb
	"$@"
	said=$(dpkg_inside --configure shardnfs 2>&1)
	orders=$(inside sed '/daemon-reload/d' /run/orders)
}

runs_the_installed_program() {
	[[ $(stat -Lc %i "/proc/$(daemon_pid)/exe") == "$(inside stat -c %i /usr/sbin/shardnfsd)" ]]
}

upgrading_starts_nothing() {
	upgrade
	same "" "$orders"
	fails grep 'shardnfs\(ctl\)\?:' <<<"$said"
}

upgrades_in_place() {
	local before
	before=$(daemon_pid)
	upgrade fails runs_the_installed_program
	same "" "$orders"
	same "$before" "$(daemon_pid)"
	runs_the_installed_program
	a_user_writes_and_reads
}

a_broken_upgrade_leaves_it_serving() {
	upgrade inside cp /bin/false /usr/sbin/shardnfsd
	contains 'shardnfsd ended with status 1' "$said"
	contains 'upgrade is not in effect' "$said"
	same "" "$orders"
	a_user_writes_and_reads
	upgrade
	runs_the_installed_program
}

# upgrade_with PROGRAM STATUS: while a program that only ends with this status is at that path.
upgrade_with() {
	printf '#!/bin/sh\nexit %d\n' "$2" | put "$1" 755
	upgrade
	inside rm "$1"
}

# Such a daemon takes the command for a misuse.
an_older_daemon_is_restarted_by_systemd() {
	upgrade_with /usr/local/sbin/shardnfsctl 2
	contains '(^| )restart shardnfs.service$' "$orders"
}

the_local_policy_can_forbid_the_restart() {
	upgrade_with /usr/sbin/policy-rc.d 101
	same "" "$orders"
	fails runs_the_installed_program
}

purging_stops_it_and_keeps_the_key() {
	local key
	key=$(inside cat /var/lib/shardnfs/handle-key)
	contains '/var/lib/shardnfs is kept' "$(dpkg_inside --purge shardnfs)"
	contains 'stop shardnfs.service' "$(inside cat /run/orders)"
	same "$key" "$(inside cat /var/lib/shardnfs/handle-key)"
	fails inside test -e /usr/sbin/shardnfsd
}

# installs_and_serves MAKE-ARGUMENT...
installs_and_serves() {
	new_root
	make "$@" install DESTDIR="$ROOT"
	has_everything /usr/local
	while_serving a_user_writes_and_reads
	make "$@" uninstall DESTDIR="$ROOT"
	same "" "$(inside find /usr/local ! -type d)"
}

from_the_tarball() {
	installs_and_serves -C "$CLONE"/.build/deb/shardnfs-*/ prefix=/usr/local
}

# As on the machine of a user, who has no Check.
from_the_clone() {
	cd "$CLONE"
	install -m 755 /dev/stdin "$SCRATCH/pkg-config" <<-'END'
		#!/bin/sh
		case " $* " in *" check "*) exit 1 ;; esac
		exec pkg-config "$@"
	END
	./configure CFLAGS='-O0 -pipe' PKG_CONFIG="$SCRATCH/pkg-config" --disable-dependency-tracking
	installs_and_serves -j "$(nproc)"
}

the_lack_of_check_shows() {
	local test=tests/missing-libraries
	cd "$CLONE"
	# shellcheck disable=SC2016 # this is make's variable
	contains "$test.sh" "$(make --eval 'list: ; @echo $(TESTS)' list)"
	contains '^SKIP: .* needs Check and libnfs' "$(CI='' make "$test.log")"
	rm "$test.log"
	contains '^FAIL: .* needs Check and libnfs' "$(CI=true make "$test.log")"
	contains 'needs Check and libnfs' "$(fails make dist-hook 2>&1)"
}

check "one command builds the package in a clone" builds_the_package
check "the tarball has every file that git tracks" tarball_lacks_nothing
check "installing the package starts and enables nothing" installing_starts_nothing
check "it has the programs, the manual, completions and a sound unit" has_everything /usr
check "the unit allows the capabilities that the daemon keeps" unit_allows_what_the_daemon_keeps
check "the generator orders the unit after the exports' mounts" the_generator_orders_the_unit
check "the unit's command serves a directory" while_serving a_user_writes_and_reads
check "the unit's reload fails on broken exports" while_serving reload_tells_the_result
check "the unit's reload finds the settings' state directory" reloads_with_another_state_dir
check "the unit has room for all that the daemon stores" unit_has_room_for_a_full_store
check "an upgrade starts no daemon" upgrading_starts_nothing
check "an upgrade replaces a running daemon in place" while_serving upgrades_in_place
check "if the new program cannot start, the upgrade says so, and the old one serves" \
	while_serving a_broken_upgrade_leaves_it_serving
check "an upgrade has systemd restart a daemon that lacks the command" \
	while_serving an_older_daemon_is_restarted_by_systemd
check "policy-rc.d can forbid the restart" while_serving the_local_policy_can_forbid_the_restart
check_standing_in
check "purging stops the daemon, and keeps the key" purging_stops_it_and_keeps_the_key
check "installed from the tarball, it serves a directory" from_the_tarball
check "installed from the clone, it serves a directory" from_the_clone
check "without Check, make check says what it leaves out" the_lack_of_check_shows
end_tests
