/* Tracking which replies a stream has delivered. A link lasts while any entry refers to it. */
#include <stdlib.h>

#include "drc/internal.h"

struct drc_link *drc_link_new(struct drc *drc, drc_link_probe *probe, void *context)
{
	struct drc_link *link = malloc(sizeof(*link));

	if (link)
		*link = (struct drc_link){
			.references = 1,
			.id = drc->next_link_id++,
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.probe = probe,
			.context = context,
		};
	return link;
}

void drc_link_hold(struct drc_link *link)
{
	if (link)
		atomic_fetch_add_explicit(&link->references, 1, memory_order_relaxed);
}

void drc_link_release(struct drc_link *link)
{
	if (link && --link->references == 0) {
		pthread_mutex_destroy(&link->lock);
		free(link);
	}
}

static void probe_link(struct drc_link *link, bool last_time)
{
	pthread_mutex_lock(&link->lock);
	if (!link->ended) {
		struct drc_link_report report = link->probe(link->context);

		if (report.broken)
			link->broken = true;
		if (report.closed)
			link->closed = true;
		if (report.acknowledged > link->acknowledged)
			link->acknowledged = report.acknowledged;
		link->ended = last_time;
	}
	pthread_mutex_unlock(&link->lock);
}

void drc_link_refresh(struct drc_link *link)
{
	probe_link(link, false);
}

static bool has_delivered_saved_replies(const struct drc_link *link)
{
	return link->saved && !link->broken && link->acknowledged >= link->last_position;
}

bool drc_link_end(struct drc_link *link)
{
	probe_link(link, true);
	return has_delivered_saved_replies(link);
}

void drc_link_free(struct drc *drc, struct drc_link *link, uint64_t now)
{
	if (has_delivered_saved_replies(link))
		drc_journal_note_delivered(drc, link, now);
	drc_link_release(link);
}
