# shellcheck shell=bash
# For a guest: mounting $EXPORT with the version of NFS that a test is about.

# shellcheck source=tests/support/shell/guest.sh
source "$(dirname "${BASH_SOURCE[0]}")/guest.sh"

export MINOR_VERSIONS=(4.0 4.1 4.2)

# with_version VERSION COMMAND...
with_version() {
	VERSION=$1 "${@:2}"
}

# check_version VERSION DESCRIPTION COMMAND...: one test, in guest1.
check_version() {
	check "NFSv$1: $2" in_guest 1 with_version "$1" "${@:3}"
}

# Those of /mnt, with a comma at each end.
mount_options() {
	echo ",$(findmnt --noheadings --types nfs,nfs4 -o OPTIONS /mnt),"
}

unmount() {
	cd /
	! findmnt --types nfs,nfs4 /mnt >/dev/null || umount /mnt
}

# mount_afresh [SOURCE [OPTIONS]]
# On /mnt, with nothing cached. Without $VERSION the client chooses. Before version 4, locks would
# need rpc.statd.
mount_afresh() {
	local source=${1:-server:$EXPORT} options=${2:-}
	unmount
	case ${VERSION:-} in
	2) mount_version_2 "${source#*:}" /mnt "nolock${options:+,$options}" ;;
	3) mount -t nfs -o "vers=3,nolock${options:+,$options}" "$source" /mnt ;;
	'') mount -t nfs ${options:+-o "$options"} "$source" /mnt ;;
	*) mount -t nfs -o "vers=$VERSION${options:+,$options}" "$source" /mnt ;;
	esac
}

# as USER COMMAND...: with the further group 2000.
as() {
	setpriv --reuid "$1" --regid "$1" --groups 2000 "${@:2}"
}
