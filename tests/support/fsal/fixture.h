/*
 * A back end with one volume. A test runs inside the served directory, beside which lie
 * "../outside" and "../state". What it does by path is what a local program would do.
 */
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "fsal/posix/posix.h"
#include "tests/support/unit/common.h"

/* Such a test begins with serve(_i). */
#define add_for_both_kinds(tcase, test) \
	tcase_add_loop_test(tcase, test, FSAL_ID_KERNEL, FSAL_ID_MAPPED + 1)

#define expect(error, call) ck_assert_int_eq(call, error)
#define succeeds(call) expect(FSAL_OK, call)

/* A system call with the test's own rights, whoever the thread last acted for. */
#define locally(call) ck_assert_msg((be_local(), (call) >= 0), "%s: %m", #call)
void be_local(void);

enum {
	ALICE = 1001,
	BOB = 1002,
	STAFF = 2001,
	DESCRIPTOR_LIMIT = 32,
};

extern const struct fsal_context superuser, alice, bob, bob_in_staff, without_waiting;
extern struct fsal_backend *backend;
extern struct fsal_volume *volume;
extern char served[PATH_MAX];

/* A case whose back end is freed after each test. */
TCase *fsal_case(Suite *suite, const char *name);
void need_kernel_handles(void);

void serve(int kind);

/* The steps of serve(), and their undoing. */
void lay_out_directories(void);
void start(int kind, const char *state_dir);
void stop(void);

void restart(void);
enum fsal_error attach(const char *path, uint32_t number, struct fsal_volume **attached);

void put(const char *path, const char *text, uid_t owner, mode_t mode);
void put_directory(const char *path, uid_t owner, mode_t mode);
struct stat status_of(const char *path);
mode_t mode_of(const char *path);
bool exists(const char *path);

/* Looks each name up in turn; "" is the volume's root. */
struct fsal_id id_at(const char *path);

/* Open until eight more have been opened so, or until close_opened(). */
struct fsal_file *opened(const char *path);
struct fsal_file *opened_by(struct fsal_id id);
void close_opened(void);

/* Opens and closes, and asks again after FSAL_TRY_LATER. */
enum fsal_error try_open(struct fsal_id id);

/* The id opens the file that is now at `path`, which still gets that id. */
#define assert_leads_to(id, path) \
	do { \
		ck_assert_uint_eq(opened_by(id)->attr.fileid, status_of(path).st_ino); \
		ck_assert(is_id_at(id, path)); \
	} while (0)
bool is_id_at(struct fsal_id id, const char *path);

/* Short forms of operations. What they find is left in `found` and `text_read`. */
extern __thread struct fsal_entry found;
extern __thread char text_read[64];

enum fsal_error look_up(const struct fsal_context *who, struct fsal_file *directory,
			const char *name);
enum fsal_error make(const struct fsal_context *who, struct fsal_file *directory, const char *name,
		     enum fsal_type type, uint32_t mode);
enum fsal_error read_data(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			  void *data, size_t *length);
enum fsal_error write_data(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			   const void *data, size_t *length);
enum fsal_error read_at(const struct fsal_context *who, struct fsal_file *file, uint64_t offset);
enum fsal_error write_at(const struct fsal_context *who, struct fsal_file *file, uint64_t offset,
			 const char *text);
enum fsal_error resize(const struct fsal_context *who, struct fsal_file *file, uint64_t size);
enum fsal_error change_mode(const struct fsal_context *who, struct fsal_file *file, uint32_t mode);
unsigned rights_of(const struct fsal_context *who, struct fsal_file *file);

enum {
	PAGE_MAX = 512
};

struct page {
	size_t room; /* set by the caller */
	size_t count;
	bool at_end;
	struct {
		char name[FSAL_NAME_MAX + 1];
		uint64_t fileid;
		uint64_t cookie;
	} entries[PAGE_MAX];
};

enum fsal_error list_page(const struct fsal_context *who, struct fsal_file *directory,
			  uint64_t cookie, struct page *page);

/* Each file's tests. */
void add_operation_tests(Suite *suite);
void add_name_tests(Suite *suite);
void add_rights_tests(Suite *suite);
void add_listing_tests(Suite *suite);
void add_id_tests(Suite *suite);
void add_map_tests(Suite *suite);
void add_confinement_tests(Suite *suite);
void add_descriptor_tests(Suite *suite);
void add_sync_tests(Suite *suite);
void add_locker_tests(Suite *suite);
void add_open_file_tests(Suite *suite);
void add_random_tests(Suite *suite);
