/*
 * Each kind of change is cut off at each of its steps, which are the moments before and after the
 * back end's operations. The next daemon must leave it wholly made or wholly unmade, and after the
 * retry all must be as after a run that nothing disturbed.
 *
 * To save time, the operations that only look are left out, and some tests take a sample. With
 * $SETTLING_EVERY_STEP set, nothing is left out.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/faults/settling/describe.h"
#include "tests/faults/settling/suite.h"
#include "tests/support/box/privilege.h"
#include "tests/support/wire/chance.h"

/* Reading a larger journal would be most of the time that a start takes. */
#define SMALL_CACHE "--drc-max-bytes", "1M"

#define CHANGING \
	(FAULTY_BIT(make) | FAULTY_BIT(remove) | FAULTY_BIT(rename) | FAULTY_BIT(link) | \
	 FAULTY_BIT(setattr) | FAULTY_BIT(set_acls) | FAULTY_BIT(write) | FAULTY_BIT(copy) | \
	 FAULTY_BIT(set_xattr) | FAULTY_BIT(allocate))
#define HOLDING (FAULTY_BIT(open_private) | FAULTY_BIT(lock) | FAULTY_BIT(close))
#define NOT_LOOKING (CHANGING | HOLDING | FAULTY_BIT(sync) | 1ULL << FAULTY_ANNOUNCEMENT)

/* A stride is the longest way from one that is tried to the next. */
static struct plan {
	uint64_t operations;
	int case_stride;
	unsigned stride;
	unsigned stride_in_start;
	unsigned settling_versions;
	unsigned versions_without_privilege;
} plan = { NOT_LOOKING, SANITIZED ? 9 : 1, SANITIZED ? 4 : 1, SANITIZED ? 48 : 24, V3 | V4_2, V3 };

static const struct kind *kind;
static enum version version;
static const char *occasion; /* for messages */

static struct {
	const char *before;
	const char *after;
	const char *reply;
} undisturbed;

static void expect_same(const char *what, const char *found, const char *expected)
{
	require(strcmp(found, expected) == 0, "%s in version %s, %s: %s is %s instead of %s",
		kind->name, version_name(version), occasion, what, found, expected);
}

static const char *describe_scene(void)
{
	return keep_text("%s%s", describe_files(), kind->changes_state ? describe_state() : "");
}

static struct call begin_scene(void)
{
	scene_set(version);
	return kind->build();
}

static void run_undisturbed(unsigned versions, int index)
{
	chance_seed((unsigned)index + 1);
	kind = kind_of_case(versions, index * plan.case_stride, &version);
	serve(WORDS(SMALL_CACHE));

	struct call call = begin_scene();

	undisturbed.before = describe_scene();

	struct reply reply = scene_ask(call);

	undisturbed.reply = describe_reply(call, reply);
	undisturbed.after = describe_scene();
	require(status_of(call, reply) == 0, "%s in version %s gives %s", kind->name,
		version_name(version), undisturbed.reply);
}

static uint64_t changes_so_far(void)
{
	uint64_t count = 0;

	for (size_t operation = 0; operation < FAULTY_OPERATIONS; operation++)
		count += CHANGING >> operation & 1 ? faulty_calls(operation) : 0;
	return count;
}

/* A second run of any change would undo some of this, or fail. */
static void make_later_changes(void)
{
	for (const char *const *name = SCENE_NAMES; *name; name++) {
		if (local_exists(*name) && !S_ISREG(local_status(*name).st_mode))
			continue;
		local_file(*name, "a later change", 0666);
		must(chmod(*name, 0666));
		must(setxattr(*name, "user.old", "later", 5, 0));
	}
}

static struct reply retry_what_was_made(struct call call)
{
	make_later_changes();

	const char *later = describe_scene();
	uint64_t changes = changes_so_far();
	struct reply reply = scene_ask(call);

	expect_same("the scene after a later change and the retry", describe_scene(), later);
	expect_same("the count of changes by the retry",
		    keep_text("%ju", (uintmax_t)(changes_so_far() - changes)), "0");
	return reply;
}

static struct reply retry_what_was_not_made(struct call call)
{
	struct reply reply = scene_ask(call);

	expect_same("the scene after the retry", describe_scene(), undisturbed.after);
	return reply;
}

/* Starts the next daemon, and returns its reply to the retry. */
static struct reply settle_and_retry(struct call call)
{
	faulty_forget_rules();
	scene_resume();

	const char *settled = describe_scene();
	bool is_unmade = strcmp(settled, undisturbed.before) == 0;

