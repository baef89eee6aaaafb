/* What ten times as many exports, clients in the exports file or waiting locks cost. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/xdr/mount.h"
#include "server/xdr/nlm.h"
#include "tools/bench/client/rpc_socket.h"
#include "tools/figures/commands.h"
#include "tools/figures/figures.h"

#define OPTIONS "(rw,insecure,no_root_squash)"

enum {
	ROUNDS = 9,
	CALLS = 5000,
	TIMEOUT_SECONDS = 60,
};

enum cost {
	START_TIME,
	BYTES_WRITTEN,
	CALL_TIME,
	COSTS,
};

struct box {
	struct private_daemon daemon;
	struct target target;
	struct rpc_socket sock;
	FILE *exports;
	double costs[COSTS];
};

/* Returns the reply's results, which are valid until the next call. */
static XDR ask(struct box *box, struct procedure procedure, xdr_codec *encode, void *arguments)
{
	static uint32_t xid;
	struct reply_header header;
	struct message message;
	XDR xdr;

	fail_if_interrupted();
	message_begin(&message, &xdr, ++xid, procedure);
	encode(&xdr, arguments);
	message_end(&message, &xdr);
	if (!rpc_socket_call(&box->sock, &message, TIMEOUT_SECONDS, &header, &xdr) ||
	    message_reply_error(&header))
		fail("the daemon did not run procedure %u of program %u", procedure.number,
		     procedure.program);
	return xdr;
}

static struct span span_of_text(const char *text)
{
	return (struct span){ text, (uint32_t)strlen(text) };
}

/* Reads the status that `results` begin with, and copies the handle that follows it. */
static struct span handle_in(XDR results, uint8_t bytes[NFS3_FHSIZE])
{
	uint32_t status;
	uint32_t length;

	if (!xdr_uint32_t(&results, &status) || status ||
	    !xdr_bytes(&results, (char **)&bytes, &length, NFS3_FHSIZE))
		fail("the daemon gave no handle");
	return (struct span){ bytes, length };
}

/* The arguments are a list of opaque values, which ends with an empty span. */
static bool encode_spans(XDR *xdr, void *arguments)
{
	for (struct span *each = arguments; each->data; each++)
		xdr_span(xdr, each, MNTPATHLEN);
	return true;
}

static XDR ask_about(struct box *box, struct procedure procedure, struct span *arguments)
{
	return ask(box, procedure, encode_spans, arguments);
}

static double bytes_written_by(pid_t pid)
{
	char *path = must_format("/proc/%d/io", pid);
	FILE *file = must(fopen(path, "re"));
	char line[64];
	double bytes = 0;

	while (fgets(line, sizeof(line), file))
		if (strncmp(line, "wchar:", strlen("wchar:")) == 0)
			bytes = strtod(line + strlen("wchar:"), NULL);
	fclose(file);
	free(path);
	return bytes;
}

/* Ends the exports with the one that is mounted, starts the daemon, and returns that handle. */
static struct span start(struct box *box, uint8_t bytes[NFS3_FHSIZE])
{
	struct trial trial = figures_trial("", "workload=getattr");
	char why[REASON_SIZE];

	fprintf(box->exports, "\"%s\" 127.0.0.0/8" OPTIONS "\n", box->target.export_path);
	fclose(box->exports);

	uint64_t began = clock_now();

	daemon_configure(&box->daemon, &trial, &box->target, why);
	box->costs[START_TIME] = (double)(clock_now() - began);
	box->costs[BYTES_WRITTEN] = bytes_written_by(box->daemon.pid);
	box->sock = (struct rpc_socket){ box->target.server, .tcp = true, .fd = -1 };
	if (!rpc_socket_open(&box->sock))
		fail("cannot connect to the daemon");
	return handle_in(ask_about(box, (struct procedure){ MOUNT_PROGRAM, 3, MOUNT_MNT },
				   (struct span[]){ span_of_text(box->target.export_path), { 0 } }),
			 bytes);
}

static void time_getattrs(struct box *box)
{
	uint8_t bytes[NFS3_FHSIZE];
	struct span root[] = { start(box, bytes), { 0 } };
	uint64_t began = clock_now();
	uint32_t status;

	for (int i = 0; i < CALLS; i++) {
		XDR results =
			ask_about(box, (struct procedure){ NFS_PROGRAM, 3, NFS3_GETATTR }, root);

		if (!xdr_uint32_t(&results, &status) || status)
			fail("GETATTR failed");
	}
	box->costs[CALL_TIME] = (double)(clock_now() - began);
}

