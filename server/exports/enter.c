/* The ways onto a filesystem by path: mounting an export, and crossing a mount point within one. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/handles/attach.h"

/* An export that was written through a symbolic link may be mounted by either name. */
char *real_mount_path(const struct exports_view *view, const char *path)
{
	char *tidy = must_format("/%s", path);
	const struct export_alias *best = NULL;

	path_tidy(tidy);
	for (size_t i = 0; view->aliases && i < view->aliases->count; i++) {
		const struct export_alias *alias = &view->aliases->items[i];

		if (path_under(alias->written, tidy) &&
		    (!best || strlen(alias->written) > strlen(best->written)))
			best = alias;
	}
	if (!best)
		return tidy;

	char *real = must_format("%s/%s", best->real, path_under(best->written, tidy));

	free(tidy);
	path_tidy(real);
	return real;
}

/* The innermost export that lists the client decides. */
struct judgement judge_mount(const struct exports *exports, const struct export_table *table,
			     const struct caller *caller, const char *path)
{
	struct judgement innermost = { .verdict = NOT_EXPORTED };

	/* The table is sorted, so a directory comes before all that lies in it. */
	for (size_t i = table->count; i-- > 0;) {
		if (!path_under(table->exports[i].path, path))
			continue;

		struct judgement judgement = judge_entry(exports, &table->exports[i], caller);

		if (judgement.verdict != CLIENT_NOT_LISTED)
			return judgement;
		if (!innermost.entry)
			innermost = judgement;
	}
	return innermost;
}

/* Gives the mount's own export if that applies, else `from`'s, as admitted or not crossed. */
struct judgement judge_crossing(const struct exports *exports, const struct export_table *table,
				const struct caller *caller, const struct judgement *from,
				const char *mount_point)
{
	struct judgement own = judge_entry(exports, export_table_find(table, mount_point), caller);
	bool crossmnt = from->rule->options.crossmnt;

	if (own.rule && (crossmnt || own.rule->options.nohide))
		return own;
	return (struct judgement){ crossmnt ? ADMITTED : MOUNT_NOT_CROSSED, from->entry,
				   from->rule };
}

static enum fsal_error logged(enum fsal_error error, const struct caller *caller, const char *path)
{
	if (error)
		log_limited("cannot serve %s to %s: %s", path, address_show(caller->address).text,
			    fsal_error_text(error));
	return error;
}

static enum fsal_error open_export(struct exports *exports, const struct judgement *judgement,
				   const struct caller *caller, const char *asked,
				   struct place *root)
{
	if (judgement->verdict != ADMITTED)
		return refuse(judgement, caller, asked);

	const char *path = judgement->entry->path;

	return logged(attach_export(exports, path, judgement->rule->options.fsid, root), caller,
		      path);
}

enum fsal_error exports_enter(struct exports *exports, const struct caller *caller,
			      const char *path, struct place *root, char **rest)
{
	struct exports_view view = exports_view(exports);
	char *real = real_mount_path(&view, path);
	struct judgement judgement = judge_mount(exports, view.table, caller, real);
	enum fsal_error error = open_export(exports, &judgement, caller, real, root);

	if (!error && judgement.entry)
		*rest = must_strdup(path_under(judgement.entry->path, real));
	free(real);
	exports_view_close(&view);
	return error == FSAL_STALE ? FSAL_ACCES : error;
}

static enum fsal_error cross(struct exports *exports, const struct export_table *table,
			     const struct caller *caller, const char *export_path, const char *path,
			     struct place *root)
{
	struct judgement from = judge(export_table_find(table, export_path), caller, TO_PROBE);

	if (from.verdict != ADMITTED)
		return refuse(&from, caller, export_path);

	struct judgement beyond = judge_crossing(exports, table, caller, &from, path);

	if (beyond.entry != from.entry)
		return open_export(exports, &beyond, caller, path, root);

	enum fsal_error error = attach_submount(exports, export_path, path, root);

	root->veiled = beyond.verdict != ADMITTED;
	return logged(error, caller, path) == FSAL_NOTDIR ? FSAL_ACCES : error;
}

enum fsal_error exports_cross(struct exports *exports, const struct caller *caller,
			      const struct place *from, const char *path, struct place *root)
{
	const char *export_path = from->volume->export_path;
	const char *rest = path_under(export_path, path);

	if (!rest || !rest[0])
		return FSAL_STALE;

	struct exports_view view = exports_view(exports);
	enum fsal_error error = cross(exports, view.table, caller, export_path, path, root);

	exports_view_close(&view);
	return error;
}

enum fsal_error exports_top(struct exports *exports, const struct caller *caller,
			    const struct place *place, struct place *root, const char **path)
{
	*path = place->volume->export_path;

	struct exports_view view = exports_view(exports);
	struct judgement judgement =
		judge_entry(exports, export_table_find(view.table, *path), caller);
	enum fsal_error error = open_export(exports, &judgement, caller, *path, root);

	exports_view_close(&view);
	return error;
}
