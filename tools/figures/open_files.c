#include "tools/figures/open_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/figures/rows.h"

void open_files_mount(struct open_files *self)
{
	char why[REASON_SIZE];

	*self = (struct open_files){ .trial = rows_trial("workload=getattr nfs-version=4.2") };
	testbed_open(&self->testbed, &self->trial, 1);

	struct client *client = testbed_mount(&self->testbed, &self->trial, why);

	if (!client)
		fail("%s", why);
	client->operations->enter_directory(client, false);
	self->client = CONTAINER_OF(client, struct builtin, client);
}

/* The file is made behind the daemon's back, so that OPEN is all that the daemon sees of it. */
static struct remote_file open_new_file(struct builtin *client, unsigned number)
{
	const struct target *target = client->client.target;
	char *path = must_format("%s/%s/%u", target->local_path, target->directory, number);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct response response = { 0 };

	if (fd < 0)
		fail("cannot make %s", path);
	close(fd);
	calls_make(client, client->connections,
		   (struct request){ REQUEST_OPEN, &client->directory,
				     .name = strrchr(path, '/') + 1 },
		   &response);
	free(path);
	return response.file;
}

void open_files_open(struct open_files *self)
{
	self->files = must_calloc(OPEN_FILES, sizeof(*self->files));
	for (unsigned i = 0; i < OPEN_FILES; i++)
		self->files[i] = open_new_file(self->client, i);
}

void open_files_close(struct open_files *self)
{
	struct client *client = &self->client->client;

	for (unsigned i = 0; i < OPEN_FILES; i++)
		calls_make(self->client, self->client->connections,
			   (struct request){ REQUEST_CLOSE, .file = &self->files[i] },
			   &(struct response){ 0 });
	free(self->files);
	client->operations->unmount(client);
	testbed_close(&self->testbed);
}
