#include "tools/ctl/history.h"

#include <stdio.h>
#include <string.h>

#include "tools/ctl/load.h"

static void add_to(struct sample *sum, const struct sample *sample)
{
	sum->seconds += sample->seconds;
	sum->calls += sample->calls;
	sum->latency_ns += sample->latency_ns;
}

static bool has_new_change(const struct history *history)
{
	return history->change[0] && !history->samples_after;
}

void history_add(struct history *history, struct interval interval)
{
	struct load load = load_total(interval);
	struct sample *newest = history->samples;

	memmove(newest + 1, newest, (HISTORY_SAMPLES - 1) * sizeof(*newest));
	*newest = (struct sample){ interval.seconds, load.calls,
				   load.queued_ns + load.filesystem_ns, has_new_change(history) };
	history->count += history->count < HISTORY_SAMPLES;
	if (history->samples_after++ < HISTORY_SAMPLES_COMPARED)
		add_to(&history->after, newest);
}

/* The samples since the change before this one. There are none if that one was just made. */
static struct sample sum_before(const struct history *history)
{
	struct sample sum = { 0 };

	for (size_t i = 0; i < history->count && i < HISTORY_SAMPLES_COMPARED; i++) {
		if (i ? history->samples[i - 1].follows_change : has_new_change(history))
			break;
		add_to(&sum, &history->samples[i]);
	}
	return sum;
}

bool history_note_change(struct history *history, json_t *before, json_t *after)
{
	char text[sizeof(history->change)] = "";
	const char *name;
	json_t *value;

	json_object_foreach (before, name, value) {
		json_t *now = json_object_get(after, name);
		size_t used = strlen(text);

		if (now && !json_equal(value, now))
			snprintf(text + used, sizeof(text) - used, "%s%s %s -> %s",
				 used ? ", " : "", name, json_string_value(value),
				 json_string_value(now));
	}
	if (!text[0])
		return false;
	history->before = sum_before(history);
	memcpy(history->change, text, sizeof(text));
	history->after = (struct sample){ 0 };
	history->samples_after = 0;
	return true;
}
