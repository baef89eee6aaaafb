/* The list of locks, a line for each. */
#include <inttypes.h>

#include "server/admin/commands.h"
#include "server/base/memory.h"
#include "server/exports/render.h"

static void print_range(FILE *out, const struct lock_listed *listed)
{
	const struct fsal_lock *lock = &listed->lock;

	fprintf(out, " %" PRId32 " %s %" PRIu64 "-", listed->process,
		lock->type == FSAL_EXCLUSIVE ? "write" : "read", lock->first);
	if (lock->last == FSAL_LAST_BYTE)
		fputs("end ", out);
	else
		fprintf(out, "%" PRIu64 " ", lock->last);
}

static void print_lock(void *out, const struct lock_listed *listed)
{
	static const char *const kinds[] = {
		[LISTED_HELD] = "held",
		[LISTED_WAITING] = "waiting",
		[LISTED_SHARE] = "share",
		[LISTED_DELEGATION] = "delegated",
	};
	static const char *const rights[] = { "none", "read", "write", "read,write" };
	const char *name = listed->name;

	fprintf(out, "%s %s ", kinds[listed->kind], address_show(listed->address).text);
	export_write_word(out, name[0] ? name : "-");
	if (listed->kind == LISTED_SHARE)
		fprintf(out, " - %s deny=%s ", rights[listed->share.access],
			rights[listed->share.deny]);
	else if (listed->kind == LISTED_DELEGATION)
		fprintf(out, " - %s 0-end ", listed->share.access & SHARE_WRITE ? "write" : "read");
	else
		print_range(out, listed);
	export_write_word(out, listed->path);
	fputc('\n', out);
}

char *locks_text(struct state *state)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	locks_each(state, print_lock, out);
	fclose(out);
	return must(text);
}
