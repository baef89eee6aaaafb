#include "server/handles/volumes.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"

enum {
	FILE_VERSION = 1,
	NUMBERS = UINT16_MAX + 1,
	BUCKETS = 16384,
};

/* Every path that a volume has had stays allocated, so that readers need no lock. */
struct mount_path {
	struct mount_path *former;
	char *path;
};

struct volumes {
	const struct state_dir *state;
	struct fsal_backend *backend;
	pthread_mutex_t lock; /* guards the list, and adding a volume or a path */
	struct volume **list;
	size_t count;
	bool changed; /* since it was stored */
	struct volume *_Atomic by_export[BUCKETS];
	struct volume *_Atomic by_number[NUMBERS];
};

static uint64_t digest_of(const char *export_path, const char *filesystem)
{
	return XXH3_64bits_withSeed(filesystem, strlen(filesystem),
				    XXH3_64bits(export_path, strlen(export_path)));
}

const char *volume_path(const struct volume *volume)
{
	return volume->last_path->path;
}

static void note_path(struct volume *volume, const char *path)
{
	struct mount_path *last_path = must_malloc(sizeof(*last_path));

	*last_path = (struct mount_path){ volume->last_path, must_strdup(path) };
	volume->last_path = last_path;
}

static size_t bucket_of(const char *export_path)
{
	return XXH3_64bits(export_path, strlen(export_path)) % BUCKETS;
}

static struct volume *append(struct volumes *volumes, uint16_t number, const char *export_path,
			     const char *filesystem, const char *path)
{
	struct volume *volume = must_malloc(sizeof(*volume));

	*volume = (struct volume){
		.number = number,
		.export_path = must_strdup(export_path),
		.filesystem = must_strdup(filesystem),
		.is_submount = strcmp(path, export_path) != 0,
		.digest = digest_of(export_path, filesystem),
	};
	note_path(volume, path);
	volumes->list = must_resize(volumes->list, volumes->count + 1, sizeof(void *));
	volumes->list[volumes->count++] = volume;
	volume->next_in_bucket = volumes->by_export[bucket_of(export_path)];
	volumes->by_export[bucket_of(export_path)] = volume;
	volumes->by_number[number] = volume;
	return volume;
}

static void drop_last(struct volumes *volumes)
{
	struct volume *volume = volumes->list[--volumes->count];

	free(volume->export_path);
	free(volume->filesystem);
	for (struct mount_path *last_path = volume->last_path, *former; last_path;
	     last_path = former) {
		former = last_path->former;
		free(last_path->path);
		free(last_path);
	}
	free(volume);
}

static void write_field(FILE *out, const char *text)
{
	fputc(' ', out);
	state_file_put_field(out, text);
}

static bool store(const struct volumes *volumes)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	for (size_t i = 0; i < volumes->count; i++) {
		fprintf(out, "%u", volumes->list[i]->number);
		write_field(out, volumes->list[i]->export_path);
		write_field(out, volumes->list[i]->filesystem);
		write_field(out, volume_path(volumes->list[i]));
		fputc('\n', out);
	}
	fclose(out);
	fsal_act_as_self(volumes->backend);

	bool stored = state_file_write(volumes->state, VOLUMES_FILE, FILE_VERSION, must(body));

	free(body);
	return stored;
}

static bool load_line(struct volumes *volumes, char *line)
{
	const char *digits = state_file_take_field(&line);
	const char *export_path = state_file_take_field(&line);
	const char *filesystem = state_file_take_field(&line);
	const char *path = state_file_take_field(&line);
	uint64_t number;

	if (!path || line || !text_to_number(digits, &number) || number >= NUMBERS ||
	    volumes->by_number[number])
		return false;
	append(volumes, (uint16_t)number, export_path, filesystem, path)->stored = true;
	return true;
}

static bool load(struct volumes *volumes)
{
	char *body = state_file_read(volumes->state, VOLUMES_FILE, FILE_VERSION);
	bool sound = body != NULL;
	char *rest = body;

	while (sound && rest && *rest) {
		sound = load_line(volumes, strsep(&rest, "\n"));
		if (!sound)
			log_error("%s/" VOLUMES_FILE
				  ":%zu is not understood: restore the file from a backup",
				  volumes->state->path, volumes->count + 2);
	}
	free(body);
	return sound;
}

struct volumes *volumes_load(const struct state_dir *state, struct fsal_backend *backend)
{
	struct volumes *volumes = must_calloc(1, sizeof(*volumes));

	volumes->state = state;
	volumes->backend = backend;
	pthread_mutex_init(&volumes->lock, NULL);
	if (!state_dir_has(state, VOLUMES_FILE) || load(volumes))
		return volumes;
	volumes_free(volumes);
	return NULL;
}

void volumes_free(struct volumes *volumes)
{
	if (!volumes)
		return;
	while (volumes->count)
		drop_last(volumes);
	free(volumes->list);
	free(volumes);
}

struct volume *volumes_by_number(const struct volumes *volumes, uint16_t number)
{
	return volumes->by_number[number];
}

bool volumes_have_mount(const struct volumes *volumes, const char *export_path, const char *path)
{
	for (const struct volume *each = volumes->by_export[bucket_of(export_path)]; each;
	     each = each->next_in_bucket)
		if (each->is_submount && strcmp(volume_path(each), path) == 0 &&
		    strcmp(each->export_path, export_path) == 0)
			return true;
	return false;
}

struct volume *volumes_find(const struct volumes *volumes, const char *export_path,
			    const char *filesystem)
{
	uint64_t digest = digest_of(export_path, filesystem);
	struct volume *each = volumes->by_export[bucket_of(export_path)];

	while (each && (each->digest != digest || strcmp(each->filesystem, filesystem) != 0 ||
			strcmp(each->export_path, export_path) != 0))
		each = each->next_in_bucket;
	return each;
}

/* The number comes from the digest, so most volumes get the same one again if the table is lost. */
static struct volume *add(struct volumes *volumes, const char *export_path, const char *filesystem,
			  const char *path)
{
	uint16_t number = (uint16_t)digest_of(export_path, filesystem);

	if (volumes->count == NUMBERS) {
		log_limited("cannot serve %s: all %d numbers for filesystems are used", path,
			    NUMBERS);
		return NULL;
	}
	while (volumes->by_number[number])
		number++;
	volumes->changed = true;
	return append(volumes, number, export_path, filesystem, path);
}

struct volume *volumes_record(struct volumes *volumes, const char *export_path,
			      const char *filesystem, const char *path)
{
	pthread_mutex_lock(&volumes->lock);
	struct volume *volume = volumes_find(volumes, export_path, filesystem);

	if (!volume) {
		volume = add(volumes, export_path, filesystem, path);
	} else if (strcmp(volume_path(volume), path) != 0) {
		note_path(volume, path);
		volumes->changed = true;
	}
	pthread_mutex_unlock(&volumes->lock);
	return volume;
}

void volumes_store(struct volumes *volumes)
{
	pthread_mutex_lock(&volumes->lock);
	if (volumes->changed && store(volumes)) {
		volumes->changed = false;
		for (size_t i = 0; i < volumes->count; i++)
			volumes->list[i]->stored = true;
	}
	pthread_mutex_unlock(&volumes->lock);
}

void volumes_each(struct volumes *volumes, void (*visit)(void *context, struct volume *volume),
		  void *context)
{
	pthread_mutex_lock(&volumes->lock);
	for (size_t i = 0; i < volumes->count; i++)
		visit(context, volumes->list[i]);
	pthread_mutex_unlock(&volumes->lock);
}
