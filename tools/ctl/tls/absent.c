/* shardnfsctl tls, in a build without GnuTLS. */
#include <stdlib.h>

#include "server/base/log.h"
#include "tools/ctl/commands.h"

int ctl_tls_init(const struct invocation *invocation)
{
	log_error("`tls %s` needs TLS, and this program was configured with --without-tls: install "
		  "GnuTLS's headers, and build it again without that flag",
		  invocation->words[1]);
	return EXIT_FAILURE;
}

int ctl_tls_issue(const struct invocation *invocation)
{
	return ctl_tls_init(invocation);
}

int ctl_tls_revoke(const struct invocation *invocation)
{
	return ctl_tls_init(invocation);
}

int ctl_tls_list(const struct invocation *invocation)
{
	return ctl_tls_init(invocation);
}
