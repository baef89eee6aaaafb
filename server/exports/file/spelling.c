#include "server/exports/file/spelling.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	NAME_MAX_LENGTH = 32
};

/* Options of the client's mount command, which people put in an exports file by mistake. */
static const char mount_options[] =
	"_netdev ac acdirmax acdirmin acregmax acregmin actimeo addr atime auto bg clientaddr cto"
	" defaults dev exec fg fsc hard intr local_lock lock lookupcache minorversion mountport"
	" mountproto mountvers nconnect nfsvers noac noacl noatime noauto nocto nodev nodiratime"
	" noexec nofail nointr nolock noresvport nosuid port proto relatime resvport retrans retry"
	" rsize soft suid tcp timeo udp user users vers wsize x-systemd.automount";

/* Words that differ too much from the right option for the edit distance to find it. */
static const struct {
	const char *words;
	const char *meant;
} synonyms[] = {
	{ "readonly read-only read_only", "ro" },
	{ "readwrite read-write read_write writable writeable wr", "rw" },
	{ "uid anon", "anonuid" },
	{ "gid", "anongid" },
	{ "maproot", "no_root_squash" },
	{ "mapall", "all_squash" },
};

/* The Levenshtein distance, ignoring the case of `written`. `known` is an option's name. */
static size_t edit_distance(const char *written, const char *known)
{
	size_t length = strnlen(known, NAME_MAX_LENGTH);
	size_t row[NAME_MAX_LENGTH + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; written[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced =
				diagonal + (tolower((unsigned char)written[i]) != known[j - 1]);
			size_t added = MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN(replaced, added);
		}
	}
	return row[length];
}

static const char *closest_option(const char *name, const char *const *known, size_t known_count)
{
	size_t limit = MIN(strlen(name) / 4 + 2, 4);
	const char *best = NULL;

	for (size_t i = 0; i < COUNT_OF(synonyms); i++)
		if (text_is_one_of(name, synonyms[i].words))
			return synonyms[i].meant;
	for (size_t i = 0; i < known_count; i++) {
		size_t edits = edit_distance(name, known[i]);

		if (edits < limit) {
			limit = edits;
			best = known[i];
		}
	}
	return best;
}

void export_explain_unknown_option(const char *name, const char *const *known, size_t known_count,
				   const struct export_reporter *reporter)
{
	const char *meant = closest_option(name, known, known_count);

	if (strpbrk(name, " \t"))
		export_report(reporter, EXPORT_ERROR,
			      "a space in the list of options, at `%.200s`: use commas alone",
			      name);
	else if (text_is_one_of(name, mount_options))
		export_report(reporter, EXPORT_ERROR,
			      "`%s` is a client's mount option: move it to the client's mount "
			      "command or fstab",
			      name);
	else if (meant && strcasecmp(name, meant) == 0)
		export_report(reporter, EXPORT_ERROR,
			      "unknown option `%s`: options are in lower case, so write `%s`", name,
			      meant);
	else if (meant)
		export_report(reporter, EXPORT_ERROR, "unknown option `%s`: did you mean `%s`?",
			      name, meant);
	else
		export_report(reporter, EXPORT_ERROR,
			      "unknown option `%.200s`: remove it, or see the list in exports(5)",
			      name);
}
