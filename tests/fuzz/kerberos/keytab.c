/* An input is a keytab. */
#include <string.h>

#include "server/rpc/kerberos/kerberos.h"
#include "tests/fuzz/tree.h"

#define FILE_PATH "/keytab"

/* These are there only under AddressSanitizer. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static bool accepted;
static bool refused;

/* MIT's library (1.20) leaks a few bytes for an entry that is cut short. */
static bool examine(struct key_report *report)
{
	if (__lsan_disable)
		__lsan_disable();

	bool has_key = kerberos_examine_keytab(FILE_PATH, true, report);

	if (__lsan_enable)
		__lsan_enable();
	return has_key;
}

static void run(struct input input)
{
	struct key_report report = { 0 };

	put_file(FILE_PATH, input);

	bool has_key = examine(&report);

	/* It either names a key for NFS, or says what is wrong. */
	ensure(has_key == (report.facts.count > 0) && has_key == !report.errors.count);
	for (size_t i = 0; i < report.facts.count; i++)
		ensure(strstr(report.facts.items[i], " nfs/"));
	accepted |= has_key;
	refused |= !has_key;
	text_list_clear(&report.facts);
	text_list_clear(&report.warnings);
	text_list_clear(&report.errors);
}

static const char *unreached(void)
{
	return !accepted ? "a key for NFS" : !refused ? "a mistake" : NULL;
}

const struct fuzz_target keytab_target = { "keytab", NULL, run, unreached };
