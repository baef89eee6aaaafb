/* Real disks that hang: a frozen one, a pool whose daemon has stopped, and a stalled device. */
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"

#define HEALTHY "/run/healthy"
#define BOTH DISK OPEN HEALTHY OPEN
#define SILENT "the disk at " DISK " is not answering"

enum {
	CONNECTIONS = 8 /* at least one for each event loop */
};

static struct handle healthy;
static const char *mebibyte;

static void make_healthy_disk(void)
{
	mount_new(EXT4, HEALTHY);
	mebibyte = keep_pattern(MIB);
	local_data(HEALTHY "/file", mebibyte, MIB, 0666);
}

static void serve_both(const char *const *flags)
{
	make_healthy_disk();
	serve_exports(BOTH, flags);
	enter(DISK);
}

static struct result expect_answer(const struct client *asker, struct call call)
{
	struct result result = nfs3_ask(asker, call);

	require(result.status == NFS3_OK, "procedure %u of the healthy disk gave %u",
		call.procedure, result.status);
	return result;
}

static void expect_service_for(const struct client *asker)
{
	uint32_t size = asker->route.udp ? 4096 : MIB;

	healthy = expect_answer(asker, nfs3_lookup(mount3(asker, HEALTHY), "file")).handle;
	expect_answer(asker, nfs3_write(healthy, 0, mebibyte, size, FILE_SYNC));
	expect_answer(asker, nfs3_read(healthy, 0, size));
}

static void expect_service_for_all(void)
{
	for (int i = 0; i <= CONNECTIONS; i++) {
		struct client other = dial((struct route){ .udp = i == CONNECTIONS });

		expect_service_for(&other);
	}
}

/*
 * Freezes DISK until the descriptor returned is closed. Another process does the thawing, as the
 * disk would otherwise stay frozen for ever if the test failed.
 */
static int freeze(void)
{
	int top = open(DISK, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int ends[2];

	require(local_status(DISK).st_dev != local_status("/").st_dev, "it is the machine's disk");
	must(pipe2(ends, O_CLOEXEC));
	if (fork() == 0) {
		setsid();
		close(ends[1]);
		_exit(read(ends[0], &(char){ 0 }, 1) != 0 || ioctl(top, FITHAW, 0) != 0);
	}
	must(ioctl(top, FIFREEZE, 0));
	close(top);
	return ends[1];
}

/* The kernel answers some things from its cache, unless the pool tells it to keep nothing. */
static void mount_uncached_pool(const char *directory)
{
	struct medium pool = medium_make(MERGERFS);

	pool.options = ",cache.attr=0,cache.entry=0";
	medium_mount(&pool, directory);
}

static void stop_pool(void)
{
	must(kill(pool_daemon, SIGSTOP));
	must(waitpid(pool_daemon, NULL, WUNTRACED));
}

static void resume_pool(void)
{
	must(kill(pool_daemon, SIGCONT));
}

static void await_log(const char *part)
{
	wait_until(times_logged(part) > 0);
}

static const struct {
	int count;
	uint32_t size;
	const char *const *flags;
} floods[] = {
	{ 600, 1, NULL },
	{ 64, MIB, WORDS("--max-buffered", "16M") },
};

START_TEST(writes_to_a_frozen_disk_hold_up_no_other_even_on_their_connection)
{
	mount_new(EXT4, DISK);
	serve_both(floods[_i].flags);

	struct handle file = create(root, "file");
	struct call behind = nfs3_getattr(mount3(&client, HEALTHY));
	int frozen = freeze();
	int put_off = 0;

	for (int i = 0; i < floods[_i].count; i++)
		rpc_send(&client, nfs3_write(file, 0, mebibyte, floods[_i].size, UNSTABLE));
	rpc_send(&client, behind);
	for (struct reply reply; (reply = rpc_receive(&client)).xid != behind.xid; put_off++)
		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, reply).status, NFS3ERR_JUKEBOX);
	await_log(SILENT);
	expect_service_for_all();
	wait_until(daemon_statistic(&server, "disks." DISK ".refused_calls") > 0);
	close(frozen);

	int written = 0;

	for (; put_off + written < floods[_i].count;) {
		uint32_t status = nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status;

		require(status == NFS3_OK || status == NFS3ERR_JUKEBOX, "a WRITE gave %u", status);
		++*(status ? &put_off : &written);
	}
	ck_assert_int_gt(written, 0);
	ck_assert_int_eq(daemon_statistic(&server, "disks." DISK ".refused_calls"), put_off);
	succeeds(nfs3_write(file, 0, mebibyte, floods[_i].size, FILE_SYNC));
	await_log("the disk at " DISK " answers again");
}
END_TEST

