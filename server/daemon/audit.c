/* Checks the exports' host names on a thread, so that slow DNS delays no start or reload. */
#include "server/exports/audit.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "server/daemon/daemon.h"

struct audit {
	struct exports *exports;
	pthread_t thread;
	atomic_bool stop;
	atomic_bool ended;
	struct audit *earlier;
};

static void *run(void *argument)
{
	struct export_diagnostics diagnostics = { 0 };
	struct audit *audit = argument;
	struct exports_view view = exports_view(audit->exports);

	export_table_audit(view.table, &audit->stop, &diagnostics);
	exports_view_close(&view);
	export_diagnostics_log(&diagnostics);
	export_diagnostics_clear(&diagnostics);
	audit->ended = true;
	return NULL;
}

static void stop_all(struct daemon *daemon, bool wait)
{
	for (struct audit **place = &daemon->audit, *audit; (audit = *place);) {
		audit->stop = true;
		if (!wait && !audit->ended) {
			place = &audit->earlier;
			continue;
		}
		pthread_join(audit->thread, NULL);
		*place = audit->earlier;
		free(audit);
	}
}

void audit_start(struct daemon *daemon)
{
	struct audit *audit = must_calloc(1, sizeof(*audit));

	stop_all(daemon, false);
	fsal_act_as_self(daemon->backend); /* the thread inherits this identity */
	audit->exports = daemon->exports;
	audit->earlier = daemon->audit;
	if (pthread_create(&audit->thread, NULL, run, audit) == 0)
		daemon->audit = audit;
	else
		free(audit);
}

void audit_stop(struct daemon *daemon)
{
	stop_all(daemon, true);
}
