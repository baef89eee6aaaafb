# shellcheck shell=bash
# Work that a guest does until it is told to stop. The export is mounted with each version on
# /mnt/VERSION, and has a directory for each version's work. A job writes its progress to
# /tmp/jobs/VERSION-JOB, and its errors and its status beside that.

export VERSIONS=(3 4.0 4.2) JOBS=(builds transactions renames rival) STOP=/tmp/stop

# These run on the host.

# make_sources DIRECTORY: of a program that prints the number that it was built with, and twice that.
make_sources() {
	mkdir "$1"
	echo 'int twice(void) { return 2 * NUMBER; }' >"$1/twice.c"
	cat >"$1/main.c" <<-'END'
		int printf(const char *, ...), twice(void);
		int main(void) { printf("%d %d\n", NUMBER, twice()); }
	END
	printf '%s\n' 'main: main.o twice.o' 'main.o twice.o: number.h' \
		'CFLAGS = -include number.h -save-temps' >"$1/Makefile"
}

prepare_work() {
	local directory=$EXPORT/$1 database
	mkdir -p "$directory/names"
	touch "$directory/names/0"
	make_sources "$directory/sources"
	for database in held free; do
		sqlite3 "$directory/$database" 'create table rows (number, ballast)'
	done
}

# These run in the guest.

# To the client and to the server alike, a mount with another version is another machine.
other_than() {
	if [[ $1 == 3 ]]; then echo 4.2; else echo 3; fi
}

builds() {
	local number
	cd "/mnt/$1/$1/sources" || return
	for ((number = 1; ; number++)); do
		echo "#define NUMBER $number" >number.h
		make --silent --always-make
		same "$number $((2 * number))" "$(./main)"
		echo "$number"
		[[ ! -e $STOP ]] || break
	done
}

# ask STATEMENTS: of the coprocess. Sets $answer to the one line that they print.
ask() {
	echo "$1" >&"${COPROC[1]}"
	read -r answer <&"${COPROC[0]}"
}

# Each transaction adds a row to two databases. One is locked for it, and the other all the time.
# Prints the number of rows, and the milliseconds that the transaction took.
transactions() {
	local row answer began
	cd "/mnt/$1/$1" || return
	coproc { sqlite3 -bail free; } # without braces, bash would not pass this on to a guest intact
	ask "attach 'held' as held; pragma held.locking_mode = exclusive;"
	for ((row = 1; ; row++)); do
		began=${EPOCHREALTIME/./}
		ask "begin immediate; insert into main.rows values ($row, randomblob(3000));
			insert into held.rows values ($row, randomblob(3000)); commit;
			select count(*) from main.rows;"
		[[ $answer == "$row" ]]
		echo "$row $(((${EPOCHREALTIME/./} - began) / 1000))"
		[[ ! -e $STOP-$1 ]] || break
	done
}

renames() {
	cd "/mnt/$1/$1/names" || return
	"$SHARDNFS_BUILD/tests/interop/renamer" "$STOP"
}

# It tries all the time to read the database that is held. The writer goes on until it has ended.
rival() {
	local answer
	eventually has_passed "/tmp/jobs/$1-transactions" 0
	coproc { sqlite3 "/mnt/$(other_than "$1")/$1/held" 2>&1 || true; }
	until [[ -e $STOP ]]; do
		ask 'select count(*) from rows;'
		[[ $answer == *'database is locked'* ]] || same 'database is locked' "$answer"
		echo refused
		read -rt 0.2 <&"${COPROC[0]}" || true # a pause that needs no process
	done
}

run_job() {
	local status notes=/tmp/jobs/$1-$2
	strictly "$2" "$1" >"$notes" 2>"$notes.errors"
	[[ $2 != rival ]] || touch "$STOP-$1"
	echo "$status" >"$notes.status"
}

start_work() {
	date --set '1 minute' # or make would warn of the server's times as being in the future
	start_jobs
}

start_jobs() {
	local version job
	mkdir /tmp/jobs
	for version in "${VERSIONS[@]}"; do
		for job in "${JOBS[@]}"; do
			: >"/tmp/jobs/$version-$job"
			run_job "$version" "$job" &>/dev/null &
		done
	done
}

# has_passed NOTES LINES: a job that has failed is not waited for.
has_passed() {
	local lines
	mapfile lines <"$1"
	((${#lines[@]} > $2)) || [[ -e $1.status ]]
}

# Waits for a whole step of each job that was begun after this call. A build would take too long.
await_progress() {
	local notes lines
	local -A before
	for notes in /tmp/jobs/*-*; do
		[[ $notes != *.errors && $notes != *.status && $notes != *-builds ]] || continue
		mapfile lines <"$notes"
		before[$notes]=${#lines[@]}
	done
	for notes in "${!before[@]}"; do
		eventually has_passed "$notes" $((${before[$notes]} + 1))
	done
}

stop_work() {
	local version job
	touch "$STOP"
	for version in "${VERSIONS[@]}"; do
		for job in "${JOBS[@]}"; do
			eventually test -s "/tmp/jobs/$version-$job.status"
		done
	done
}

# result_of VERSION JOB: the first word of its last line, if it has met no error.
result_of() {
	local notes=/tmp/jobs/$1-$2
	same 0 "$(cat "$notes.errors" "$notes.status")"
	awk '{ word = $1 } END { print word; exit !NR }' "$notes"
}
