/*
 * The exports that shardnfs-exportfs has added or withdrawn since the machine started. They are
 * kept in the state directory, and lie on top of what the exports files say.
 */
#pragma once

#include "server/base/state_dir.h"
#include "server/exports/table.h"

#define BY_HAND_FILE "exportfs"

/* Locked by shardnfs-exportfs while it runs. Its mtime tells when that last changed anything. */
#define BY_HAND_LOCK_FILE "exportfs.lock"

/* Initialize it to zeros. */
struct by_hand {
	struct by_hand_change {
		char *path;
		char *written; /* "CLIENT(OPTIONS)", or only the client for one that is withdrawn */
	} * changes;
	size_t count;
};

/* There are none without the file, or after a reboot. On failure, logs why and returns false. */
bool by_hand_read(struct by_hand *by_hand, const struct state_dir *state);
bool by_hand_write(const struct by_hand *by_hand, const struct state_dir *state);
void by_hand_clear(struct by_hand *by_hand);

/* Each replaces any earlier change for that path and client. */
void by_hand_add(struct by_hand *by_hand, const char *path, const struct export_rule *rule);
void by_hand_withdraw(struct by_hand *by_hand, const char *path, const struct export_rule *rule);

/* Forgets the changes to the rules that `table` has. */
void by_hand_forget(struct by_hand *by_hand, const struct export_table *table);

/* Parses one export, and follows the links in its path. The table is empty after an error. */
struct export_table *by_hand_parse(const char *path, const char *written,
				   struct export_diagnostics *diagnostics);

/* The table's links must have been followed. Each withdrawn rule gets a note. */
void by_hand_apply(const struct by_hand *by_hand, struct export_table *table,
		   struct export_diagnostics *diagnostics);
