/* Another program's lease, such as a Samba oplock, on which a plain open() waits for 45 seconds. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/faults/suite.h"
#include "tests/support/box/privilege.h"

enum {
	CALLS_THAT_OPEN = 5
};

/* The loop index chooses the call, and whether the daemon has privilege. */
START_TEST(a_call_that_opens_a_leased_file_is_told_to_try_later)
{
	if (_i >= CALLS_THAT_OPEN)
		run_daemon(AS_USER);
	serve(WORDS("-n", "1"));
	local_file("file", "text", 0666);

	struct handle file = handle_of("file");
	int lease = local_lease("file");
	const struct call calls[CALLS_THAT_OPEN] = {
		nfs3_read(file, 0, 4),
		nfs3_read(file, 0, MIB),
		nfs3_write_text(file, 0, "next"),
		nfs3_setattr(file, with_size(1)),
		nfs3_create(root, "file", UNCHECKED, with_size(0)),
	};
	struct call call = calls[_i % CALLS_THAT_OPEN];

	fails(call, NFS3ERR_JUKEBOX);
	ck_assert_int_ne(fcntl(lease, F_GETLEASE), F_WRLCK); /* its holder has been asked for it */
	ck_assert_int_eq(local_status("file").st_size, 4);
	close(lease);
	succeeds(call);
}
END_TEST

/* The file cannot be opened to be synced, and the change has been made, so its volume is synced. */
START_TEST(a_change_that_needs_no_data_ignores_a_lease)
{
	serve(WORDS("-n", "1"));

	struct handle file = new_file("file", "text", 0666);

	local_lease("file");
	succeeds(nfs3_getattr(file));
	succeeds(nfs3_setattr(file, with_mode(0644)));
	succeeds(nfs3_link(file, root, "link"));
	succeeds(nfs3_commit(file, 0, 0));
	succeeds(nfs3_rename(root, "file", root, "renamed"));
	succeeds(nfs3_remove(root, "renamed"));
}
END_TEST

void add_lease_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_call_that_opens_a_leased_file_is_told_to_try_later, 0,
			    2 * CALLS_THAT_OPEN);
	tcase_add_test(tests, a_change_that_needs_no_data_ignores_a_lease);
}
