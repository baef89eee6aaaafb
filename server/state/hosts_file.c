#include "server/state/hosts_file.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"

#define HOSTS_FILE "lock-hosts"
#define IDLE_LINK "locks-idle"

enum {
	FILE_VERSION = 1
};

/* If its interface is not there yet, the client gets no notice, but it may still reclaim. */
static bool read_address(char *text, struct address *address)
{
	if (address_parse(text, address))
		return true;
	log_warning("cannot reach %s to have it reclaim its locks", text);
	*strchrnul(text, '%') = '\0';
	return address_parse(text, address);
}

static bool read_client(char *line, struct state_client_id *client)
{
	char *address = state_file_take_field(&line);
	char *asked = state_file_take_field(&line);
	const char *name = state_file_take_field(&line);

	*client = (struct state_client_id){ 0 };
	return name && !line && read_address(address, &client->address) &&
	       read_address(asked, &client->asked) &&
	       memccpy(client->name, name, '\0', sizeof(client->name));
}

static bool read_body(char *body, struct hosts_file *file)
{
	uint64_t state;

	if (!text_to_number(strsep(&body, "\n"), &state) || state > INT32_MAX)
		return false;
	file->nsm_number = (uint32_t)state;
	while (body && *body) {
		file->clients = must_resize(file->clients, file->count + 1, sizeof(*file->clients));
		if (!read_client(strsep(&body, "\n"), &file->clients[file->count++]))
			return false;
	}
	return true;
}

static bool is_marked_idle(const struct state_config *config)
{
	char boot_id[FSAL_NAME_MAX + 1] = "";

	return readlinkat(config->state_dir->fd, IDLE_LINK, boot_id, FSAL_NAME_MAX) > 0 &&
	       strcmp(boot_id, config->boot_id) == 0;
}

/* The clock keeps the number growing if the file was lost or could not be written. */
uint32_t hosts_file_next_nsm_number(uint32_t last)
{
	uint32_t by_clock = (2 * (uint32_t)time(NULL) + 1) & INT32_MAX;

	return by_clock > last + 2 ? by_clock : (last + 2) & INT32_MAX;
}

bool hosts_file_exists(const struct state_config *config)
{
	return state_dir_has(config->state_dir, HOSTS_FILE);
}

bool hosts_file_read(const struct state_config *config, struct hosts_file *file)
{
	*file = (struct hosts_file){ .nsm_number = hosts_file_next_nsm_number(1) };
	if (!hosts_file_exists(config))
		return true;

	char *body = state_file_read_advising(
		config->state_dir, HOSTS_FILE, FILE_VERSION,
		"remove it, and restart the programs that held locks on clients");
	bool sound = body && read_body(body, file);

	if (body && !sound)
		log_error("%s/" HOSTS_FILE " is not understood: remove it",
			  config->state_dir->path);
	free(body);
	/* The idle mark counts only until the machine restarts, so the list itself is emptied. */
	if (sound && file->count && is_marked_idle(config)) {
		file->count = 0;
		hosts_file_write(config, file);
	}
	return sound;
}

static void put_address(FILE *out, const struct address *address)
{
	char interface[IF_NAMESIZE] = "";

	if (address->scope)
		if_indextoname(address->scope, interface);

	char *text = must_format("%s%s%s", address_show(address).text, interface[0] ? "%" : "",
				 interface);

	state_file_put_field(out, text);
	fputc(' ', out);
	free(text);
}

bool hosts_file_write(const struct state_config *config, const struct hosts_file *file)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	fprintf(out, "%u\n", file->nsm_number);
	for (size_t i = 0; i < file->count; i++) {
		put_address(out, &file->clients[i].address);
		put_address(out, &file->clients[i].asked);
		state_file_put_field(out, file->clients[i].name);
		fputc('\n', out);
	}
	fclose(out);
	fsal_act_as_self(config->backend);

	bool written = state_file_write(config->state_dir, HOSTS_FILE, FILE_VERSION, must(body));

	free(body);
	return written;
}

bool hosts_file_mark_idle(const struct state_config *config, bool idle)
{
	fsal_act_as_self(config->backend);
	fence_await();
	if (idle)
		return config->boot_id[0] &&
		       symlinkat(config->boot_id, config->state_dir->fd, IDLE_LINK) == 0;
	if (state_dir_remove(config->state_dir, IDLE_LINK))
		return true;
	log_limited("cannot remove %s/" IDLE_LINK ": %s: no lock is granted until that works",
		    config->state_dir->path, strerror(errno));
	fence_confirm();
	return false;
}
