/* Reaching a filesystem by a path: mounting an export, and crossing a mount point within one. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/handles/attach.h"

/* This stands in the volume's record where the value of fsid= would. */
#define SHORT_ROOT_FSID "nfs4-root"

static enum fsal_error logged(enum fsal_error error, const struct export_caller *caller,
			      const char *path)
{
	if (error && error != FSAL_TRY_LATER)
		log_limited("cannot serve %s to %s: %s", path, address_show(caller->address).text,
			    fsal_error_text(error));
	return error;
}

static enum fsal_error open_export(struct handles *handles, const struct export_decision *decision,
				   const struct export_caller *caller, const char *asked,
				   struct location *root)
{
	if (decision->verdict != EXPORT_ADMITTED)
		return exports_refuse(decision, caller, asked);

	const char *path = decision->entry->path;
	enum fsal_error error = attach_export(handles, caller, path,
					      export_own_fsid(&decision->rule->options), root);

	return logged(error ? error : attach_commit(handles, root->volume), caller, path);
}

enum fsal_error handles_enter(struct handles *handles, const struct export_caller *caller,
			      const char *path, struct location *root, char **rest)
{
	char *real;
	enum fsal_error error = exports_real_path(handles->exports, caller, path, &real);

	if (error) {
		free(real);
		return error;
	}

	struct exports_view view = exports_view(handles->exports);
	struct export_decision decision =
		exports_decide_path(handles->exports, view.table, caller, real);

	error = open_export(handles, &decision, caller, real, root);
	if (!error && decision.entry)
		*rest = must_strdup(path_under(decision.entry->path, real));
	free(real);
	exports_view_close(&view);
	return error == FSAL_STALE ? FSAL_ACCES : error;
}

enum fsal_error handles_enter_short_root(struct handles *handles,
					 const struct export_caller *caller, const char *path,
					 struct location *root)
{
	struct exports_view view = exports_view(handles->exports);
	struct export_decision decision =
		exports_decide_root(handles->exports, export_table_find(view.table, path), caller);
	enum fsal_error error = exports_refuse(&decision, caller, path);

	exports_view_close(&view);
	if (error)
		return error;
	error = attach_export(handles, caller, path, SHORT_ROOT_FSID, root);
	return logged(error ? error : attach_commit(handles, root->volume), caller, path);
}

bool handles_is_under_short_root(const struct location *location)
{
	static const char prefix[] = NAMED_PREFIX SHORT_ROOT_FSID "/";

	return strncmp(location->volume->filesystem, prefix, strlen(prefix)) == 0;
}

static enum fsal_error cross(struct handles *handles, const struct export_table *table,
			     const struct export_caller *caller, const char *export_path,
			     const char *path, struct location *root)
{
	struct export_decision from = exports_decide(
		handles->exports, export_table_find(table, export_path), caller, EXPORT_TO_PROBE);

	if (from.verdict != EXPORT_ADMITTED)
		return exports_refuse(&from, caller, export_path);

	struct export_decision beyond =
		exports_decide_crossing(handles->exports, table, caller, &from, path);

	if (beyond.entry != from.entry)
		return open_export(handles, &beyond, caller, path, root);

	enum fsal_error error = attach_submount(handles, caller, export_path, path,
						beyond.verdict != EXPORT_ADMITTED, root);

	if (!error)
		error = attach_commit(handles, root->volume);
	return logged(error, caller, path) == FSAL_NOTDIR ? FSAL_ACCES : error;
}

enum fsal_error handles_cross(struct handles *handles, const struct export_caller *caller,
			      const struct location *from, const char *path, struct location *root)
{
	const char *export_path = from->volume->export_path;
	const char *rest = path_under(export_path, path);

	if (!rest || !rest[0])
		return FSAL_STALE;

	struct exports_view view = exports_view(handles->exports);
	enum fsal_error error = cross(handles, view.table, caller, export_path, path, root);

	exports_view_close(&view);
	return error;
}

enum fsal_error handles_export_root(struct handles *handles, const struct export_caller *caller,
				    const struct location *location, struct location *root,
				    const char **path)
{
	*path = location->volume->export_path;

	struct exports_view view = exports_view(handles->exports);
	struct export_decision decision =
		exports_decide_root(handles->exports, export_table_find(view.table, *path), caller);
	enum fsal_error error = open_export(handles, &decision, caller, *path, root);

	exports_view_close(&view);
	return error;
}
