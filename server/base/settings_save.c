/* Changing one value in the settings file. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/xattr.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/base/settings_file.h"

#define NEW_FILE_MODE 0644

struct original {
	char *path; /* with symbolic links resolved, so that they stay links */
	bool exists;
	struct stat status;
	struct settings_file parsed;
	char *text;
};

static char *cannot(const char *verb, const char *path)
{
	return must_format("cannot %s %s: %s", verb, path, strerror(errno));
}

/* Opening it for writing too refuses a file that the owner has made read-only. */
static char *read_original(struct original *original)
{
	FILE *stream = fopen(original->path, "r+e");

	if (!stream)
		return cannot("write", original->path);
	settings_file_parse(&original->parsed, original->path, stream);
	rewind(stream);

	/* The parser refuses a NUL byte, so this reads all of a file without mistakes. */
	ssize_t length = getdelim(&original->text, &(size_t){ 0 }, '\0', stream);
	char *problem = ferror(stream) ? cannot("read", original->path) : NULL;

	fclose(stream);
	if (length < 0) {
		free(original->text);
		original->text = NULL;
	}
	if (!problem && original->parsed.errors.count)
		problem = must_strdup(original->parsed.errors.items[0]);
	return problem;
}

static char *find_original(struct original *original, const char *path)
{
	original->exists = lstat(path, &original->status) == 0 || errno != ENOENT;
	original->path = original->exists ? realpath(path, NULL) : must_strdup(path);
	if (!original->exists)
		return NULL;
	if (!original->path || stat(original->path, &original->status) != 0)
		return cannot("find", path);
	if (!S_ISREG(original->status.st_mode))
		return must_format("%s is not a regular file", path);
	return read_original(original);
}

static char *with_value(const struct original *original, const struct setting *setting,
			const char *value)
{
	struct value_place place = settings_file_place(&original->parsed, setting);
	const char *text = original->text ? original->text : "";
	const char *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
	bool ends_in_newline = !text[0] || text[strlen(text) - 1] == '\n';

	if (place.length)
		return must_format("%.*s%s%s", (int)place.offset, text, value,
				   text + place.offset + place.length);
	return must_format("%s%s%s = %s%s", text, ends_in_newline ? "" : newline, setting->name,
			   value, newline);
}

/* The mode alone would give the owning group all that an ACL gives to anyone. */
static bool copy_acl(const char *from, int fd)
{
	char *acl = must_malloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(from, XATTR_NAME_POSIX_ACL_ACCESS, acl, XATTR_SIZE_MAX);
	bool copied =
		size < 0 || fsetxattr(fd, XATTR_NAME_POSIX_ACL_ACCESS, acl, (size_t)size, 0) == 0;

	free(acl);
	return copied;
}

static bool copy_permissions(const struct original *original, int fd)
{
	const struct stat *status = &original->status;

	if (!original->exists)
		return fchmod(fd, NEW_FILE_MODE) == 0;
	return fchown(fd, status->st_uid, status->st_gid) == 0 &&
	       fchmod(fd, status->st_mode & ALLPERMS) == 0 && copy_acl(original->path, fd);
}

static char *sync_directory_of(const char *path)
{
	char *copy = must_strdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char *problem = fd >= 0 && fsync(fd) == 0 ? NULL : cannot("sync the directory of", path);

	if (fd >= 0)
		close(fd);
	free(copy);
	return problem;
}

static char *replace(const struct original *original, const char *text)
{
	char *temporary = must_format("%s.XXXXXX", original->path);
	int fd = mkostemp(temporary, O_CLOEXEC);
	bool replaced = fd >= 0 && dprintf(fd, "%s", text) > 0 && copy_permissions(original, fd) &&
			fsync(fd) == 0 && rename(temporary, original->path) == 0;
	char *problem = replaced  ? sync_directory_of(original->path)
			: fd >= 0 ? cannot("replace", original->path)
				  : cannot("create a file in the directory of", original->path);

	if (fd >= 0 && !replaced)
		unlink(temporary);
	if (fd >= 0)
		close(fd);
	free(temporary);
	return problem;
}

char *settings_file_save(const char *path, const struct setting *setting, const char *value)
{
	struct original original = { 0 };
	char *problem = find_original(&original, path);

	if (!problem) {
		char *text = with_value(&original, setting, value);

		problem = replace(&original, text);
		free(text);
	}
	settings_file_clear(&original.parsed);
	free(original.text);
	free(original.path);
	return problem;
}
