#include "server/exports/render.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/exports/clients/client.h"
#include "server/exports/protections.h"

static bool is_safe_to_show(const char *text)
{
	char *escaped = text_escaped(text);
	bool unchanged = strcmp(escaped, text) == 0;

	free(escaped);
	return unchanged;
}

void export_write_word(FILE *out, const char *text)
{
	bool needs_quotes = strchr(text, ' ') || text_odd_space(text);
	bool keeps_unicode = is_safe_to_show(text);

	fputs(needs_quotes ? "\"" : "", out);
	for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
		if (*next < ' ' || *next == '"' || *next == '\\' || (*next > '~' && !keeps_unicode))
			fprintf(out, "\\%03o", *next);
		else
			fputc(*next, out);
	}
	fputs(needs_quotes ? "\"" : "", out);
}

static int compare_listed(const void *one, const void *other)
{
	const struct export_rule *a = ((const struct export_listed *)one)->rule;
	const struct export_rule *b = ((const struct export_listed *)other)->rule;
	int order = (int)export_client_rank(a->client) - (int)export_client_rank(b->client);

	return order ? order : a->serial < b->serial ? -1 : 1;
}

struct export_listed *export_table_list(const struct export_table *table)
{
	struct export_listed *all = must_calloc(table->next_serial + 1, sizeof(*all));
	size_t count = 0;

	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			all[count++] = (struct export_listed){ table->exports[i].path,
							       &table->exports[i].rules[j] };
	qsort(all, count, sizeof(*all), compare_listed);
	return all;
}

void export_write_line(FILE *out, const char *path, const char *written)
{
	export_write_word(out, path);
	fputc(' ', out);
	export_write_word(out, written);
	fputc('\n', out);
}

static void write_rights(FILE *out, const struct export_rights *rights)
{
	fprintf(out, "%s,%s,%s", rights->writable ? "rw" : "ro",
		rights->root_squash ? "root_squash" : "no_root_squash",
		rights->all_squash ? "all_squash" : "no_all_squash");
}

static void write_common_options(FILE *out, const char *path, const struct export_rule *rule)
{
	const struct export_options *options = &rule->options;

	fprintf(out, ",%s,%s,anonuid=%u,anongid=%u", options->async ? "async" : "sync",
		options->secure ? "secure" : "insecure", options->anonuid, options->anongid);
	fputs(options->crossmnt ? ",crossmnt" : "", out);
	fputs(options->nohide ? ",nohide" : "", out);
	fputs(options->nordirplus ? ",nordirplus" : "", out);
	fputs(options->insecure_locks ? ",insecure_locks" : "", out);
	fputs(options->no_acl ? ",no_acl" : "", out);
	if (options->fsid[0])
		fprintf(out, ",fsid=%s", options->fsid);
	if (rule->mountpoint && strcmp(rule->mountpoint, path) == 0)
		fputs(",mountpoint", out);
	else if (rule->mountpoint)
		fprintf(out, ",mountpoint=%s", rule->mountpoint);
}

static bool same_rights(const struct export_rights *a, const struct export_rights *b)
{
	return a->allowed == b->allowed && a->writable == b->writable &&
	       a->root_squash == b->root_squash && a->all_squash == b->all_squash;
}

/* A flavor whose rights differ from those of the one before it starts another sec=. */
static void write_options(FILE *out, const char *path, const struct export_rule *rule)
{
	const struct export_options *options = &rule->options;
	const struct export_rights *written = &options->rights[options->flavors[0]];
	bool starts_list = true;

	write_rights(out, written);
	write_common_options(out, path, rule);
	if (options->transports != EXPORT_ANY_TRANSPORT)
		fprintf(out, ",%s", export_show_xprtsec(options).text);
	for (unsigned i = 0; i < options->flavor_count; i++) {
		const struct export_rights *rights = &options->rights[options->flavors[i]];
		bool ends_list = i + 1 == options->flavor_count ||
				 !same_rights(rights, &options->rights[options->flavors[i + 1]]);

		fprintf(out, "%s%s", starts_list ? ",sec=" : ":",
			export_flavor_names[options->flavors[i]]);
		starts_list = ends_list;
		if (ends_list && !same_rights(rights, written)) {
			fputc(',', out);
			write_rights(out, rights);
			written = rights;
		}
	}
}

char *export_render_options(const struct export_entry *entry, const struct export_rule *rule)
{
	char *plain;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&plain, &size));

	write_options(out, entry->path, rule);
	fclose(out);
	/* The path in mountpoint= may need quotes or escapes. */
	out = must(open_memstream(&text, &size));
	export_write_word(out, must(plain));
	fclose(out);
	free(plain);
	return must(text);
}

static void write_rule(FILE *out, const struct export_entry *entry, const struct export_rule *rule)
{
	char *options = export_render_options(entry, rule);
	char origin[PATH_MAX];

	text_escape(origin, sizeof(origin), rule->origin);
	export_write_word(out, entry->path);
	fprintf(out, " %s(%s) # %s\n", rule->client_text, options, origin);
	free(options);
}

char *export_render_table(const struct export_table *table)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			write_rule(out, &table->exports[i], &table->exports[i].rules[j]);
	fclose(out);
	return must(text);
}
