/* Operations without their argument structures. Any thread may use these. */
#include <stdio.h>
#include <string.h>

#include "tests/support/fsal/fixture.h"

__thread struct fsal_entry found;
__thread char text_read[64];

enum fsal_error look_up(const struct fsal_context *who, struct fsal_file *directory,
			const char *name)
{
	return fsal_lookup(who, directory, name, &found);
}

enum fsal_error make(const struct fsal_context *who, struct fsal_file *directory, const char *name,
		     enum fsal_type type, uint32_t mode)
{
	/* The numbers of /dev/null. */
	struct fsal_new_file what = { type, mode, .target = "nowhere", .device = { 1, 3 } };

	return fsal_make(who, directory, name, &what, &found);
}

enum fsal_error read_data(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			  void *data, size_t *length)
{
	struct fsal_open_file *open_file = NULL;
	enum fsal_error error = fsal_open(who, file, FSAL_READING, &open_file);
	uint64_t left = offset < file->attr.size ? file->attr.size - offset : 0;

	/* Without waiting, the back end reads only what is known to be there. */
	if (who->nowait && *length > left)
		*length = left;
	if (!error)
		error = fsal_read(who, open_file, offset, data, length);
	fsal_close(open_file);
	return error;
}

enum fsal_error write_data(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			   const void *data, size_t *length)
{
	struct fsal_open_file *open_file = NULL;
	enum fsal_error error = fsal_open(who, file, FSAL_WRITING, &open_file);

	if (!error)
		error = fsal_write(who, open_file, offset, data, length);
	fsal_close(open_file);
	return error;
}

enum fsal_error read_at(const struct fsal_context *who, struct fsal_file *file, uint64_t offset)
{
	size_t length = sizeof(text_read) - 1;
	enum fsal_error error = read_data(who, file, offset, text_read, &length);

	text_read[error ? 0 : length] = '\0';
	return error;
}

enum fsal_error write_at(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			 const char *text)
{
	size_t length = strlen(text);
	enum fsal_error error = write_data(who, file, offset, text, &length);

	ck_assert(error || length == strlen(text));
	return error;
}

enum fsal_error resize(const struct fsal_context *who, struct fsal_file *file, uint64_t size)
{
	return fsal_setattr(who, file, &(struct fsal_new_attr){ FSAL_SET_SIZE, .size = size });
}

enum fsal_error change_mode(const struct fsal_context *who, struct fsal_file *file, uint32_t mode)
{
	return fsal_setattr(who, file, &(struct fsal_new_attr){ FSAL_SET_MODE, .mode = mode });
}

unsigned rights_of(const struct fsal_context *who, struct fsal_file *file)
{
	unsigned rights = FSAL_MAY_READ | FSAL_MAY_WRITE | FSAL_MAY_EXECUTE;

	succeeds(fsal_access(who, file, &rights));
	return rights;
}

static bool take(void *context, const struct fsal_listed *listed)
{
	struct page *page = context;

	if (page->count == page->room)
		return false;
	snprintf(page->entries[page->count].name, FSAL_NAME_MAX + 1, "%s", listed->name);
	page->entries[page->count].fileid = listed->fileid;
	page->entries[page->count++].cookie = listed->cookie;
	return true;
}

enum fsal_error list_page(const struct fsal_context *who, struct fsal_file *directory,
			  uint64_t cookie, struct page *page)
{
	struct fsal_listing listing = { cookie, 16 * page->room, take, .context = page };

	page->count = 0;

	enum fsal_error error = fsal_list(who, directory, &listing);

	page->at_end = listing.at_end;
	return error;
}
