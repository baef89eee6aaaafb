/* Finding the volume of a file that was open or locked before a restart. */
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/disk_task.h"
#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/handles/attach.h"
#include "server/handles/internal.h"

#define PAUSE (100 * NS_PER_MS)

struct attempt {
	struct handles *handles;
	struct location location;
	enum fsal_error error;
};

static void attach_as_task(struct disk_task *task, void *argument)
{
	struct attempt *attempt = argument;

	if (disk_task_may_touch(task, volume_path(attempt->location.volume)))
		attempt->error = attach_again(attempt->handles, NULL, &attempt->location);
}

static enum fsal_error attach_in_time(struct handles *handles, const struct location *location)
{
	if (disk_is_silent(handles_disk_of(location)))
		return FSAL_TRY_LATER;

	struct attempt *attempt = must_malloc(sizeof(*attempt));

	*attempt = (struct attempt){ handles, *location, FSAL_TRY_LATER };
	if (!disk_task_run(attach_as_task, attempt, free))
		return FSAL_TRY_LATER;

	enum fsal_error error = attempt->error;

	free(attempt);
	return error;
}

/* Thousands of files may be waiting for one absent disk, and one look serves them all. */
static enum fsal_error attach_if_due(struct handles *handles, const struct location *location)
{
	struct volume *volume = location->volume;

	if (clock_now() < volume->next_relocation)
		return FSAL_TRY_LATER;

	enum fsal_error error = attach_in_time(handles, location);

	if (error == FSAL_TRY_LATER)
		volume->next_relocation = clock_now() + PAUSE;
	return error;
}

/* An export may be missing only because a link in its path cannot be followed yet. */
static enum fsal_error check_exported(struct handles *handles, const struct volume *volume)
{
	struct exports_view view = exports_view(handles->exports);
	enum fsal_error error = export_table_find(view.table, volume->export_path) ? FSAL_OK
				: view.table->unresolved_count                     ? FSAL_TRY_LATER
										   : FSAL_STALE;

	exports_view_close(&view);
	return error;
}

enum fsal_error handles_relocate(struct handles *handles, const void *bytes, size_t length,
				 struct location *location)
{
	struct handle_content content;
	struct volume *volume = handle_decode(bytes, length, &content)
					? volumes_by_number(handles->volumes, content.volume)
					: NULL;

	location->volume = NULL;
	if (!volume || !handle_is_genuine(&handles->key, bytes, length, volume->digest))
		return FSAL_STALE;
	*location = (struct location){ .volume = volume, .files = volume->files, .id = content.id };

	enum fsal_error error = check_exported(handles, volume);

	if (!error && !location->files)
		error = attach_if_due(handles, location);
	location->files = volume->files;
	return error;
}
