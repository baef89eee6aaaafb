/* What systemd is told. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/notify.h"
#include "server/base/path.h"
#include "server/daemon/daemon.h"

enum {
	UNIT_NAME_MAX = 255
};

void daemon_notify_systemd(const char *message)
{
	if (notify_is_wanted() && !notify_send(message, -1, true))
		log_warning("cannot reach the service manager at %s: %s", getenv("NOTIFY_SOCKET"),
			    strerror(errno));
}

/* See "String escaping for inclusion in unit names" in systemd.unit(5). */
static void print_mount_unit(const char *path, size_t length)
{
	char name[UNIT_NAME_MAX + sizeof("\\xNN")] = "";
	size_t used = 0;

	for (size_t i = 1; i < length && used < UNIT_NAME_MAX; i++) {
		unsigned char byte = (unsigned char)path[i];

		if (byte == '/')
			name[used++] = '-';
		else if ((isascii(byte) && isalnum(byte)) || strchr(i == 1 ? ":_" : ":_.", byte))
			name[used++] = (char)byte;
		else
			used += (size_t)snprintf(name + used, sizeof(name) - used, "\\x%02x", byte);
	}
	if (used + strlen(".mount") <= UNIT_NAME_MAX)
		printf("After=%.*s.mount\n", (int)used, name);
}

/*
 * Any directory above an export may be a mount point. These lines only order the units and require
 * none, so a disk that is missing stops no other export, and a unit that does not exist is ignored.
 */
static void print_units_above(const char *path, const char *previous)
{
	for (size_t length = strlen(path); length > 1; length = path_parent_length(path, length)) {
		if (strncmp(previous, path, length) == 0 && strchr("/", previous[length]))
			return;
		print_mount_unit(path, length);
	}
}

void daemon_print_unit_order(const struct export_table *table)
{
	puts("[Unit]");
	for (size_t i = 0; i < table->count; i++) {
		const struct export_entry *entry = &table->exports[i];

		print_units_above(entry->path, i ? entry[-1].path : "");
		if (entry->rules[0].mountpoint)
			print_units_above(entry->rules[0].mountpoint, entry->path);
	}
}
