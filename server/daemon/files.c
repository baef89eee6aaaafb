/* Opening the state directory, and starting the back end, the exports and the file handles. */
#include <sys/resource.h>

#include "fsal/posix/posix.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/daemon/daemon.h"

enum {
	OPEN_FILES_WANTED = 65536
};

static unsigned raise_open_files(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < OPEN_FILES_WANTED) {
		limit.rlim_cur =
			limit.rlim_max < OPEN_FILES_WANTED ? limit.rlim_max : OPEN_FILES_WANTED;
		setrlimit(RLIMIT_NOFILE, &limit);
		getrlimit(RLIMIT_NOFILE, &limit);
	}
	return limit.rlim_cur < OPEN_FILES_WANTED ? (unsigned)limit.rlim_cur : OPEN_FILES_WANTED;
}

static bool start_backend(struct daemon *daemon)
{
	struct fsal_posix_config config = {
		.state_fd = daemon->state_dir.fd,
		.state_mark = STATE_KEY_FILE,
		.descriptor_limit = descriptor_share(daemon),
		.fence = { fence_await, fence_confirm, fence_confirm_twice },
	};
	enum fsal_error error = fsal_posix_new(&config, &daemon->backend);

	if (error == FSAL_NOTSUPP)
		log_error("cannot reach files: mount /proc, and use Linux 5.12 or later with "
			  "openat2 allowed");
	else if (error)
		log_error("cannot reach files: %s", fsal_error_text(error));
	return !error;
}

void daemon_prepare_files(struct daemon *daemon)
{
	struct settings *settings = &daemon->settings;

	state_dir_read_boot_id(daemon->boot_id, DRC_BOOT_ID_SIZE);
	daemon->open_files = raise_open_files();
	if (!settings->state_dir)
		settings->state_dir = state_dir_default_path();
}

/* A standby may have opened and locked it already. */
bool daemon_open_state_dir(struct daemon *daemon)
{
	return daemon->state_dir.path ||
	       state_dir_open(&daemon->state_dir, daemon->settings.state_dir);
}

bool daemon_start_files(struct daemon *daemon)
{
	const struct settings *settings = &daemon->settings;

	if (!start_backend(daemon))
		return false;
	daemon->exports = exports_new(daemon->backend, settings->manage_gids);
	daemon->handles = handles_new(&daemon->state_dir, daemon->backend, daemon->exports);
	return daemon->handles != NULL;
}
