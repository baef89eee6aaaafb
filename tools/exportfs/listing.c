#include "tools/exportfs/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"
#include "server/exports/clients/client.h"
#include "tools/exportfs/options.h"

enum {
	PATH_COLUMN = 14
};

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

void listing_announce(const char *verb, struct export_listed listed)
{
	char *path = text_escaped(listed.path);

	printf("%s ", verb);
	print_client(listed.rule);
	printf(":%s\n", path);
	free(path);
}

void listing_print(const struct export_table *table, bool with_options)
{
	struct export_listed *all = export_table_list(table);

	for (const struct export_listed *each = all; each->rule; each++) {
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
	struct export_listed *all = export_table_list(table);

	for (const struct export_listed *each = all; each->rule; each++) {
		print_in_octal(each->path);
		fputs("  ", stdout);
		print_client(each->rule);
		print_options(each->rule);
		putchar('\n');
	}
	free(all);
}
