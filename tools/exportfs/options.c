#include "tools/exportfs/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/exports/clients/client.h"

/* In the order in which they are shown. Of `on` and `off`, only the first word is ever shown. */
static const struct toggle {
	const char *on;
	const char *off; /* the default */
	bool shows_on;
	bool shows_off;
} toggles[] = {
	{ "async", "sync", true, true },
	{ "no_wdelay", "wdelay", true, true },
	{ "nohide", "hide", true, true },
	{ "crossmnt", "nocrossmnt", true, false },
	{ "subtree_check", "no_subtree_check", false, true },
	{ "insecure_locks no_auth_nlm", "secure_locks auth_nlm", true, false },
	{ "nordirplus", "", true, false },
	{ "security_label", "", true, false },
	{ "no_acl", "acl", true, false },
	{ "pnfs", "no_pnfs", true, false },

	/* These follow each sec=. */
	{ "rw", "ro", true, true },
	{ "insecure", "secure", true, true },
	{ "no_root_squash", "root_squash", true, true },
	{ "all_squash", "no_all_squash", true, true },
};

enum {
	FIRST_OF_FLAVOR = COUNT_OF(toggles) - 4,
	CHOICES_MAX = 8,
	NOBODY = 65534,
};

/* The names of all sec= options, or of all xprtsec=, each once. */
struct choices {
	struct choice {
		const char *name;
		unsigned toggled;
		bool is_current;
	} items[CHOICES_MAX];
	size_t count;
};

struct reading {
	unsigned toggled; /* a bit for each toggle that is on */
	struct choices flavors;
	struct choices transports;

	/* These are whole options, or NULL. */
	const char *fsid;
	const char *locations;
	const char *mountpoint; /* only what follows its name */
};

char *options_as_written(const struct export_rule *rule)
{
	const char *start = strchr(rule->written, '(') + 1;

	return must(strndup(start, strlen(start) - strlen(")")));
}

static void choose(struct choices *choices, const char *name, unsigned toggled)
{
	size_t i = 0;

	while (i < choices->count && strcmp(choices->items[i].name, name) != 0)
		i++;
	if (i == CHOICES_MAX)
		return;
	if (i == choices->count)
		choices->items[choices->count++] = (struct choice){ name, toggled, true };
	choices->items[i].is_current = true;
}

static void read_choices(struct choices *choices, char *option, unsigned toggled)
{
	char *names = strchr(option, '=') + 1;

	for (size_t i = 0; i < choices->count; i++)
		choices->items[i].is_current = false;
	for (const char *name; (name = strsep(&names, ":"));)
		choose(choices, name, toggled);
}

static void read_toggle(struct reading *reading, const char *option)
{
	for (size_t i = 0; i < COUNT_OF(toggles); i++) {
		unsigned on = text_is_one_of(option, toggles[i].on) ? 1U << i : 0;
		unsigned off = text_is_one_of(option, toggles[i].off) ? 1U << i : 0;

		reading->toggled = (reading->toggled | on) & ~off;
		for (struct choice *each = reading->flavors.items;
		     each < reading->flavors.items + reading->flavors.count; each++)
			if (each->is_current)
				each->toggled = (each->toggled | on) & ~off;
	}
}

static bool is_named(const char *option, const char *name)
{
	return strcspn(option, "=") == strlen(name) && strncmp(option, name, strlen(name)) == 0;
}

static void read_option(struct reading *reading, char *option)
{
	if (is_named(option, "sec"))
		read_choices(&reading->flavors, option, reading->toggled);
	else if (is_named(option, "fsid"))
		reading->fsid = option;
	else if (is_named(option, "refer") || is_named(option, "replicas"))
		reading->locations = option;
	else if (is_named(option, "xprtsec"))
		read_choices(&reading->transports, option, reading->toggled);
	else if (is_named(option, "mountpoint") || is_named(option, "mp"))
		reading->mountpoint = strchrnul(option, '=');
	else if (option[0])
		read_toggle(reading, option);
}

static void write_toggles(FILE *out, unsigned toggled, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		bool is_on = toggled & 1U << i;
		const char *words = is_on ? toggles[i].on : toggles[i].off;

		if (is_on ? toggles[i].shows_on : toggles[i].shows_off)
			fprintf(out, "%s%.*s", i ? "," : "", (int)strcspn(words, " "), words);
	}
}

/* Neighbours with the same options share a sec=. */
static void write_flavors(FILE *out, const struct reading *reading)
{
	const struct choice *flavors = reading->flavors.items;

	for (size_t i = 0, end; i < reading->flavors.count; i = end) {
		fprintf(out, ",sec=%s", flavors[i].name);
		for (end = i + 1;
		     end < reading->flavors.count && flavors[end].toggled >> FIRST_OF_FLAVOR ==
							     flavors[i].toggled >> FIRST_OF_FLAVOR;
		     end++)
			fprintf(out, ":%s", flavors[end].name);
		write_toggles(out, flavors[i].toggled, FIRST_OF_FLAVOR, COUNT_OF(toggles));
	}
}

/* As in nfs-utils, a change of any option between two names starts another xprtsec=. */
static void write_transports(FILE *out, const struct choices *transports)
{
	for (const struct choice *each = transports->items;
	     each < transports->items + transports->count; each++)
		fprintf(out, "%s%s",
			each > transports->items && each[-1].toggled == each->toggled ? ":"
										      : ",xprtsec=",
			each->name);
}

/* A UUID keeps its dashes. */
static void write_values(FILE *out, const struct reading *reading,
			 const struct export_options *options)
{
	if (strlen(options->fsid) == EXPORT_FSID_MAX - 1)
		fprintf(out, ",%s", reading->fsid);
	else if (options->fsid[0])
		fprintf(out, ",fsid=%s", options->fsid);
	if (reading->mountpoint)
		fprintf(out, ",mountpoint%s", reading->mountpoint);
	if (options->anonuid != NOBODY)
		fprintf(out, ",anonuid=%d", (int)options->anonuid);
	if (options->anongid != NOBODY)
		fprintf(out, ",anongid=%d", (int)options->anongid);
	if (reading->locations)
		fprintf(out, ",%s", reading->locations);
}

char *options_spelled_out(const struct export_rule *rule)
{
	char *written = options_as_written(rule);
	bool by_certificate = rule->client->kind == EXPORT_CLIENT_CERTIFICATE;
	struct reading reading = { 0 };
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (by_certificate)
		read_toggle(&reading, "insecure");
	for (char *rest = written; rest;)
		read_option(&reading, strsep(&rest, ","));
	if (!reading.flavors.count)
		choose(&reading.flavors, "sys", reading.toggled);
	write_toggles(out, reading.toggled, 0, FIRST_OF_FLAVOR);
	write_values(out, &reading, &rule->options);
	write_flavors(out, &reading);
	if (by_certificate)
		fputs(",xprtsec=mtls", out);
	else
		write_transports(out, &reading.transports);
	fclose(out);
	free(written);
	return must(text);
}
