#include "tests/support/fsal/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct fsal_context superuser = { 0 };
const struct fsal_context without_waiting = { .nowait = true };
const struct fsal_context alice = { .uid = ALICE, .gid = ALICE };
const struct fsal_context bob = { .uid = BOB, .gid = BOB };
const struct fsal_context bob_in_staff = { BOB, BOB, 1, .groups = (const uint32_t[]){ STAFF } };

struct fsal_backend *backend;
struct fsal_volume *volume;
char served[PATH_MAX];

static int state_fd = -1;
static int kind_in_use;
static const char *state_dir_in_use;
static struct fsal_file files[8];

TCase *fsal_case(Suite *suite, const char *name)
{
	TCase *added = test_case(suite, name);

	tcase_add_checked_fixture(added, NULL, stop);
	return added;
}

static bool opens_by_handle(int fd)
{
	struct file_handle *handle = must_malloc(sizeof(*handle) + MAX_HANDLE_SZ);
	int mount_id;
	int again = -1;

	handle->handle_bytes = MAX_HANDLE_SZ;
	if (name_to_handle_at(fd, "", handle, &mount_id, AT_EMPTY_PATH) == 0)
		again = open_by_handle_at(fd, handle, O_PATH | O_CLOEXEC);
	free(handle);
	return again >= 0 && close(again) == 0;
}

void need_kernel_handles(void)
{
	const char *directory = getenv("TMPDIR");
	int fd = open(directory ? directory : "/var/tmp", O_RDONLY | O_CLOEXEC);

	test_needs(geteuid() == 0 && opens_by_handle(fd),
		   "root with CAP_DAC_READ_SEARCH, and a $TMPDIR that has file handles");
	close(fd);
}

void be_local(void)
{
	if (backend)
		fsal_act_as_self(backend);
}

void lay_out_directories(void)
{
	umask(0);
	enter_scratch_directory();
	locally(mkdir("state", 0700));
	locally(mkdir("outside", 0777));
	locally(mkdir("served", 0777));
	locally(chdir("served"));
	ck_assert_ptr_nonnull(getcwd(served, sizeof(served)));
}

enum fsal_error attach(const char *path, uint32_t number, struct fsal_volume **attached)
{
	struct fsal_probe probe;
	struct fsal_volume_config config = { path, probe.identity, number, .fsid = 100 + number };
	enum fsal_error error = fsal_probe(backend, path, &probe);

	return error ? error : fsal_attach(backend, &config, attached);
}

void start(int kind, const char *state_dir)
{
	kind_in_use = kind;
	state_dir_in_use = state_dir;
	locally(state_fd = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

	struct fsal_posix_config config = { .state_fd = state_fd,
					    .descriptor_limit = DESCRIPTOR_LIMIT,
					    .always_map = kind == FSAL_ID_MAPPED };

	succeeds(fsal_posix_new(&config, &backend));
	succeeds(attach(served, 1, &volume));
	ck_assert_int_eq(fsal_id_kind(volume), geteuid() == 0 ? kind : FSAL_ID_MAPPED);
}

void serve(int kind)
{
	lay_out_directories();
	start(kind, "../state");
}

void stop(void)
{
	if (!backend)
		return;
	close_opened();
	be_local();
	fsal_free(backend);
	backend = NULL;
	close(state_fd);
}

void restart(void)
{
	stop();
	start(kind_in_use, state_dir_in_use);
}

static void hand_over(const char *path, uid_t owner, mode_t mode)
{
	locally(chown(path, owner, owner));
	locally(chmod(path, mode));
}

void put(const char *path, const char *text, uid_t owner, mode_t mode)
{
	be_local();
	write_text(path, text);
	hand_over(path, owner, mode);
}

void put_directory(const char *path, uid_t owner, mode_t mode)
{
	locally(mkdir(path, mode));
	hand_over(path, owner, mode);
}

struct stat status_of(const char *path)
{
	struct stat status;

	locally(lstat(path, &status));
	return status;
}

mode_t mode_of(const char *path)
{
	return status_of(path).st_mode & ALLPERMS;
}

bool exists(const char *path)
{
	struct stat status;

	be_local();
	return lstat(path, &status) == 0;
}

static enum fsal_error open_with_retries(const struct fsal_id *id, struct fsal_file *file)
{
	enum fsal_error error;

	wait_until((error = fsal_find(&superuser, volume, id, file)) != FSAL_TRY_LATER);
	return error;
}

enum fsal_error try_open(struct fsal_id id)
{
	struct fsal_file file;
	enum fsal_error error = open_with_retries(&id, &file);

	fsal_release(&file);
	return error;
}

struct fsal_id id_at(const char *path)
{
	char names[PATH_MAX];
	struct fsal_entry entry;
	struct fsal_file directory;
	char *rest;

	snprintf(names, sizeof(names), "%s", path);
	succeeds(fsal_root(volume, &entry));
	for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		succeeds(open_with_retries(&entry.id, &directory));

		enum fsal_error error = fsal_lookup(&superuser, &directory, name, &entry);

		ck_assert_msg(!error, "looking up %s in %s gave %d", name, path, error);
		fsal_release(&directory);
	}
	return entry.id;
}

bool is_id_at(struct fsal_id id, const char *path)
{
	struct fsal_id there = id_at(path);

	return fsal_same_id(&id, &there);
}

struct fsal_file *opened_by(struct fsal_id id)
{
	static size_t turn;
	struct fsal_file *file = &files[turn++ % COUNT_OF(files)];

	fsal_release(file);
	succeeds(open_with_retries(&id, file));
	return file;
}

struct fsal_file *opened(const char *path)
{
	return opened_by(id_at(path));
}

void close_opened(void)
{
	for (size_t i = 0; i < COUNT_OF(files); i++)
		fsal_release(&files[i]);
}
