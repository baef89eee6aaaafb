/* The stored list of NFSv4 clients: docs/formats.md. One thread at a time, except for the marks. */
#pragma once

#include "server/state/state.h"

struct lease_record {
	uint64_t digest[2];
	struct address address;
	uint32_t number; /* its lease's serial, or 0 if that was in a run before the one that wrote
			    it */
	bool has_finished; /* reclaiming; this is not stored */
};

struct records_file {
	unsigned lease_seconds;
	struct lease_record *records;
	size_t count;
};

/*
 * A byte for each lease, which says that it holds nothing. They are not synced, so they are trusted
 * only until the machine restarts. That spares a client which opens and closes all day any sync.
 */
struct idle_marks {
	uint64_t run; /* random, to tie the marks to the list */
	_Atomic int fd; /* -1 until the list is first written */
};

/*
 * Reads the clients that may have held something when the last daemon ended. The caller frees
 * file->records. If the file is damaged or from a newer release, logs that and returns false.
 */
bool records_file_read(const struct state_config *config, struct records_file *file);

/* On success the list is on stable storage. On failure, logs why. */
bool records_file_write(const struct state_config *config, const struct records_file *file,
			struct idle_marks *marks);

/* For a run without NFSv4, after which nothing may be reclaimed. On failure, logs why. */
bool records_file_remove(const struct state_config *config);

bool idle_marks_set(const struct idle_marks *marks, uint32_t number, bool idle);