static void with_exports(struct box *box, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		char *path = must_format("%s/%u", box->daemon.home, i);

		mkdir(path, S_IRWXU);
		fprintf(box->exports, "\"%s\" 127.0.0.1" OPTIONS "\n", path);
		free(path);
	}
	time_getattrs(box);
}

static void with_client_lines(struct box *box, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		fprintf(box->exports, "\"%s\" 10.%u.%u.%s" OPTIONS "\n", box->target.export_path,
			i / 256, i % 256, i % 2 ? "1" : "0/24");
	time_getattrs(box);
}

static void expect_lock_status(struct box *box, uint32_t procedure, struct nlm_args args,
			       uint32_t status)
{
	XDR results = ask(box, (struct procedure){ NLM_PROGRAM, 4, procedure },
			  procedure == NLM_LOCK ? (xdr_codec *)xdr_nlm4_lockargs
						: (xdr_codec *)xdr_nlm4_unlockargs,
			  &args);
	struct nlm_res res;

	if (!xdr_nlm_res(&results, &res) || res.status != status)
		fail("a lock call did not give status %u", status);
}

/* They all wait for the first byte of a file, and the calls that are timed lock its second. */
static void with_lock_waiters(struct box *box, unsigned count)
{
	char *path = must_format("%s/file", box->target.export_path);
	uint8_t bytes[NFS3_FHSIZE];

	fclose(must(fopen(path, "we")));
	free(path);

	struct span name[] = { start(box, bytes), span_of_text("file"), { 0 } };
	XDR found = ask_about(box, (struct procedure){ NFS_PROGRAM, 3, NFS3_LOOKUP }, name);
	struct span text = span_of_text("figures");
	struct nlm_args args = { { text, text, handle_in(found, bytes), text },
				 .range = { 0, 1 },
				 .block = true,
				 .exclusive = true };

	for (; args.svid <= (int32_t)count; args.svid++)
		expect_lock_status(box, NLM_LOCK, args, args.svid ? LCK_BLOCKED : LCK_GRANTED);

	uint64_t began = clock_now();

	args.range.offset = 1;
	for (int i = 0; i < CALLS; i++)
		expect_lock_status(box, i % 2 ? NLM_UNLOCK : NLM_LOCK, args, LCK_GRANTED);
	box->costs[CALL_TIME] = (double)(clock_now() - began);
}

struct input {
	void (*measure)(struct box *box, unsigned count);
	unsigned count; /* the smaller one */
	const char *titles[COSTS]; /* NULL for a cost that is not shown */
};

static void measure_once(const struct input *input, unsigned count, struct box *box)
{
	daemon_prepare(&box->daemon, NULL, &box->target);

	char *path = must_format("%s/exports", box->daemon.home);

	box->daemon.exports_file = path;
	box->exports = must(fopen(path, "we"));
	input->measure(box, count);
	rpc_socket_close(&box->sock);
	daemon_remove(&box->daemon);
	free(path);
}

void sizes_measure(const char *group)
{
	static const struct input inputs[] = {
		{ with_exports,
		  1000,
		  { "The first start, with 10,000 exports over 1,000", "The bytes that it writes",
		    "A call, with 10,000 exports over 1,000" } },
		{ with_client_lines,
		  1000,
		  { "The start, with 10,000 client lines over 1,000",
		    [CALL_TIME] = "A call, with 10,000 client lines over 1,000" } },
		{ with_lock_waiters,
		  300,
		  { [CALL_TIME] = "An unrelated lock call, with 3,000 waiting locks over 300" } },
	};

	(void)group;
	puts("| Measure | Result |\n|---|---|");
	for (const struct input *input = inputs; input < inputs + COUNT_OF(inputs); input++) {
		double ratios[COSTS][ROUNDS];

		for (size_t round = 0; round < ROUNDS; round++) {
			struct box small = { 0 };
			struct box large = { 0 };

			measure_once(input, input->count, &small);
			measure_once(input, 10 * input->count, &large);
			for (size_t cost = 0; cost < COSTS; cost++)
				ratios[cost][round] = large.costs[cost] / small.costs[cost];
		}
		for (size_t cost = 0; cost < COSTS; cost++)
			if (input->titles[cost])
				figures_print_quartiles(input->titles[cost], ratios[cost], ROUNDS);
	}
}
