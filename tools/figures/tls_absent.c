/* For a build without TLS. */
#include "tools/bench/common/fail.h"
#include "tools/figures/commands.h"

void tls_measure(const char *seconds)
{
	(void)seconds;
	fail("this build was configured --without-tls");
}
