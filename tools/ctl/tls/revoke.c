/* shardnfsctl tls revoke: puts every certificate of a name on the revocation list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"
#include "tools/ctl/tls/authority.h"
#include "tools/ctl/tls/issued.h"
#include "tools/ctl/tls/names.h"
#include "tools/ctl/tls/reload.h"

static bool revoke_name(struct authority *authority, const struct issued *issued, const char *name)
{
	size_t found = 0;
	size_t revoked = 0;

	for (size_t i = 0; i < issued->count; i++) {
		if (strcmp(issued->items[i].name, name) != 0)
			continue;
		found++;
		if (authority_has_revoked(authority, issued->items[i].certificate))
			continue;
		authority_revoke(authority, issued->items[i].certificate);
		revoked++;
	}
	if (!found) {
		log_error("no certificate was issued to %s: see `shardnfsctl tls list`", name);
		return false;
	}
	if (!revoked) {
		printf("Every certificate of %s was revoked already.\n", name);
		return true;
	}
	if (!authority_write_crl(authority))
		return false;
	printf("Revoked %zu certificate%s of %s.\n", revoked, revoked == 1 ? "" : "s", name);
	return true;
}

int ctl_tls_revoke(const struct invocation *invocation)
{
	char *name = names_of_client(invocation->words[2]);
	struct issued issued = { 0 };
	struct authority authority;
	bool complete = false;
	bool revoked = false;

	if (!name)
		return EXIT_USAGE;
	if (authority_open(&authority, invocation->state_dir, false)) {
		/* One damaged copy must not keep a stolen key in use. */
		complete = issued_read(&authority.directory, &issued);
		revoked = revoke_name(&authority, &issued, name);
	}
	issued_clear(&issued);
	authority_close(&authority);
	free(name);
	return revoked && reload_keys(invocation->state_dir) == EXIT_SUCCESS && complete
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}
