#include "tools/bench/common/parameters.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"
#include "tools/bench/common/fail.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define AT(field) offsetof(struct trial, field)

/* clang-format off */
const struct parameter parameters[PARAMETERS] = {
	{ "file-size", AT(file_size), SIZE, ANY_CLIENT, NULL, KIB, 1024 * GIB, "64M", .help = "of each connection's file" },
	{ "files", AT(shared), CHOICE, ANY_CLIENT, "own|shared", .initial = "own", .help = "a file for each connection, or one for all" },
	{ "names", AT(names), NUMBER, ANY_CLIENT, NULL, 1, 100 * MIB, "1000", .help = "in the directory, for look-ups and listings" },
	{ "memory", AT(memory), SIZE, OWN_DAEMON, "free", 16 * MIB, 1024 * GIB, "free", .help = "a cgroup limit on the daemon and its page cache" },
	{ "max-xfer", AT(max_xfer), SIZE, DAEMON_FLAG, NULL, KIB, MIB, "1M", .help = "the daemon's largest READ and WRITE" },
	{ "client", AT(client), CHOICE, ANY_CLIENT, "builtin|kernel|local", .initial = "builtin", .help = "kernel mounts afresh each time, as root; local uses no NFS" },
	{ "nfs-version", AT(version), CHOICE, MOUNT_OPTION, "2|3|4.1|4.2", .initial = "3", .help = "4.1 and 4.2 need TCP" },
	{ "transport", AT(udp), CHOICE, MOUNT_OPTION, "tcp|udp", .initial = "tcp", .help = "for all calls" },
	{ "retry", AT(soft), CHOICE, MOUNT_OPTION, "hard|soft", .initial = "hard", .help = "soft gives up after 3 retransmissions" },
	{ "timeout", AT(timeout_ms), DECIMAL, MOUNT_OPTION, "auto", 1, 600000, "auto", .help = "seconds before a retransmission: 60 on TCP, 1.1 on UDP" },
	{ "connections", AT(connections), NUMBER, ANY_CLIENT, NULL, 1, 4096, "1", .help = "to the server" },
	{ "in-flight", AT(in_flight), NUMBER, ANY_CLIENT, NULL, 1, IN_FLIGHT_MAX, "16", .help = "calls on each connection; with a mount, threads" },
	{ "read-ahead", AT(read_ahead), NUMBER, MOUNT_OPTION, "auto", 0, IN_FLIGHT_MAX, "auto", "READs beyond the one awaited, when reading in order", true },
	{ "size", AT(size), SIZE, MOUNT_OPTION, "auto", 512, MIB, "auto", .help = "both of the next two; auto is the server's largest" },
	{ "rsize", AT(rsize), SIZE, MOUNT_OPTION, "auto", 512, MIB, "auto", .help = "the most in one READ" },
	{ "wsize", AT(wsize), SIZE, MOUNT_OPTION, "auto", 512, MIB, "auto", .help = "the most in one WRITE" },
	{ "block", AT(block), SIZE, ANY_CLIENT, "auto", 1, 64 * MIB, "auto", "what the application reads or writes at once: the size asked, or 8K", true },
	{ "writes", AT(stable), CHOICE, ANY_CLIENT, "unstable|stable", .initial = "unstable", .help = "in NFSv2 all are stable" },
	{ "attr-cache", AT(attr_cache), CHOICE, MOUNT_OPTION, "off|on", .initial = "on", "off asks for attributes before each use of a file", true },
	{ "retransmit", AT(retransmit), DECIMAL, BUILTIN_ONLY, NULL, 0, 100000, "0", .help = "the percentage of calls that are sent twice" },
	{ "batch", AT(batch), CHOICE, BUILTIN_ONLY, "no|yes", .initial = "no", .help = "send many calls with one write, unlike a kernel" },
	{ "seconds", AT(duration_ms), DECIMAL, ANY_CLIENT, "pass", 1, 86400000, "5", .help = "for each measurement; pass goes over the file once" },
	{ "workload", AT(workload), CHOICE, ANY_CLIENT,
	  "write|rewrite|read|reread|random-read|random-write|read-modify-write|getattr|lookup|"
	  "create-remove|listing|compile|cache-alone|tree|long-listing|read-beside-write", .initial = "compile", .help = "what to do" },
	{ "cache", AT(cache_full), CHOICE, OWN_DAEMON, "empty|full", .initial = "empty", .help = "the daemon's duplicate-request cache, as each run begins" },
	{ "threads", AT(threads), NUMBER, DAEMON_LIVE, "auto", 1, 1024, "auto", .help = "the daemon's -n" },
	{ "drc-max-bytes", AT(drc_max_bytes), SIZE, DAEMON_LIVE, NULL, 4 * KIB, 64 * GIB, "32M", .help = "its cache's cap" },
	{ "drc-scope", AT(drc_scope), CHOICE, DAEMON_LIVE, "changes|all", .initial = "changes", .help = "which calls its cache enters" },
	{ "drc-hash-size", AT(drc_hash_size), NUMBER, DAEMON_LIVE, "auto", 1, MIB, "auto", .help = "its cache's buckets" },
	{ "drc", AT(drc), CHOICE, DAEMON_LIVE, "sharded|single|off", .initial = "sharded", .help = "its cache's mode" },
};
/* clang-format on */

const struct parameter *parameter_named(const char *name)
{
	for (size_t i = 0; i < PARAMETERS; i++)
		if (strcmp(parameters[i].name, name) == 0)
			return &parameters[i];
	return NULL;
}

const char *parameter_name_in(uint64_t mask)
{
	return parameters[__builtin_ctzll(mask)].name;
}

static bool read_decimal(const char *text, uint64_t *thousandths)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= 0 && value < 1e9))
		return false;
	*thousandths = (uint64_t)llround(value * 1000);
	return true;
}

uint64_t parameter_read(const struct parameter *parameter, const char *text)
{
	uint64_t value;

	if (parameter->words && text_to_choice(parameter->words, text, &value))
		return parameter->type == CHOICE ? value : AUTO;
	if (parameter->type == CHOICE)
		fail_usage("--%s takes one of %s, not \"%s\"", parameter->name, parameter->words,
			   text);
	if (!(parameter->type == DECIMAL ? read_decimal : text_to_size)(text, &value) ||
	    value < parameter->min || value > parameter->max)
		fail_usage("--%s takes %s%s%s to %s, not \"%s\"", parameter->name,
			   parameter->words ? parameter->words : "",
			   parameter->words ? ", or " : "",
			   parameter_show(parameter, parameter->min).text,
			   parameter_show(parameter, parameter->max).text, text);
	return value;
}

struct value_text parameter_show(const struct parameter *parameter, uint64_t value)
{
	const char *word = parameter->words ? parameter->words : "";
	const char *unit = " KMG";
	struct value_text shown;

	for (uint64_t index = 0; parameter->type == CHOICE && index < value; index++)
		word = strchr(word, '|') + 1;
	for (; parameter->type == SIZE && value && value % KIB == 0 && unit[1]; unit++)
		value /= KIB;
	if (parameter->type == CHOICE || value == AUTO)
		snprintf(shown.text, sizeof(shown.text), "%.*s", (int)strcspn(word, "|"), word);
	else if (parameter->type == DECIMAL)
		snprintf(shown.text, sizeof(shown.text), "%.10g", (double)value / 1000);
	else
		snprintf(shown.text, sizeof(shown.text), "%" PRIu64 "%.*s", value, *unit != ' ',
			 unit);
	return shown;
}
