# shellcheck shell=bash
# What the scripts in tools/ share: installing packages and building.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
script=$(realpath --relative-to "$top" "$0")

# A call passes through many small functions, so the daemon gains from being optimised as a whole.
# shellcheck disable=SC2034 # the scripts use it
for_speed='CFLAGS=-g -O2 -flto=auto -fno-plt'

say() {
	echo "$script: $*" >&2
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	echo "$output" >&2
	return 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		say "there is no sudo; run this as root and try again: $*"
		return 1
	fi
}

apt_get() {
	quietly as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -y -o DPkg::Lock::Timeout=300 "$@"
}

# packages_for PURPOSE...
packages_for() {
	awk -v wanted=" $* " 'index(wanted, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
		"$top/tools/packages"
}

# shellcheck disable=SC2016 # these are dpkg-query's fields
installed_packages() {
	dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
		awk '$1 == "installed" { print $2 }'
}

# switch_off_units PACKAGE: Debian's helper enables them even where there is no systemd yet.
switch_off_units() {
	local units=("/lib/systemd/system/$1"*.service) tool=(systemctl)
	units=("${units[@]##*/}")
	command -v systemctl >/dev/null || tool=(env DPKG_MAINTSCRIPT_PACKAGE="$1" deb-systemd-helper)
	quietly as_root "${tool[@]}" disable "${units[@]}" || return
	[[ ! -d /run/systemd/system ]] || quietly as_root systemctl stop "${units[@]}"
}

# without_services COMMAND...: neither starts nor enables the services that it installs.
# If the machine has its own policy-rc.d, that stays, and any service that it lets start is stopped.
without_services() {
	local policy=/usr/sbin/policy-rc.d new name own_policy='' status=0
	mapfile -t new < <(packages_for service | grep -vxFf <(installed_packages))
	if ((${#new[@]})) && [[ ! -e $policy ]]; then
		own_policy=yes
		{
			echo '#!/bin/sh'
			printf 'case "$*" in *%s*) exit 101 ;; esac\n' "${new[@]}"
		} | as_root install -m 755 /dev/stdin "$policy" || return
	fi
	"$@" || status=$?
	[[ ! $own_policy ]] || as_root rm "$policy"
	for name in "${new[@]}"; do
		if [[ -x /etc/init.d/$name ]]; then
			quietly as_root update-rc.d "$name" disable || status=1
			quietly as_root invoke-rc.d "$name" stop || status=1
		elif [[ -f /lib/systemd/system/$name.service ]]; then
			switch_off_units "$name" || status=1
		fi
	done
	return "$status"
}

# install_packages PURPOSE...: touches neither apt nor sudo when nothing is missing.
install_packages() {
	local missing
	if ! command -v dpkg-query >/dev/null; then
		say "this is not Debian, so install the likes of tools/packages yourself"
		return
	fi
	mapfile -t missing < <(packages_for "$@" | grep -vxFf <(installed_packages))
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	# One unreachable source fails the update, though the others may have all that is needed.
	apt_get update || true
	without_services apt_get install --no-install-recommends "${missing[@]}"
}

# give_back DIRECTORY: after a build under sudo, gives the files that it made there and in the
# checkout to the checkout's owner, who could otherwise not build again.
give_back() {
	[[ $EUID == 0 && ! -O $top ]] || return 0
	chown --silent --no-dereference --from 0 --reference "$top" "$top"/{.build,configure~} || true
	chown --silent --no-dereference --from 0 --reference "$top" --recursive "$1" \
		"$top"/{Makefile.in,aclocal.m4,autom4te.cache,configure,tools/build-aux} || true
}

# Once these files exist, make keeps them up to date.
generate_configure() {
	[[ -x $top/configure && -f $top/Makefile.in && -f $top/tools/build-aux/tap-driver.sh ]] ||
		quietly autoreconf --install "$top"
}

# configure_in DIRECTORY [OPTION...]: DIRECTORY is directly under .build.
configure_in() {
	local directory=$1 status=0 inputs
	shift
	inputs="$* $(cksum <"$top/tools/packages")"
	# Start afresh if the options have changed, the checkout has moved, or packages have been added.
	if grep -qsxF -- "$inputs" "$directory/configured-with" &&
		grep -qsxF "abs_builddir = $directory" "$directory/Makefile"; then
		return
	fi
	rm -rf "$directory" && mkdir -p "$directory" && (cd "$directory" && quietly ../../configure "$@") &&
		echo "$inputs" >"$directory/configured-with" || status=$?
	give_back "$directory"
	return "$status"
}

# make_in DIRECTORY [ARGUMENT...]
make_in() {
	local status=0
	make --no-print-directory --jobs "$(nproc)" --directory "$@" || status=$?
	give_back "$1"
	return "$status"
}

# make_words DIRECTORY TEXT: expands TEXT in that Makefile, and prints one word on each line.
make_words() {
	make_in "$1" --silent --eval "words: ; @printf '%s\\n' $2" words
}
