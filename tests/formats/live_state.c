/* A live state that cannot be used costs a grace period, and neither the start nor a lock. */
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "tests/formats/suite.h"
#include "tests/support/wire/nlm.h"

#define LIVE_STATE "live-state"
#define HOLDER "the holder's name"

enum {
	VERSION_AT = 16,
	BOOT_ID_AT = 24,
	EPOCH_AT = 64,
	CHECKED_SIZE = 72,
	PAGE = 4096,
};

static struct machine *holder, *rival;
static struct handle file;

static uint32_t ask_to_lock(struct machine *machine, struct lock lock)
{
	return nlm_ask(machine, nlm_call(machine, NLM4_LOCK, file, lock)).status;
}

static void serve_a_lock(void)
{
	serve_exports(SRV OPEN, WORDS("--grace-seconds", "600"));
	enter(SRV);
	file = new_file("file", "", 0666);
	holder = machine_new(HOLDER, (struct route){ 0 });
	rival = machine_new("rival", (struct route){ 0 });
	ck_assert_uint_eq(ask_to_lock(holder, (struct lock){ .length = 1 }), NLM4_GRANTED);
}

static void start_and_reconnect(void)
{
	start_again();
	machine_reconnect(holder);
	machine_reconnect(rival);
}

static void expect_grace_period(void)
{
	ck_assert_uint_eq(ask_to_lock(rival, (struct lock){ 0 }), NLM4_DENIED_GRACE_PERIOD);
	ck_assert_uint_eq(ask_to_lock(holder, (struct lock){ .length = 1, .reclaim = true }),
			  NLM4_GRANTED);
}

struct image {
	char *bytes;
	size_t size;
};

static struct image read_image(void)
{
	struct image image;

	image.bytes = local_contents(state_file(LIVE_STATE), &image.size);
	return image;
}

static void write_image(struct image image)
{
	local_data(state_file(LIVE_STATE), image.bytes, image.size, 0600);
}

static void add_to_header(struct image *image, size_t at, int difference)
{
	image->bytes[at] = (char)(image->bytes[at] + difference);

	uint64_t checksum =
		XXH3_64bits(image->bytes + sizeof(checksum), CHECKED_SIZE - sizeof(checksum));

	memcpy(image->bytes, &checksum, sizeof(checksum));
}

/* A cell that is free again may still have the name, so all its copies are visited. */
static void for_each_name(struct image *image, void (*damage)(struct image *image, size_t at))
{
	int found = 0;

	for (size_t at = 0; at + strlen(HOLDER) <= image->size; at++) {
		if (memcmp(image->bytes + at, HOLDER, strlen(HOLDER)) == 0) {
			damage(image, at);
			found++;
		}
	}
	ck_assert_int_gt(found, 0);
}

static void flip_bit(struct image *image, size_t at)
{
	image->bytes[at] ^= 1;
}

static void wipe_page(struct image *image, size_t at)
{
	memset(image->bytes + at / PAGE * PAGE, 0, PAGE);
}

enum mishap {
	NEWER_VERSION,
	OLDER_VERSION,
	CUT_IN_HEADER,
	CUT_AFTER_HEADER,
	CUT_BY_A_BYTE,
	HEADER_FLIPPED,
	HEADER_WIPED,
	RECORD_FLIPPED,
	RECORD_WIPED,
	MISHAPS,
};

static void befall(struct image *image, enum mishap mishap)
{
	switch (mishap) {
	case NEWER_VERSION:
	case OLDER_VERSION:
		add_to_header(image, VERSION_AT, mishap == NEWER_VERSION ? 1 : -1);
		break;
	case CUT_IN_HEADER:
	case CUT_AFTER_HEADER:
		image->size = mishap == CUT_IN_HEADER ? EPOCH_AT : PAGE;
		break;
	case CUT_BY_A_BYTE:
		image->size--;
		break;
	case HEADER_FLIPPED:
	case HEADER_WIPED:
		(mishap == HEADER_FLIPPED ? flip_bit : wipe_page)(image, EPOCH_AT);
		break;
	default:
		for_each_name(image, mishap == RECORD_FLIPPED ? flip_bit : wipe_page);
	}
}

