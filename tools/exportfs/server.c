#include "tools/exportfs/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/settings_file.h"
#include "server/base/state_file.h"
#include "server/exports/exports.h"
#include "server/exports/file/file.h"
#include "tools/ctl/query.h"

enum {
	RETRY_SECONDS = 30,
	RETRY_PAUSE_US = 50 * 1000,
};

/* Whoever forgets `sudo` must be refused, and not change exports that no daemon serves. */
static char *default_state_dir(void)
{
	char *own = state_dir_default_path();

	if (strcmp(own, STATE_DIR_OF_ROOT) == 0)
		return own;

	json_t *answer = query_quietly(own, (const char *[]){ "get" }, 1);

	if (answer) {
		json_decref(answer);
		return own;
	}
	free(own);
	return must_strdup(STATE_DIR_OF_ROOT);
}

/* A mistake in the settings is the daemon's to report, and must not fail a change of the exports.
 */
static void read_settings(struct server *server, const char *state_dir)
{
	struct settings_file settings;

	settings_file_load(&settings, &(struct settings){ 0 });
	if (!state_dir)
		state_dir = settings.values.state_dir;
	server->state.path = state_dir ? must_strdup(state_dir) : default_state_dir();
	server->file =
		must_strdup(settings.values.exports ? settings.values.exports : DEFAULT_EXPORTS);
	server->has_standby = settings.values.standby;
	settings_file_clear(&settings);
}

/* What root writes there, the daemon's user must be able to read. */
static void act_as_owner(const struct server *server, bool as_owner)
{
	struct stat status;

	if (fstat(server->state.fd, &status) == 0)
		setfsuid(as_owner ? status.st_uid : geteuid());
}

static bool take_lock(struct server *server)
{
	act_as_owner(server, true);
	server->lock = openat(server->state.fd, BY_HAND_LOCK_FILE,
			      O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);

	int error = server->lock < 0 || flock(server->lock, LOCK_EX) != 0 ? errno : 0;

	act_as_owner(server, false);
	if (error)
		log_error("cannot lock %s/" BY_HAND_LOCK_FILE ": %s", server->state.path,
			  strerror(error));
	return !error;
}

static bool open_state_dir(struct server *server, enum server_purpose purpose)
{
	/* If the shared filesystem is not mounted yet, a standby would take it for its own. */
	int error = purpose == TO_CHANGE && !server->has_standby
			    ? state_dir_make(server->state.path)
			    : 0;

	server->state.fd = open(server->state.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (server->state.fd >= 0)
		return purpose == TO_LIST || take_lock(server);
	if (errno == ENOENT && purpose != TO_CHANGE)
		return true;
	error = errno == ENOENT && error ? error : errno;
	log_error("cannot open the state directory %s: %s%s", server->state.path, strerror(error),
		  error == EACCES ? ": run as root, or as the daemon's user" : "");
	return false;
}

/* A restart cuts off the requests that are running, and each of ours is safe to repeat. */
static json_t *ask_through_restarts(const struct server *server, const char *request)
{
	const char *words[] = { "exportfs", request };
	uint64_t deadline = clock_now() + RETRY_SECONDS * NS_PER_SECOND;

	for (;; usleep(RETRY_PAUSE_US)) {
		json_t *answer = query_quietly(server->state.path, words, COUNT_OF(words));

		if (answer || errno != ENODATA || clock_now() > deadline)
			return answer;
	}
}

/* *answer is NULL if no daemon runs, which is no failure. */
static bool ask_daemon(const struct server *server, const char *request, json_t **answer)
{
	*answer = ask_through_restarts(server, request);
	if (!*answer && (errno == ENOENT || errno == ECONNREFUSED))
		return true;
	if (!*answer)
		log_error("the daemon at %s does not answer: %s", server->state.path,
			  strerror(errno));
	else if (json_object_get(*answer, "misuse"))
		log_error("the running daemon is of an older release: restart it");
	else if (json_object_get(*answer, "error"))
		log_error("the running daemon is a standby, which reads the exports when it takes "
			  "over");
	else
		return true;
	json_decref(*answer);
	return false;
}

static bool ask_what_is_served(struct server *server)
{
	struct export_diagnostics ignored = { 0 };
	json_t *answer;

	if (!ask_daemon(server, "list", &answer))
		return false;
	if (!answer)
		return true;

	const json_t *text = json_object_get(answer, "text");
	char *field = must_strdup(json_string_value(json_object_get(answer, "file")));

	free(server->file);
	server->file = field[0] ? must_strdup(state_file_take_field(&(char *){ field })) : NULL;
	server->served = export_text_read("the daemon", json_string_value(text),
					  json_string_length(text), &ignored);
	export_diagnostics_clear(&ignored);
	free(field);
	json_decref(answer);
	return true;
}

bool server_open(struct server *server, const char *state_dir, enum server_purpose purpose)
{
	*server = (struct server){ .state.fd = -1, .lock = -1 };
	read_settings(server, state_dir);
	return open_state_dir(server, purpose) && ask_what_is_served(server) &&
	       (purpose == TO_RESET || by_hand_read(&server->by_hand, &server->state));
}

void server_close(struct server *server)
{
	by_hand_clear(&server->by_hand);
	export_table_free(server->served);
	free(server->file);
	if (server->lock >= 0)
		close(server->lock);
	state_dir_close(&server->state);
}

struct export_table *server_read_files(const struct server *server,
				       struct export_diagnostics *diagnostics)
{
	struct export_table *table =
		server->file ? export_file_read(server->file, diagnostics) : NULL;

	if (table)
		export_aliases_free(exports_resolve(table, diagnostics));
	return table;
}

const struct export_table *server_exports(struct server *server)
{
	struct export_diagnostics ignored = { 0 };

	if (server->served)
		return server->served;
	server->served = server_read_files(server, &ignored);
	if (!server->served)
		server->served = must_calloc(1, sizeof(*server->served));
	by_hand_apply(&server->by_hand, server->served, &ignored);
	export_diagnostics_clear(&ignored);
	return server->served;
}

/* A daemon that is just starting cannot be asked yet, and sees the lock file's time instead. */
bool server_commit(struct server *server, const char *files)
{
	json_t *answer;

	if (server->state.fd < 0)
		return true;
	act_as_owner(server, true);

	bool stored = by_hand_write(&server->by_hand, &server->state);

	futimens(server->lock, NULL);
	act_as_owner(server, false);
	if (!stored || !ask_daemon(server, files, &answer))
		return false;
	json_decref(answer);
	return true;
}
