#!/bin/bash
# The files of one library must not call each other in a circle, so that they can be read in order.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

# calls_in ARCHIVE: a line "CALLER CALLED" for each pair of its object files.
calls_in() {
	nm --print-file-name --extern-only "$1" | awk '
		{ split($1, place, ":") }
		$(NF - 1) == "U" { uses[place[2] " " $NF] }
		$(NF - 1) == "T" { home[$NF] = place[2] }
		END { for (use in uses) { split(use, part, " ")
			if (part[2] in home) print part[1], home[part[2]] } }'
}

has_no_circle() {
	calls_in "$1" | tsort >/dev/null
}

a_circle_is_found() {
	cd "$(mktemp -d)"
	echo 'void b(void); void a(void) { b(); }' >a.c
	echo 'void a(void); void b(void) { a(); }' >b.c
	cc -c a.c b.c
	ar rc circle.a a.o b.o
	fails has_no_circle circle.a
	rm -r "$PWD"
}

test_needs_programs nm tsort
cd "$SHARDNFS_BUILD"
while read -r library; do
	check "$library has no circle of calls" has_no_circle "$library"
done < <(find drc fsal server tools -name '*.a' | sort)
check "a circle is found" a_circle_is_found
end_tests
