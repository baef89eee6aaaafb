/* What the operations of the property test share. */
#pragma once

#include "tests/support/wire/chance.h"
#include "tests/support/wire/wire.h"

enum {
	SIZE_MOST = 1 << 17 /* a READ that is long enough to go through a pipe */
};

/* A file in both trees. It is remembered through renames, and after its removal. */
struct file {
	struct handle handle;
	int twin; /* O_PATH */
};

/* What one step works on. Each operation takes what it needs. */
extern struct step {
	unsigned seed;
	int number;
	const char *operation;
	uid_t user;
	struct file *file;
	struct file *other_file;
	struct file *directory;
	struct file *other_directory;
	const char *name;
	const char *other_name;
	mode_t mode;
	uint32_t offset;
	uint32_t count;
	const uint8_t *data; /* `count` bytes */
} step;

#define expect(condition, format, ...) \
	require(condition, "seed %u, step %d, %s by user %u: " format, step.seed, step.number, \
		step.operation, step.user, __VA_ARGS__)

/* A descriptor keeps a removed file alive, but a handle does not. */
#define unless_gone(file, status) (is_gone(file) ? NFS3ERR_STALE : (status))

void act_as(uid_t user);
struct stat twin_status(const struct file *file);
const char *twin_path(const struct file *file);
bool is_gone(const struct file *file);

/* The status that is due if a system call has returned this. */
uint32_t status_of(long returned);

/* For I/O that comes with no open. Returns the status that is due. */
uint32_t open_twin(const struct file *file, int access, int *opened);

void expect_like_twin(struct attributes sent, const struct file *file);

/* For the result of a READ of the step's range. */
void expect_data_like_twin(struct result result, int opened);

/* Takes the result of a call that has found or made the step's name, and returns its status. */
uint32_t remember(struct result result);

/* properties4.c: what only version 4 has. Each returns the status that it got. */
uint32_t open_and_use(void);
uint32_t allocate_or_punch(void);
uint32_t copy_range(void);
uint32_t set_xattr(void);
uint32_t get_xattr(void);
uint32_t remove_xattr(void);
