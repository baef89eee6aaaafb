/*
 * The parts of an input damage a sound state directory, as damage.h says. The daemon may refuse it,
 * but if it starts, it has the old key, and no old handle opens another file than before.
 */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/admin/commands.h"
#include "server/base/memory.h"
#include "server/handles/internal.h"
#include "tests/fuzz/damage.h"
#include "tests/fuzz/live_state.h"
#include "tests/fuzz/server.h"
#include "tests/fuzz/tree.h"

#define KEY_PATH TREE_STATE "/" STATE_KEY_FILE
#define VOLUMES_PATH TREE_STATE "/" VOLUMES_FILE

enum {
	NEVER_REFUSED = DAMAGED_NFS4_IDLE | DAMAGED_MAP | DAMAGED_GRACE_FILES | DAMAGED_LIVE_STATE,
	NEEDS_REPLIES = DAMAGED_REPLIES | DAMAGED_GRACE_FILES | DAMAGED_LIVE_STATE,
	WRITTEN_BACK = DAMAGED_VOLUMES | DAMAGED_LOCK_HOSTS | DAMAGED_NFS4_CLIENTS |
		       DAMAGED_NFS4_CLOCK | DAMAGED_DISKS | DAMAGED_GRACE_FILES |
		       DAMAGED_LIVE_STATE,
};

static const char *const paths[] = { "/disk/rw/dir/inner", "/disk/rw/dir", "/disk/rw/file" };

static struct found_file by_kernel[COUNT_OF(paths)];
static struct found_file by_map[COUNT_OF(paths)];
static struct input sound_key;
static struct input sound_volumes;
static struct input sound_map;
static char *map_path;

static unsigned started_with; /* bits of enum damaged */
static unsigned refused_with;
static bool restored;
static bool awaited;
static bool kept_lock;
static bool locked_in_grace;
static bool waited_in_grace;

static void look_up_all(unsigned options, struct found_file *found)
{
	ensure(server_start(options));
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		char *path = must_strdup(paths[i]);

		ensure(server_look_up(path, &found[i]));
		free(path);
	}
	server_stop();
}

static void leave_a_lock(void)
{
	ensure(server_start(SERVER_SAVES_REPLIES));
	ensure(server_lock(&by_kernel->handle) == LOCK_GRANTED);
	server_stop();
	live_state_remember();
}

static void prepare(void)
{
	glob_t maps;

	look_up_all(0, by_kernel);
	look_up_all(SERVER_MAPS, by_map);
	ensure(glob(TREE_STATE "/map-*", 0, NULL, &maps) == 0 && maps.gl_pathc == 1);
	map_path = must_strdup(maps.gl_pathv[0]);
	globfree(&maps);
	sound_key = get_file(KEY_PATH);
	sound_volumes = get_file(VOLUMES_PATH);
	sound_map = get_file(map_path);
	leave_a_lock();
}

/* LMDB itself cannot be given a damaged file, so entries are changed before pages are. */
static unsigned damage_all(struct input input)
{
	unsigned damaged = 0;

	for (int pages = 0; pages <= 1; pages++)
		for (struct input rest = input, part; take_part(&rest, &part);)
			if (part.size && (part.bytes[0] == 'M') == pages)
				damaged |= damage_state(part, map_path);
	return damaged;
}

static void open_all(const struct found_file *found, bool must_open)
{
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct fsal_attr attr;
		enum fsal_error error = server_open(&found[i].handle, &attr);

		ensure(error ? !must_open : attr.fileid == found[i].attr.fileid);
	}
}

/* A client may hold a handle of any volume on the list. */
static void visit_volumes(void)
{
	struct handle_content content;
	struct fsal_attr attr;
	struct handle handle;

	ensure(handle_decode(by_kernel->handle.bytes, by_kernel->handle.length, &content));
	for (uint16_t number = 0; number < 10; number++) {
		struct location location = { volumes_by_number(server.handles->volumes, number),
					     .id = content.id };

		if (location.volume) {
			handles_issue(server.handles, &location, &handle);
			server_open(&handle, &attr);
		}
	}
}

