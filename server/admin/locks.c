/* The list of locks, a line for each. */
#include <inttypes.h>

#include "server/admin/handlers.h"
#include "server/base/memory.h"
#include "server/exports/render.h"

static const char *const kinds[] = {
	[LISTED_HELD] = "held",
	[LISTED_WAITING] = "waiting",
	[LISTED_SHARE] = "share",
	[LISTED_DELEGATION] = "delegated",
};
static const char *const rights[] = { "none", "read", "write", "read,write" };

struct listing {
	struct lines lines;
	json_t *json;
};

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

static void print_lock(FILE *out, const struct lock_listed *listed)
{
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

/* What does not apply to its kind is null, and so is the last byte of a lock that has no end. */
static json_t *describe_lock(const struct lock_listed *listed)
{
	const struct fsal_lock *lock = &listed->lock;
	bool is_range = listed->kind == LISTED_HELD || listed->kind == LISTED_WAITING;
	const char *access = is_range ? lock->type == FSAL_EXCLUSIVE ? "write" : "read"
				      : rights[listed->share.access];

	if (listed->kind == LISTED_DELEGATION && listed->share.access & SHARE_WRITE)
		access = "write";
	return must(json_pack(
		"{s:s s:s s:o s:o? s:s s:s? s:o? s:o? s:o}", "kind", kinds[listed->kind], "client",
		address_show(listed->address).text, "name", answer_name(listed->name), "process",
		is_range ? json_integer(listed->process) : NULL, "access", access, "deny",
		listed->kind == LISTED_SHARE ? rights[listed->share.deny] : NULL, "first_byte",
		is_range ? json_integer((json_int_t)lock->first) : NULL, "last_byte",
		is_range && lock->last != FSAL_LAST_BYTE ? json_integer((json_int_t)lock->last)
							 : NULL,
		"path", answer_name(listed->path)));
}

static void list_lock(void *context, const struct lock_listed *listed)
{
	const struct listing *listing = context;

	print_lock(listing->lines.out, listed);
	json_array_append_new(listing->json, describe_lock(listed));
}

json_t *command_locks(struct daemon *daemon, const char *const *arguments)
{
	struct listing listing = { .json = must(json_array()) };

	(void)arguments;
	lines_open(&listing.lines);
	locks_each(daemon->state, list_lock, &listing);
	return answer_with_json(lines_close(&listing.lines), listing.json);
}
