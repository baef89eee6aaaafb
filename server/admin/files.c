/* `files NAME SECONDS COUNT`: the busiest files, clients and users since the last such answer. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/admin/busiest.h"
#include "server/admin/handlers.h"
#include "server/admin/watchers.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/text.h"

struct tables {
	uint64_t began;
	struct busiest files; /* a row for each file, client and user */
	struct busiest clients;
	struct busiest users;
};

struct file_watcher {
	struct watcher watcher;
	struct tables *tables;
};

static void see(struct tracer *tracer, const struct traced_call *call)
{
	struct file_watcher *self = CONTAINER_OF(tracer, struct file_watcher, watcher.tracer);
	uint64_t uid = call->has_uid ? call->uid : UINT64_MAX;
	uint64_t user = XXH3_64bits(&uid, sizeof(uid));
	uint64_t client = XXH3_64bits(&call->client.ip, sizeof(call->client.ip));
	uint64_t file =
		call->path ? XXH3_64bits_withSeed(call->path, strlen(call->path), user + client)
			   : 0;

	pthread_mutex_lock(&self->watcher.lock);
	if (call->path)
		busiest_add(&self->tables->files, file, call);
	busiest_add(&self->tables->clients, client, call);
	busiest_add(&self->tables->users, user, call);
	pthread_mutex_unlock(&self->watcher.lock);
}

static struct tables *new_tables(void)
{
	struct tables *tables = must_calloc(1, sizeof(*tables));

	tables->began = clock_now();
	return tables;
}

static void free_tables(struct tables *tables)
{
	busiest_clear(&tables->files);
	busiest_clear(&tables->clients);
	busiest_clear(&tables->users);
	free(tables);
}

static void free_watcher(struct watcher *watcher)
{
	struct file_watcher *self = CONTAINER_OF(watcher, struct file_watcher, watcher);

	free_tables(self->tables);
	free(self);
}

static struct watcher *make(const struct watcher_request *request, json_t **refusal)
{
	struct file_watcher *self = must_malloc(sizeof(*self));

	(void)request;
	(void)refusal;
	*self = (struct file_watcher){ { .tracer.see = see, .free = free_watcher }, new_tables() };
	return &self->watcher;
}

enum column {
	WITH_PATH = 1 << 0,
	WITH_CLIENT = 1 << 1,
	WITH_USER = 1 << 2,
};

static json_t *describe_row(const struct busiest_row *row, unsigned columns)
{
	json_t *object = must(json_object());

	if (columns & WITH_PATH)
		json_object_set_new(object, "path", answer_name(row->path));
	if (columns & WITH_CLIENT)
		json_object_set_new(object, "client", json_string(address_show(&row->client).text));
	if (columns & WITH_USER)
		json_object_set_new(object, "uid",
				    row->has_uid ? json_integer(row->uid) : json_null());
	json_object_update_new(object,
			       json_pack("{s:I s:I s:I s:I}", "calls", (json_int_t)row->calls,
					 "errors", (json_int_t)row->errors, "read_bytes",
					 (json_int_t)row->read_bytes, "written_bytes",
					 (json_int_t)row->written_bytes));
	return object;
}

static json_t *describe_table(struct busiest *table, uint64_t most, unsigned columns)
{
	json_t *rows = must(json_array());

	busiest_sort(table);
	for (size_t i = 0; i < most && i < BUSIEST_ROWS && table->rows[i].calls; i++)
		json_array_append_new(rows, describe_row(&table->rows[i], columns));
	return rows;
}

/* A count of 0 leaves the tables to go on gathering. */
static json_t *take(struct watcher *watcher, const char *const *arguments)
{
	struct file_watcher *self = CONTAINER_OF(watcher, struct file_watcher, watcher);
	uint64_t most;

	if (!text_to_number(arguments[0], &most) || !most)
		return json_null();

	struct tables *fresh = new_tables();
	struct tables *taken = self->tables;

	pthread_mutex_lock(&watcher->lock);
	self->tables = fresh;
	pthread_mutex_unlock(&watcher->lock);

	json_t *object = must(json_pack(
		"{s:f s:b s:o s:o s:o}", "seconds",
		(double)(fresh->began - taken->began) / NS_PER_SECOND, "is_exact",
		!taken->files.has_overflowed && !taken->clients.has_overflowed &&
			!taken->users.has_overflowed,
		"files", describe_table(&taken->files, most, WITH_PATH | WITH_CLIENT | WITH_USER),
		"clients", describe_table(&taken->clients, most, WITH_CLIENT), "users",
		describe_table(&taken->users, most, WITH_USER)));

	free_tables(taken);
	return object;
}

json_t *command_files(struct daemon *daemon, const char *const *arguments)
{
	return watchers_answer(&(struct watcher_request){ arguments[0], arguments[1], make, take,
							  arguments + 2, daemon });
}