/* Readahead on btrfs reads the extent tree before it returns, even with RWF_NOWAIT. */
START_TEST(a_read_from_a_stalled_device_holds_up_no_connection)
{
	const char *image = "/run/pool/image";
	const char *disk = DISK;

	mount_new(MERGERFS, "/run/pool");
	local_file(image, "", 0600);
	must(truncate(image, 32L * MIB));
	program_run(WORDS("mkfs.btrfs", "-q", "--mixed", image));
	make_directories(WORDS(DISK));
	program_run(WORDS("mount", "-o", "loop", image, disk));
	local_data(DISK "/file", keep_pattern(MIB), MIB, 0666);
	unmount(DISK);
	program_run(WORDS("mount", "-o", "loop,ro", image, disk));
	serve_both(NULL);

	struct handle file = handle_of("file");
	struct client reader = dial((struct route){ .udp = _i });

	succeeds(nfs3_read(file, 0, 1));
	stop_pool();
	rpc_send(&reader, nfs3_read(file, MIB - 4096, 4096));
	await_log(SILENT);
	expect_service_for_all();
	resume_pool();
	ck_assert_uint_eq(nfs3_decode(NFS3_READ, rpc_receive(&reader)).count, 4096);
	daemon_stop(&server);
	unmount(DISK);
}
END_TEST

START_TEST(descriptors_of_a_stopped_pool_keep_no_other_disk_busy)
{
	mount_uncached_pool(DISK);
	serve_both(NULL);
	for (int i = 0; i < 20; i++)
		succeeds(nfs3_write(create(root, keep_text("%d", i)), 0, "text", 4, UNSTABLE));
	stop_pool();

	/* By the second round, the pool's descriptors have expired too. */
	for (int round = 0; round < 2; round++) {
		expect_service_for_all();
		wait_until(daemon_open_files(&server, HEALTHY) == 0);
	}
	unmount(HEALTHY);
	resume_pool();
	ck_assert_str_eq(text_of(handle_of("0")), "text");
}
END_TEST

START_TEST(a_reload_does_not_wait_for_a_hung_export)
{
	mount_uncached_pool(DISK);
	make_directories(WORDS(DISK "/inner", "/run/added"));
	serve_both(NULL);
	stop_pool();
	reload_with(BOTH DISK "/inner" OPEN "/run/added" OPEN);
	expect_logged_once(DISK "/inner is served once its disk answers");
	mount3(&client, "/run/added");
	expect_service_for_all();
	resume_pool();
	wait_until(mount3_try(&client, DISK "/inner").status == MNT3_OK);
}
END_TEST

START_TEST(a_start_does_not_wait_for_a_hung_export)
{
	mount_uncached_pool(DISK);
	serve_both(NULL);

	struct handle file = new_file("file", "text", 0666);

	must(chdir(SRV));
	daemon_stop(&server);
	stop_pool();
	start_again();
	expect_logged_once(DISK " is served once its disk answers");
	await_log(SILENT);
	expect_service_for_all();
	resume_pool();
	wait_until(nfs3_ask(&client, nfs3_read(file, 0, 4)).count == 4);
}
END_TEST

START_TEST(a_hung_mount_inside_an_export_leaves_the_rest_of_it_served)
{
	make_healthy_disk();
	mount_uncached_pool(HEALTHY "/pool");
	serve_exports(HEALTHY " localhost(rw,no_root_squash,insecure,crossmnt)\n",
		      WORDS("-n", "2"));
	enter(HEALTHY);
	handle_of("pool");
	stop_pool();
	for (int i = 0; i < 20; i++)
		rpc_send(&client, nfs3_lookup(root, "pool"));
	await_log("the disk at " HEALTHY "/pool is not answering");
	expect_service_for_all();
	resume_pool();
}
END_TEST

/* The kernel keeps the process until the thaw, but that keeps no new daemon from starting. */
START_TEST(sigterm_makes_way_for_a_new_daemon_while_a_disk_hangs)
{
	mount_new(EXT4, DISK);
	serve_both(NULL);

	struct call write = nfs3_write_text(create(root, "file"), 0, "text");
	int frozen = freeze();
	pid_t old = server.pid;

	rpc_send(&client, write);
	await_log(SILENT);
	must(kill(old, SIGTERM));
	await_log("stopping after 8 s");
	expect_logged_once("the disk at " DISK " is still not answering");
	rpc_await_close(&client);
	server.pid = 0;
	daemon_start(&server, NULL);
	expect_service_for_all();
	close(frozen);
	ck_assert_int_eq(program_wait(old), 0);
}
END_TEST

void add_hung_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    writes_to_a_frozen_disk_hold_up_no_other_even_on_their_connection, 0,
			    COUNT_OF(floods));
	tcase_add_loop_test(tests, a_read_from_a_stalled_device_holds_up_no_connection, 0, 2);
	tcase_add_test(tests, descriptors_of_a_stopped_pool_keep_no_other_disk_busy);
	tcase_add_test(tests, a_reload_does_not_wait_for_a_hung_export);
	tcase_add_test(tests, a_start_does_not_wait_for_a_hung_export);
	tcase_add_test(tests, a_hung_mount_inside_an_export_leaves_the_rest_of_it_served);
	tcase_add_test(tests, sigterm_makes_way_for_a_new_daemon_while_a_disk_hangs);
}
