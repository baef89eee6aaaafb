/* The exports' mistakes, and the valid lines that Linux reads differently. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/clients/client.h"
#include "server/exports/file/file.h"
#include "server/exports/file/words.h"
#include "tools/ctl/migrate/migration.h"

/* Counts the options in a client's or a dash's list that match the pattern. */
static unsigned count_options(const struct export_word *word, const char *pattern)
{
	const char *start = word->text[0] == '-' ? word->text : strchr(word->text, '(');
	char *list = must_strdup(start ? start + 1 : "");
	unsigned count = 0;

	for (char *rest = list, *option; (option = strsep(&rest, ",)"));)
		count += fnmatch(pattern, option, FNM_EXTMATCH) == 0;
	free(list);
	return count;
}

static void check_word(const struct export_reporter *reporter, const struct export_word *word,
		       bool dash_has_sec)
{
	unsigned secs = count_options(word, "sec=*");

	if (dash_has_sec && word->text[0] != '-' && !secs &&
	    count_options(word, "@(ro|rw|?(no_)@(root|all)_squash)"))
		export_report(
			reporter, EXPORT_WARNING,
			"this client's ro, rw and squash options will apply: Linux ignores them "
			"after a `-sec=`");
	if (secs > 1 && count_options(word, "insecure"))
		export_report(reporter, EXPORT_WARNING,
			      "`insecure` will apply only if every flavor has it: on Linux, one is "
			      "enough");
}

static void check_words(struct export_reporter reporter, const char *bytes, size_t size)
{
	struct export_scanner scanner = export_scanner_start(bytes, size);
	struct export_line line;

	while (export_scan_line(&scanner, &line)) {
		bool dash_has_sec = false;

		for (const struct export_word *word = line.words + 1;
		     word < line.words + line.count; word++) {
			reporter.place.line = word->line;
			reporter.place.column = word->column;
			check_word(&reporter, word, dash_has_sec);
			dash_has_sec |= word->text[0] == '-' && count_options(word, "sec=*");
		}
		export_line_clear(&line);
	}
}

static void check_file(struct export_diagnostics *differences, char *path)
{
	struct export_reporter reporter = { differences, { .file = path } };
	FILE *stream = fopen(path, "re");
	char *bytes = NULL;
	size_t room;
	ssize_t size = stream ? getdelim(&bytes, &room, '\0', stream) : -1;

	if (size > 0 && (strchr(bytes, '\r') || strstr(bytes, BYTE_ORDER_MARK)))
		export_report(&reporter, EXPORT_WARNING,
			      "Linux can lose lines of a file that has %s, but all will be served",
			      strchr(bytes, '\r') ? "carriage returns" : "a byte-order mark");
	if (size > 0)
		check_words(reporter, bytes, (size_t)size);
	if (stream)
		fclose(stream);
	free(bytes);
}

static void check_client(struct export_diagnostics *differences, const struct export_rule *rule)
{
	const struct export_reporter reporter = { differences, rule->place };

	if (!export_allows_transport(&rule->options, EXPORT_CLEAR) && !rule->options.insecure_locks)
		export_report(
			&reporter, EXPORT_NOTE,
			"Linux sends NFSv3's lock calls without TLS, so they will be refused: "
			"mount with version 4, or add `insecure_locks`");
	if (rule->client->kind == EXPORT_CLIENT_WILDCARD)
		export_report(&reporter, EXPORT_NOTE,
			      "`%s` will match only a client's main name, and not its aliases",
			      rule->client_text);
	if (rule->client->kind == EXPORT_CLIENT_NETGROUP)
		export_report(
			&reporter, EXPORT_NOTE,
			"a member of `%s` will match only a client's main name, and one without "
			"a domain only if it resolves to the client",
			rule->client_text);
	if (rule->client->kind == EXPORT_CLIENT_LOOPBACK)
		export_report(&reporter, EXPORT_NOTE, "`%s` will match all of 127.0.0.0/8, and ::1",
			      rule->client_text);
}

/* `last` is the last rule of its file. */
static void check_after_error(struct export_diagnostics *differences,
			      const struct export_rule *last)
{
	for (size_t i = 0; i < differences->count; i++) {
		const struct export_diagnostic *each = &differences->items[i];

		if (each->severity != EXPORT_ERROR || each->place.line >= last->place.line ||
		    strcmp(each->place.file, last->place.file) != 0)
			continue;
		export_report(
			&(struct export_reporter){ differences, each->place }, EXPORT_WARNING,
			"the valid lines below will be served: Linux serves none after a line "
			"that it cannot parse");
		return;
	}
}

static void check_rules(struct export_diagnostics *differences, const struct export_table *table)
{
	const struct export_rule **written = must_calloc(table->next_serial + 1, sizeof(void *));
	const struct export_rule *later = NULL;

	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			written[table->exports[i].rules[j].serial] = &table->exports[i].rules[j];
	for (size_t i = table->next_serial; i--;) {
		if (!written[i])
			continue;
		check_client(differences, written[i]);
		if (!later || strcmp(later->place.file, written[i]->place.file) != 0) {
			check_file(differences, written[i]->place.file);
			check_after_error(differences, written[i]);
		}
		later = written[i];
	}
	free(written);
}

bool migration_check_exports(struct migration *migration, const char *path)
{
	struct export_diagnostics *differences = &migration->differences;
	size_t earlier = differences->count;
	struct export_table *table = export_file_read(path, differences);

	if (!table) {
		export_diagnostics_log(&(struct export_diagnostics){
			differences->items + earlier, .count = differences->count - earlier });
		return false;
	}
	check_rules(differences, table);
	migration->exports = table;
	return true;
}
