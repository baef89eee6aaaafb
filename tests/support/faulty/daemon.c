/* Makes shardnfsd-faulty of shardnfsd: the linker sends its call of fsal_posix_new() here. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fsal/posix/posix.h"
#include "tests/support/faulty/backend.h"

/* The linker's --wrap chooses the symbols. */
__typeof__(fsal_posix_new) faulty_new_real __asm__("__real_fsal_posix_new");
__typeof__(fsal_posix_new) faulty_new_wrapped __asm__("__wrap_fsal_posix_new");

/* Tests read the log, whose lines begin with this name. */
static void __attribute__((constructor)) log_as_the_real_daemon(void)
{
	static char name[] = "shardnfsd";

	program_invocation_short_name = name;
}

static struct faulty_rules *map_rules(void)
{
	const char *number = getenv(FAULTY_VARIABLE);
	int fd = number ? (int)strtol(number, NULL, 10) : -1;
	struct faulty_rules *rules =
		mmap(NULL, sizeof(*rules), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (rules == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map the rules from descriptor $" FAULTY_VARIABLE);
	/* The descriptor stays open, for the program that `shardnfsctl restart` runs. */

	/* An earlier daemon may have been killed while calls hung. */
	for (unsigned i = 0; i < rules->count; i++)
		rules->faults[i].hanging = 0;
	return rules;
}

enum fsal_error faulty_new_wrapped(const struct fsal_posix_config *config,
				   struct fsal_backend **made)
{
	enum fsal_error error = faulty_new_real(config, made);

	if (!error)
		*made = faulty_wrap(*made, map_rules());
	return error;
}
