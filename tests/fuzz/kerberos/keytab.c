/* An input is a keytab. */
#include <string.h>

#include "server/rpc/kerberos/kerberos.h"
#include "tests/fuzz/tree.h"

#define FILE_PATH "/keytab"

static bool accepted;
static bool refused;

static void run(struct input input)
{
	struct key_report report = { 0 };

	put_file(FILE_PATH, input);

	bool has_key = kerberos_examine_keytab(FILE_PATH, true, &report);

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
