#include "server/handles/awaited.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/mount_table.h"
#include "server/base/path.h"
#include "server/base/state_file.h"

#define FILE_NAME "disks"
#define GONE "-"

enum {
	FILE_VERSION = 1,
	BUCKETS = 4096,
};

/* An awaited mount point, or a directory above one. It stays, so that readers need no lock. */
struct mount_point {
	struct mount_point *next;
	char *path;
	char *root; /* from mount_table_root_at(), when it was last served; under `roots_lock` */
	_Atomic unsigned volumes; /* that are awaited here */
	_Atomic unsigned volumes_below;
};

struct awaited {
	const struct state_dir *state;
	struct fsal_backend *backend;
	struct volumes *volumes;
	pthread_mutex_t lock; /* held to change anything; taken before that of the volumes */
	bool changed; /* since it was stored */
	struct mount_point *_Atomic buckets[BUCKETS];
};

static pthread_mutex_t roots_lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */

static size_t bucket_of(const char *path, size_t length)
{
	return XXH3_64bits(path, length) % BUCKETS;
}

static struct mount_point *find(const struct awaited *awaited, const char *path, size_t length)
{
	struct mount_point *point = awaited->buckets[bucket_of(path, length)];

	while (point && (strncmp(point->path, path, length) != 0 || point->path[length]))
		point = point->next;
	return point;
}

static struct mount_point *find_or_add(struct awaited *awaited, const char *path, size_t length)
{
	struct mount_point *point = find(awaited, path, length);

	if (!point) {
		point = must_calloc(1, sizeof(*point));
		point->path = must(strndup(path, length));
		point->next = awaited->buckets[bucket_of(path, length)];
		awaited->buckets[bucket_of(path, length)] = point;
	}
	return point;
}

static void count_volume(struct awaited *awaited, struct mount_point *point, int change)
{
	if (!point)
		return;
	point->volumes += (unsigned)change;
	for (size_t length = strlen(point->path);
	     (length = path_parent_length(point->path, length));)
		find_or_add(awaited, point->path, length)->volumes_below += (unsigned)change;
}

/* `point` may be NULL. */
static void set(struct awaited *awaited, struct volume *volume, struct mount_point *point,
		bool gone)
{
	if (volume->awaited_at == point && volume->declared_gone == gone)
		return;
	count_volume(awaited, point, 1);
	count_volume(awaited, volume->awaited_at, -1);
	volume->awaited_at = point;
	volume->declared_gone = gone;
	awaited->changed = true;
}

/* Takes `root` over. */
static void set_root(struct awaited *awaited, struct mount_point *point, char *root)
{
	pthread_mutex_lock(&roots_lock);
	awaited->changed |= !point->root || strcmp(point->root, root) != 0;
	free(point->root);
	point->root = root;
	pthread_mutex_unlock(&roots_lock);
}

/*
 * The mount point may be a bind mount of the real one, as in a container. While the disk is absent,
 * that shows a directory of the filesystem beneath: /mnt/usb/films where it was /films.
 */
static bool is_absent(const struct mount_point *point)
{
	char *root = mount_table_root_at(point->path);

	if (!root)
		return true;
	pthread_mutex_lock(&roots_lock);

	const char *usual = strcmp(point->root, "/") == 0 ? "" : point->root;
	bool is_beneath = strlen(root) > strlen(usual) + 1 &&
			  strcmp(root + strlen(root) - strlen(usual), usual) == 0;

	pthread_mutex_unlock(&roots_lock);
	free(root);
	return is_beneath;
}

void awaited_note(struct awaited *awaited, struct volume *volume, bool is_awaited)
{
	const char *path = volume_path(volume);
	size_t length = mount_table_find(path).length;

	volume->mount_point_length = length;
	pthread_mutex_lock(&awaited->lock);

	struct mount_point *point =
		is_awaited && length > 1 ? find_or_add(awaited, path, length) : NULL;
	char *root = point ? mount_table_root_at(point->path) : NULL;

	if (point)
		set_root(awaited, point, root ? root : must_strdup("/"));
	set(awaited, volume, point, false);
	pthread_mutex_unlock(&awaited->lock);
}

/*
 * The file
 */

/* A line for a volume that is no longer known is passed over. */
static bool load_line(struct awaited *awaited, char *line)
{
	const char *digits = state_file_take_field(&line);
	const char *path = state_file_take_field(&line);
	const char *root = state_file_take_field(&line);
	uint64_t number;

	if (!path || line || !text_to_number(digits, &number) || number > UINT16_MAX)
		return false;

	struct volume *volume = volumes_by_number(awaited->volumes, (uint16_t)number);
	bool gone = strcmp(path, GONE) == 0;

	if (!gone && (path[0] != '/' || !root))
		return false;

	struct mount_point *point = gone ? NULL : find_or_add(awaited, path, strlen(path));

	if (point)
		set_root(awaited, point, must_strdup(root));
	if (volume)
		set(awaited, volume, point, gone);
	return true;
}

