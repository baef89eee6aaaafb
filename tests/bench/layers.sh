#!/bin/bash
# Each directory of tools/bench includes only itself and the directories that its line names.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/../support/tap.sh"

declare -A may_include=(
	[common]="common"
	[workloads]="common|workloads"
	[client]="common|workloads|client"
	[testbed]="common|workloads|client|testbed"
	[reports]="common|workloads|reports"
	[experiments]="common|workloads|testbed|reports|experiments"
)

keeps_to_its_line() {
	local includes
	includes=$(grep -r '^#include "tools/bench/' "$1")
	fails grep -Ev "\"tools/bench/(${may_include[$(basename "$1")]})/" <<<"$includes"
}

for directory in "$(dirname "$0")"/../../tools/bench/*/; do
	check "tools/bench/$(basename "$directory") includes only what it may" \
		keeps_to_its_line "$directory"
done
end_tests
