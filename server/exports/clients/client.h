/* The ways in which exports(5) names clients. */
#pragma once

#include "server/exports/clients/network.h"
#include "server/exports/clients/resolver.h"
#include "server/exports/diagnostics.h"

/* In order of precedence, but for the first three, which are equals. */
enum export_client_kind {
	EXPORT_CLIENT_ADDRESS,
	EXPORT_CLIENT_LOOPBACK,
	EXPORT_CLIENT_HOST,
	EXPORT_CLIENT_NETWORK,
	EXPORT_CLIENT_WILDCARD,
	EXPORT_CLIENT_NETGROUP,
	EXPORT_CLIENT_ANYONE,
	EXPORT_CLIENT_KERBEROS, /* gss/krb5 and its kin, which match no one */
};

struct export_client {
	enum export_client_kind kind;
	struct network network; /* of an address or a network */
	char text[EXPORT_NAME_MAX]; /* names as written, numbers in their usual form */
};

/* Looks nothing up. Reports one error if it returns false. */
bool export_client_parse(const char *text, struct export_client *client,
			 const struct export_reporter *reporter);

/* Of two rules that match, that of lower rank decides; of equal rank, the one written first. */
static inline unsigned export_client_rank(const struct export_client *client)
{
	return client->kind < EXPORT_CLIENT_HOST ? EXPORT_CLIENT_HOST : client->kind;
}

bool export_client_same(const struct export_client *a, const struct export_client *b);
