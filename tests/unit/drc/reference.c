#include "tests/unit/drc/reference.h"

#include <stdlib.h>
#include <string.h>

static unsigned port_bit(struct request request)
{
	return 1U << (request.port - PORT);
}

static bool is_own(const struct run *run, struct request request)
{
	return run->ports & port_bit(request);
}

static bool has_arrived(const struct run *run)
{
	return !run->running && !run->link->broken && run->link->acknowledged >= run->position;
}

/* A call read from an abandoned link may be the original of a retry that has already run. */
static bool has_overtaken(const struct run *run, const struct fake_link *link)
{
	return link->broken || (link->closed && link->number < run->link->number);
}

static bool answers(const struct run *run, struct request request)
{
	if (is_own(run, request))
		return true;
	return run->ports && run->stream && request.link &&
	       (!has_arrived(run) || has_overtaken(run, request.link));
}

bool reference_has_reply(const struct reference *reference, struct request request)
{
	for (int i = 0; i < REFERENCE_PORTS; i++)
		if (answers(&reference->runs[i], request))
			return true;
	return false;
}

static void lose(struct reference *reference, struct run *run)
{
	require(!run->running, "a retry did not join its running call");
	if (!run->may_be_dropped) {
		reference->lost++;
		reference->lost_datagrams += !run->link;
	}
	*run = (struct run){ 0 };
}

static void note_request(struct run *run, struct request request)
{
	run->ports |= port_bit(request);
	if (request.link) {
		run->link = request.link;
		run->stream = true;
		run->position = UINT64_MAX;
	}
}

void reference_ran(struct reference *reference, const struct pending *pending)
{
	struct run *slot = NULL;

	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++) {
		if (answers(run, pending->request))
			lose(reference, run);
		if (!run->ports)
			slot = run;
	}
	if (!slot)
		abort(); /* no two runs share a port, and this port has none */
	*slot = (struct run){ .running = pending };
	note_request(slot, pending->request);
}

/* A port's own reply comes before any other. */
static void answer_from(struct reference *reference, struct run *chosen, struct request request)
{
	require(answers(chosen, request), "a call got the reply of another program");
	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++)
		if (run != chosen && is_own(run, request))
			lose(reference, run);
	note_request(chosen, request);
}

static struct run *numbered(struct reference *reference, uint64_t number)
{
	for (int i = 0; i < REFERENCE_PORTS; i++)
		if (reference->runs[i].number == number)
			return &reference->runs[i];
	ck_abort_msg("a reply was replayed after it had been counted as lost");
	abort();
}

void reference_replayed(struct reference *reference, const struct pending *pending)
{
	answer_from(reference, numbered(reference, pending->run), pending->request);
	reference_sent(reference, pending);
}

void reference_dropped(struct reference *reference, const struct pending *pending)
{
	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++)
		if (run->running && is_own(run, pending->request) &&
		    run->link == pending->request.link)
			return;
	ck_abort_msg("a call was dropped, although no reply will go to its sender");
}

const struct pending *reference_joined(struct reference *reference, const struct pending *pending)
{
	struct run *chosen = NULL;

	/* Two runs may both be right, so see which it chose, and then check that. */
	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++)
		if (run->running && run->running->call.entry->joined == &pending->call)
			chosen = run;
	if (!chosen) {
		ck_abort_msg("a call joined the wrong running call");
		abort();
	}
	answer_from(reference, chosen, pending->request);
	return chosen->running;
}

void reference_finished(struct reference *reference, const struct pending *pending,
			bool may_be_dropped)
{
	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++) {
		if (run->running == pending) {
			run->running = NULL;
			run->number = pending->run;
			run->may_be_dropped = may_be_dropped;
		}
	}
}

void reference_sent(struct reference *reference, const struct pending *pending)
{
	for (struct run *run = reference->runs; run < reference->runs + REFERENCE_PORTS; run++)
		if (run->link && run->link == pending->request.link)
			run->position = pending->position;
}

void reference_reuse(struct reference *reference)
{
	memset(reference->runs, 0, sizeof(reference->runs));
}