static bool load(struct awaited *awaited)
{
	const char *advice = "mount the exported disks, and then remove it";
	char *body = state_file_read_advising(awaited->state, FILE_NAME, FILE_VERSION, advice);
	bool sound = body != NULL;

	for (char *rest = body; sound && rest && *rest;)
		sound = load_line(awaited, strsep(&rest, "\n"));
	if (body && !sound)
		log_error("%s/" FILE_NAME " is not understood: %s", awaited->state->path, advice);
	free(body);
	awaited->changed = false;
	return sound;
}

struct awaited *awaited_load(const struct state_dir *state, struct fsal_backend *backend,
			     struct volumes *volumes)
{
	struct awaited *awaited = must_calloc(1, sizeof(*awaited));

	awaited->state = state;
	awaited->backend = backend;
	awaited->volumes = volumes;
	pthread_mutex_init(&awaited->lock, NULL);
	if (!state_dir_has(state, FILE_NAME) || load(awaited))
		return awaited;
	awaited_free(awaited);
	return NULL;
}

void awaited_free(struct awaited *awaited)
{
	for (size_t i = 0; awaited && i < BUCKETS; i++) {
		for (struct mount_point *point = awaited->buckets[i], *next; point; point = next) {
			next = point->next;
			free(point->path);
			free(point->root);
			free(point);
		}
	}
	free(awaited);
}

static void write_line(void *out, struct volume *volume)
{
	const struct mount_point *point = volume->awaited_at;

	if (!point && !volume->declared_gone)
		return;
	fprintf(out, "%u ", volume->number);
	state_file_put_field(out, point ? point->path : GONE);
	if (point) {
		fputc(' ', out);
		state_file_put_field(out, point->root);
	}
	fputc('\n', out);
}

static bool store(const struct awaited *awaited)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	volumes_each(awaited->volumes, write_line, out);
	fclose(out);
	fsal_act_as_self(awaited->backend);

	bool stored = state_file_write(awaited->state, FILE_NAME, FILE_VERSION, must(body));

	free(body);
	return stored;
}

bool awaited_store(struct awaited *awaited)
{
	pthread_mutex_lock(&awaited->lock);

	bool stored = !awaited->changed || store(awaited);

	awaited->changed = !stored;
	pthread_mutex_unlock(&awaited->lock);
	return stored;
}

/*
 * Questions
 */

const char *awaited_absent_disk_of(const struct volume *volume)
{
	const struct mount_point *point = volume->awaited_at;

	return point && is_absent(point) ? point->path : NULL;
}

/* Returns the innermost awaited mount point that `path` is in, if it is longer than `shortest`. */
static const struct mount_point *awaited_around(const struct awaited *awaited, const char *path,
						size_t shortest)
{
	for (size_t length = strlen(path); length > shortest;
	     length = path_parent_length(path, length)) {
		const struct mount_point *point = find(awaited, path, length);

		if (point && point->volumes)
			return point;
	}
	return NULL;
}

const char *awaited_bare_mount_point(const struct awaited *awaited, const char *path)
{
	const struct mount_point *point = awaited_around(awaited, path, 1);

	return point && mount_table_find(path).length <= strlen(point->path) && is_absent(point)
		       ? point->path
		       : NULL;
}

bool awaited_holds_bare_mount_point(const struct awaited *awaited, const char *path)
{
	const struct mount_point *own = find(awaited, path, strlen(path));

	if (!own || !(own->volumes || own->volumes_below))
		return false;

	struct text_list absent = awaited_absent_disks(awaited);
	bool holds = false;

	for (size_t i = 0; i < absent.count; i++)
		holds |= path_under(path, absent.items[i]) != NULL;
	text_list_clear(&absent);
	return holds;
}

bool awaited_may_be_bare(const struct awaited *awaited, const struct volume *volume)
{
	const char *path = volume_path(volume);
	const struct mount_point *own = find(awaited, path, strlen(path));

	return (own && own->volumes_below) ||
	       awaited_around(awaited, path, volume->mount_point_length);
}

struct text_list awaited_absent_disks(const struct awaited *awaited)
{
	struct text_list list = { 0 };

	for (size_t i = 0; i < BUCKETS; i++)
		for (const struct mount_point *point = awaited->buckets[i]; point;
		     point = point->next)
			if (point->volumes && is_absent(point))
				text_list_add(&list, point->path);
	return list;
}

/*
 * Forgetting
 */

struct forgetting {
	struct awaited *awaited;
	const char *mount_point;
	const struct export_table *table;
};

static void forget_volume(void *context, struct volume *volume)
{
	const struct forgetting *forgetting = context;
	const struct mount_point *point = volume->awaited_at;

	if (point && (forgetting->table ? !export_table_find(forgetting->table, volume->export_path)
					: strcmp(point->path, forgetting->mount_point) == 0))
		set(forgetting->awaited, volume, NULL, !forgetting->table);
}

static void forget(struct forgetting forgetting)
{
	pthread_mutex_lock(&forgetting.awaited->lock);
	volumes_each(forgetting.awaited->volumes, forget_volume, &forgetting);
	pthread_mutex_unlock(&forgetting.awaited->lock);
}

void awaited_forget(struct awaited *awaited, const char *mount_point)
{
	forget((struct forgetting){ awaited, .mount_point = mount_point });
}

void awaited_forget_unexported(struct awaited *awaited, const struct export_table *table)
{
	forget((struct forgetting){ awaited, .table = table });
}
