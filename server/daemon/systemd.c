/* What systemd is told. It is too little to load libsystemd for. */
#include <ctype.h>
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/path.h"
#include "server/daemon/daemon.h"

enum {
	UNIT_NAME_MAX = 255
};

/* The protocol of sd_notify(3) is one datagram. */
void daemon_notify_systemd(const char *message)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = path ? strlen(path) : 0;

	if (!length || length > sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 ||
	    sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
		   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
		log_warning("cannot reach the service manager at %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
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
