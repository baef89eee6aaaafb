#include "server/exports/file/bsd.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"

static const char bsd_only_options[] =
	"32bitclients alldirs fspath fsuuid index kerb manglednames mapall maproot mask network"
	" noresvmnt noresvport o offline public quiet r tls tlscert tlscertuser webnfs";

static bool has_bsd_option(const char *list)
{
	char *copy = must_strdup(list);
	bool found = false;

	for (char *rest = copy; rest && !found;) {
		char *option = strsep(&rest, ",");

		found = text_is_one_of(strsep(&option, "="), bsd_only_options);
	}
	free(copy);
	return found;
}

/*
 * Returns the word that shows the line to be BSD's, or NULL: "V4:", an option that only BSD has, or
 * a second path. A line with CLIENT(OPTIONS) is taken as Linux's.
 */
static const struct export_word *find_bsd_word(const struct export_line *line)
{
	const struct export_word *words = line->words;

	if (strncmp(words[0].text, "V4:", strlen("V4:")) == 0)
		return &words[0];
	if (words[0].text[0] != '/')
		return NULL;
	for (size_t i = 1; i < line->count; i++)
		if (words[i].text[0] != '/' && strchr(words[i].text, '('))
			return NULL;
	for (size_t i = 1; i < line->count; i++)
		if (words[i].text[0] == '-' && has_bsd_option(words[i].text + 1))
			return &words[i];
	return line->count > 1 && words[1].text[0] == '/' ? &words[1] : NULL;
}

bool export_check_not_bsd(const struct export_line *line, const struct export_reporter *reporter)
{
	const struct export_word *word = find_bsd_word(line);
	struct export_reporter here = *reporter;

	if (!word)
		return true;
	here.place.line = word->line;
	here.place.column = word->column;
	return export_parse_error(
		&here,
		"this is BSD/macOS syntax (%s`%.200s`): write PATH CLIENT(OPTIONS), as "
		"shown under \"BSD and macOS\" in docs/exports.md",
		word->text[0] == '/' ? "a second path, " : "", word->text);
}