	if (!is_unmade)
		expect_same("the settled scene", settled, undisturbed.after);
	expect_same("the count of conflicts", keep_text("%jd", (intmax_t)recovery("conflicts")),
		    "0");

	struct reply reply = is_unmade ? retry_what_was_not_made(call) : retry_what_was_made(call);

	expect_same("the reply", describe_reply(call, reply), undisturbed.reply);
	if (version & V4)
		expect_usable_stateid(nfs4_decode(reply));
	return reply;
}

/* Returns false if the call has fewer steps. The kill then comes after its reply. */
static bool kill_at_step(unsigned step)
{
	struct call call = begin_scene();
	struct reply first;

	occasion = keep_text("killed at step %u", step);
	faulty_arm((struct faulty_rule){ FAULTY_ANY, FAULTY_KILL, .among = plan.operations,
					 .skip = step });
	rpc_send(&client, call);

	bool was_answered = rpc_try_receive(&client, &first);

	bury_daemon();

	struct reply second = settle_and_retry(call);

	require(!was_answered || same_bytes(first.message, second.message),
		"%s in version %s: the retry got another reply", kind->name, version_name(version));
	return !was_answered;
}

static void kill_at_steps(void)
{
	for (unsigned step = chance_below(plan.stride); kill_at_step(step);)
		step += 1 + chance_below(plan.stride);
}

START_TEST(a_change_is_made_once_wherever_it_is_cut_off)
{
	run_undisturbed(ALL_VERSIONS, _i);
	kill_at_steps();
}
END_TEST

/* Its handles then go through the handle map, whose latest entries die with the daemon. */
START_TEST(a_change_is_made_once_by_a_daemon_without_privilege)
{
	const char *faulty = server.program[0];
	const char *const *word;

	run_daemon(AS_USER);
	for (word = server.program; word[1];)
		word++;
	must(mount(faulty, *word, NULL, MS_BIND, NULL));
	scene.new_owner = ALICE;
	run_undisturbed(plan.versions_without_privilege, _i);
	kill_at_steps();
}
END_TEST

/* Returns false if the start has fewer steps. The kill then comes once the daemon is ready. */
static bool kill_start_at_step(unsigned step)
{
	int log = open(server.log_path, O_WRONLY | O_TRUNC | O_APPEND | O_CLOEXEC);

	must(log);
	faulty_forget_rules();

	const struct fault *fault =
		faulty_arm((struct faulty_rule){ FAULTY_ANY, FAULTY_KILL, .skip = step });

	server.pid =
		program_start(WORDS(server.program[0], "--state-dir", server.state, "-p",
				    keep_text("%u", server.port), "--portmap", "off", "-o",
				    "rw,no_root_squash,insecure", SMALL_CACHE, server.directory),
			      log, log, 0);
	close(log);
	wait_until(program_has_ended(server.pid) || strstr(daemon_log(&server), "ready on port"));
	daemon_kill(&server);
	return fault->hits > 0;
}

/* Each daemon comes a little further with the same call than the one before. */
START_TEST(a_change_is_made_once_if_its_settling_is_cut_off_too)
{
	run_undisturbed(plan.settling_versions, _i);

	struct call call = begin_scene();
	struct reply reply;

	faulty_arm((struct faulty_rule){ FAULTY_ANY, FAULTY_KILL, .among = CHANGING | HOLDING,
					 .skip = 1 });
	rpc_send(&client, call);
	rpc_try_receive(&client, &reply);
	bury_daemon();
	for (unsigned step = chance_below(plan.stride_in_start); kill_start_at_step(step);)
		step += 1 + chance_below(plan.stride_in_start);
	occasion = "killed again and again";
	settle_and_retry(call);
}
END_TEST

static int count_chosen(unsigned versions)
{
	return count_cases(versions) / plan.case_stride;
}

void add_step_tests(TCase *tests)
{
	test_needs_privileges();
	if (getenv("SETTLING_EVERY_STEP"))
		plan = (struct plan){ 0, 1, 1, 1, ALL_VERSIONS, ALL_VERSIONS };
	tcase_add_loop_test(tests, a_change_is_made_once_wherever_it_is_cut_off, 0,
			    count_chosen(ALL_VERSIONS));
	tcase_add_loop_test(tests, a_change_is_made_once_if_its_settling_is_cut_off_too, 0,
			    count_chosen(plan.settling_versions));
	tcase_add_loop_test(tests, a_change_is_made_once_by_a_daemon_without_privilege, 0,
			    count_chosen(plan.versions_without_privilege));
}
