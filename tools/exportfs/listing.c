#include "tools/exportfs/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/exports/clients/client.h"
#include "tools/exportfs/options.h"

enum {
	PATH_COLUMN = 14
};

static int compare_listed(const void *one, const void *other)
{
	const struct export_rule *a = ((const struct listed *)one)->rule;
	const struct export_rule *b = ((const struct listed *)other)->rule;
	int order = (int)export_client_rank(a->client) - (int)export_client_rank(b->client);

	return order ? order : a->serial < b->serial ? -1 : 1;
}

struct listed *listing_of(const struct export_table *table)
{
	struct listed *all = must_calloc(table->next_serial + 1, sizeof(*all));
	size_t count = 0;

	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			all[count++] = (struct listed){ table->exports[i].path,
							&table->exports[i].rules[j] };
	qsort(all, count, sizeof(*all), compare_listed);
	return all;
}

static void print_client(const struct export_rule *rule)
{
	printf("%.*s", (int)strcspn(rule->written, "("), rule->written);
}

static void print_options(const struct export_rule *rule)
{
	char *options = options_spelled_out(rule);
	char *safe = text_escaped(options);

	printf("(%s)", safe);
	free(safe);
	free(options);
}

void listing_announce(const char *verb, struct listed listed)
{
	char *path = text_escaped(listed.path);

	printf("%s ", verb);
	print_client(listed.rule);
	printf(":%s\n", path);
	free(path);
}

void listing_print(const struct export_table *table, bool with_options)
{
	struct listed *all = listing_of(table);

	for (const struct listed *each = all; each->rule; each++) {
		char *path = text_escaped(each->path);

		printf("%-*s%s", PATH_COLUMN, path, strlen(path) > PATH_COLUMN ? "\n\t\t" : "\t");
		if (each->rule->client->kind == EXPORT_CLIENT_ANYONE)
			fputs("<world>", stdout);
		else
			print_client(each->rule);
		if (with_options)
			print_options(each->rule);
		putchar('\n');
		free(path);
	}
	free(all);
}

static void print_in_octal(const char *path)
{
	char *safe = text_escaped(path);
	bool keeps_unicode = strcmp(safe, path) == 0;

	for (const unsigned char *next = (const unsigned char *)path; *next; next++)
		if (*next <= ' ' || strchr("\"#\\", *next) || (*next > '~' && !keeps_unicode))
			printf("\\%03o", *next);
		else
			putchar(*next);
	free(safe);
}

void listing_print_as_file(const struct export_table *table)
{
	struct listed *all = listing_of(table);

	for (const struct listed *each = all; each->rule; each++) {
		print_in_octal(each->path);
		fputs("  ", stdout);
		print_client(each->rule);
		print_options(each->rule);
		putchar('\n');
	}
	free(all);
}
