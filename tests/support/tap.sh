# shellcheck shell=bash
# TAP for tests in shell: test_needs for what they need, check for each test, and end_tests.

set -euo pipefail
shopt -s inherit_errexit

tests_run=0
tests_failed=0

# test_needs WHAT COMMAND...
# Unless COMMAND succeeds the script ends here: as skipped, or as failed under CI=true.
test_needs() {
	"${@:2}" >/dev/null && return
	if [[ ${CI:-} == true ]]; then
		printf '1..1\nnot ok 1 - needs %s\n' "$1"
	else
		echo "1..0 # SKIP needs $1"
	fi
	exit 0
}

# skip_if_sanitized REASON: in a sanitizer build the script ends here as skipped, even under CI=true.
skip_if_sanitized() {
	[[ ${SHARDNFS_SANITIZER:-} ]] || return 0
	echo "1..0 # SKIP under a sanitizer, $1"
	exit 0
}

test_needs_programs() {
	local program
	for program; do
		test_needs "$program" command -v "$program"
	done
}

# strictly COMMAND...
# Runs COMMAND in a subshell that ends at the first step to fail and names that step, and sets
# $status. Bash ignores failures anywhere below an "if", "!", "&&" or "||", so neither this nor a
# function of several steps may be called from one.
strictly() {
	set +e
	(
		set -eE
		trap name_failed_step ERR
		"$@"
	)
	status=$?
	set -e
}

name_failed_step() {
	[[ ${FUNCNAME[1]} == strictly ]] || echo "failed in ${FUNCNAME[1]}: $BASH_COMMAND" >&2
}

# check DESCRIPTION COMMAND...: one test. What it prints is shown if it fails.
check() {
	local output status began=$SECONDS
	output=$(mktemp)
	strictly "${@:2}" &>"$output"
	tests_run=$((tests_run + 1))
	if ((status == 0)); then
		echo "ok $tests_run - $1"
	else
		tests_failed=$((tests_failed + 1))
		echo "not ok $tests_run - $1"
		tail -n 50 "$output" | sed 's/^/# /'
	fi
	((SECONDS - began < 3)) || echo "# test $tests_run took $((SECONDS - began)) s"
	rm "$output"
}

# skip DESCRIPTION REASON: takes the place of a check that is left out, so that the totals show it.
skip() {
	tests_run=$((tests_run + 1))
	echo "ok $tests_run - $1 # SKIP $2"
}

end_tests() {
	echo "1..$tests_run"
	exit $((tests_failed > 0))
}

# fails COMMAND...: use this, because a step that begins with "!" never fails a test.
fails() {
	"$@" || return 0
	echo "should have failed: $*" >&2
	return 1
}

# same EXPECTED ACTUAL
same() {
	diff -u --label expected --label actual <(echo "$1") <(echo "$2") >&2
}

# contains PATTERN TEXT: some line of TEXT matches the extended regular expression.
contains() {
	grep -Eq -- "$1" <<<"$2" && return
	printf 'no line matches %s in:\n%s\n' "$1" "$2" >&2
	return 1
}

# eventually COMMAND...: waits for COMMAND to succeed, with a limit that only a hang reaches.
eventually() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; return 1; }
		sleep 0.05
	done
}