START_TEST(a_sound_live_state_needs_no_grace_period)
{
	serve_a_lock();
	daemon_kill(&server);
	write_image(read_image());
	start_and_reconnect();
	ck_assert_int_eq(times_logged(LIVE_STATE), 0);
	ck_assert_uint_eq(ask_to_lock(rival, (struct lock){ 0 }), NLM4_DENIED);
}
END_TEST

START_TEST(a_damaged_or_foreign_live_state_gives_a_warning_and_a_grace_period)
{
	serve_a_lock();
	daemon_kill(&server);

	struct image image = read_image();

	befall(&image, (enum mishap)_i);
	write_image(image);
	start_and_reconnect();
	expect_logged_once(keep_text("%s %s", state_file(LIVE_STATE),
				     _i <= OLDER_VERSION ? "is of a format" : "is damaged"));
	expect_grace_period();

	/* It has been made anew. */
	daemon_kill(&server);
	start_and_reconnect();
	ck_assert_int_eq(times_logged(LIVE_STATE), 0);
	ck_assert_int_eq(daemon_statistic(&server, "recovery.saving"), 1);
}
END_TEST

START_TEST(a_live_state_from_an_earlier_run_gives_a_warning_and_a_grace_period)
{
	serve_a_lock();
	daemon_kill(&server);

	struct image earlier = read_image();

	start_again();
	daemon_kill(&server);
	write_image(earlier);
	start_and_reconnect();
	expect_logged_once(LIVE_STATE " is not from the last run");
	expect_grace_period();
}
END_TEST

START_TEST(a_live_state_of_another_boot_gives_a_grace_period_and_no_warning)
{
	serve_a_lock();
	daemon_kill(&server);

	struct image image = read_image();

	add_to_header(&image, BOOT_ID_AT, 1);
	write_image(image);
	start_and_reconnect();
	ck_assert_int_eq(times_logged(LIVE_STATE), 0);
	expect_grace_period();
}
END_TEST

static void expect_to_serve_without_saving(void)
{
	ck_assert_int_eq(daemon_statistic(&server, "recovery.saving"), 0);
	wait_until(times_logged(LIVE_STATE " can no longer be written") == 1);
	ck_assert(!local_exists(state_file(LIVE_STATE)));
	succeeds(nfs3_mkdir(root, "made", with_mode(0755)));
	succeeds(nfs3_write_text(file, 0, "text"));
	ck_assert_uint_eq(ask_to_lock(holder, (struct lock){ .process = -1 }), NLM4_DENIED);
}

START_TEST(on_a_full_disk_the_live_state_is_given_up_and_serving_goes_on)
{
	sandbox_mount_tmpfs(server.state, "mode=700,size=8m");
	serve_a_lock();
	fill_state_disk();
	for (int32_t process = 1; daemon_statistic(&server, "recovery.saving"); process++) {
		struct lock lock = { .offset = (uint64_t)process, .length = 1, .process = process };

		ck_assert_int_lt(process, 1000);
		ck_assert_uint_eq(ask_to_lock(holder, lock), NLM4_GRANTED);
	}
	expect_to_serve_without_saving();
	daemon_kill(&server);
	start_and_reconnect();
	expect_grace_period();
}
END_TEST

/* A mapped page that is gone raises SIGBUS, as one on a failing disk does. */
START_TEST(a_live_state_that_is_cut_short_while_in_use_is_given_up)
{
	serve_a_lock();
	must(truncate(state_file(LIVE_STATE), 0));
	ck_assert_uint_eq(ask_to_lock(holder, (struct lock){ .length = 2 }), NLM4_GRANTED);
	expect_to_serve_without_saving();
	daemon_kill(&server);
	start_and_reconnect();
	expect_grace_period();
}
END_TEST

void add_live_state_tests(TCase *tests)
{
	tcase_add_test(tests, a_sound_live_state_needs_no_grace_period);
	tcase_add_loop_test(tests,
			    a_damaged_or_foreign_live_state_gives_a_warning_and_a_grace_period, 0,
			    MISHAPS);
	tcase_add_test(tests, a_live_state_from_an_earlier_run_gives_a_warning_and_a_grace_period);
	tcase_add_test(tests, a_live_state_of_another_boot_gives_a_grace_period_and_no_warning);
	tcase_add_test(tests, on_a_full_disk_the_live_state_is_given_up_and_serving_goes_on);
	tcase_add_test(tests, a_live_state_that_is_cut_short_while_in_use_is_given_up);
}