/* The caller frees the text. */
static char *list_locks(void)
{
	json_t *answer = command_run(&server, (const char *[]){ "locks" }, 1);
	char *text = must_strdup(json_string_value(json_object_get(answer, "text")));

	json_decref(answer);
	return text;
}

static void use_locks(unsigned damaged)
{
	char *listed = list_locks();
	bool in_grace = state_in_grace(server.state);
	enum lock_status status = server_lock(&by_kernel->handle);

	ensure(is_safe_to_show(listed));
	kept_lock |= damaged & DAMAGED_LIVE_STATE && strstr(listed, "held");
	if (in_grace && damaged & DAMAGED_GRACE_FILES) {
		locked_in_grace |= status == LOCK_GRANTED;
		waited_in_grace |= status == LOCK_IN_GRACE;
	}
	free(listed);
}

static void use_server(unsigned damaged)
{
	bool must_open = !(damaged & (DAMAGED_KEY | DAMAGED_VOLUMES | DAMAGED_DISKS));

	use_locks(damaged);
	open_all(by_kernel, must_open);
	if (damaged & DAMAGED_MAP)
		open_all(by_map, must_open);
	visit_volumes();
	server_read_change(&by_kernel->handle);
	if (server_finish_reclaiming()) {
		ensure(damaged & DAMAGED_NFS4_CLIENTS);
		awaited = true;
	}
	fsal_act_as_self(server.backend);
	free(list_locks());
	if (damaged & DAMAGED_REPLIES) {
		restored |= drc_stats(server.drc).entries > 0;
		daemon_tick_cache(&server);
		server.settings.drc_max_bytes = DRC_BYTES_MIN;
		server.settings.drc_hash_size = 1;
		ensure(daemon_tune_cache(&server, &server.settings));
	}
}

static bool has_the_old_key(void)
{
	struct input key = get_file(KEY_PATH);
	bool same = key.size == sound_key.size && memcmp(key.bytes, sound_key.bytes, key.size) == 0;

	free((void *)key.bytes);
	return same;
}

static void run(struct input input)
{
	empty_directory(TREE_STATE);
	put_file(KEY_PATH, sound_key);
	put_file(VOLUMES_PATH, sound_volumes);
	put_file(map_path, sound_map);

	unsigned damaged = damage_all(input);
	bool is_keyless = access(KEY_PATH, F_OK) != 0;
	bool is_new = is_keyless && access(VOLUMES_PATH, F_OK) != 0 && !(damaged & NEEDS_REPLIES);
	bool started = server_start(damaged & NEEDS_REPLIES ? SERVER_SAVES_REPLIES : 0);

	if (started)
		use_server(damaged);
	server_stop();
	*(started ? &started_with : &refused_with) |= damaged;
	ensure(started || damaged & ~NEVER_REFUSED);
	ensure(!started || !is_keyless || is_new);
	ensure(damaged & DAMAGED_KEY || has_the_old_key());

	/* What it has written back, it must be able to read. */
	if (started && damaged & WRITTEN_BACK) {
		ensure(server_start(damaged & NEEDS_REPLIES ? SERVER_SAVES_REPLIES : 0));
		server_stop();
	}
}

static const char *unreached(void)
{
	return started_with != DAMAGED_ALL                     ? "a start with each file changed"
	       : (refused_with | NEVER_REFUSED) != DAMAGED_ALL ? "a refusal of each file"
	       : !restored                                     ? "a saved reply"
	       : !awaited                                      ? "a client that may reclaim"
	       : !kept_lock                                    ? "a lock from the live state"
	       : !locked_in_grace ? "a lock on a file that is not in grace-files"
	       : !waited_in_grace ? "a lock that waits for the grace period"
				  : NULL;
}

const struct fuzz_target state_target = { "state", prepare, run, unreached };
