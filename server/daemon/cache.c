/* The duplicate-request cache's settings, and the two files that are mapped to outlast a kill. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"

#define WITHOUT_JOURNAL "a call that is retried across a restart may run twice"

static_assert((int)CHOOSE_SHARDED == DRC_SHARDED && (int)CHOOSE_SINGLE == DRC_SINGLE &&
		      (int)CHOOSE_OFF == DRC_OFF && (int)SETTING_AUTO == DRC_HASH_SIZE_AUTO,
	      "");

/* For the SIGBUS handler, which takes no argument of ours. */
static struct daemon *mapped;

static struct drc_config config_of(const struct settings *settings)
{
	return (struct drc_config){ (enum drc_mode)settings->drc, (uint32_t)settings->drc_hash_size,
				    settings->drc_max_bytes };
}

/* Returning retries the faulting access. A fault outside those files kills the process as usual. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	fence_confirm();
	if (!drc_journal_rescue(mapped->drc, info->si_addr) &&
	    !store_rescue(mapped->store, info->si_addr)) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static int open_journal(struct daemon *daemon, struct drc_restored *restored)
{
	if (!daemon->boot_id[0])
		return ENODATA;

	int fd = state_dir_open_to_write(&daemon->state_dir, STATE_REPLIES_FILE, O_RDWR);

	if (fd < 0)
		return errno;

	int error = drc_journal_open(daemon->drc, fd, daemon->boot_id, clock_now(), restored);

	close(fd);
	return error;
}

bool daemon_start_cache(struct daemon *daemon)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct drc_config config = config_of(&daemon->settings);
	const char *directory = daemon->state_dir.path;
	struct drc_restored restored = { 0 };

	mapped = daemon;
	daemon->drc = must(drc_new(&config));
	daemon->service.cache_all = daemon->settings.drc_scope == SCOPE_ALL;
	sigaction(SIGBUS, &action, NULL);

	int error = open_journal(daemon, &restored);

	if (error == EPROTONOSUPPORT) {
		log_error("%s/" STATE_REPLIES_FILE
			  " is of format version %u, which this release does "
			  "not know: run a newer shardnfsd, or remove the file",
			  directory, restored.version);
		return false;
	}
	if (error)
		log_warning("cannot save replies in %s/" STATE_REPLIES_FILE
			    ": %s: " WITHOUT_JOURNAL,
			    directory, strerror(error));
	if (restored.damaged)
		log_warning("%u damaged records in %s/" STATE_REPLIES_FILE " were passed over",
			    restored.damaged, directory);
	if (restored.replies)
		log_info("%u replies from before the restart are ready for retries",
			 restored.replies);
	daemon->saving_replies = !error;
	daemon->earlier_mark = restored.mark;

	/* Slots and unfinished calls have digests, whose secret is kept with the replies. */
	daemon->store = store_open(&daemon->state_dir, error ? "" : daemon->boot_id, restored.mark);
	daemon->saving_state = store_is_saving(daemon->store);
	return true;
}

bool daemon_tune_cache(struct daemon *daemon, const struct settings *settings)
{
	struct drc_config config = config_of(settings);

	if (!drc_configure(daemon->drc, &config))
		return false;
	daemon->service.cache_all = settings->drc_scope == SCOPE_ALL;
	return true;
}

void daemon_tick_cache(struct daemon *daemon)
{
	drc_expire(daemon->drc, clock_now());
	if (daemon->saving_replies && !drc_is_saving(daemon->drc)) {
		log_warning("%s/" STATE_REPLIES_FILE
			    " can no longer be written, as its disk is full or "
			    "failing: " WITHOUT_JOURNAL,
			    daemon->state_dir.path);
		daemon->saving_replies = false;
	}
	if (daemon->saving_state && !store_is_saving(daemon->store)) {
		log_warning("%s/" STATE_LIVE_FILE
			    " can no longer be written, as it or its disk is full, or the "
			    "disk is failing: after the next restart, clients have to reclaim what "
			    "they hold",
			    daemon->state_dir.path);
		daemon->saving_state = false;
	}
}
