/* The ways in which exports(5) names clients. */
#pragma once

#include <string.h>

#include "server/exports/clients/network.h"
#include "server/exports/clients/resolver.h"
#include "server/exports/diagnostics.h"
#include "server/exports/options.h"

#define EXPORT_CERTIFICATE_PREFIX "cert/"

/*
 * In order of precedence, except that the first three rank equally, and certificates come before
 * all: first those with an exact name.
 */
enum export_client_kind {
	EXPORT_CLIENT_ADDRESS,
	EXPORT_CLIENT_LOOPBACK,
	EXPORT_CLIENT_HOST,
	EXPORT_CLIENT_NETWORK,
	EXPORT_CLIENT_WILDCARD,
	EXPORT_CLIENT_NETGROUP,
	EXPORT_CLIENT_ANYONE,
	EXPORT_CLIENT_KERBEROS, /* gss/krb5, gss/krb5i or gss/krb5p: anyone who uses that flavor */
	EXPORT_CLIENT_CERTIFICATE, /* cert/NAME, which may have wildcards */
};

struct export_client {
	enum export_client_kind kind;
	struct network network; /* only for an address or a network */
	enum export_flavor flavor; /* only for Kerberos */
	char text[EXPORT_NAME_MAX]; /* a name as written, or an address in canonical form */
};

/* Parses without resolving any name. On failure, reports one error and returns false. */
bool export_client_parse(const char *text, struct export_client *client,
			 const struct export_reporter *reporter);

/* When two rules match, the lower rank wins. Within a rank, the rule written first wins. */
static inline unsigned export_client_rank(const struct export_client *client)
{
	if (client->kind == EXPORT_CLIENT_CERTIFICATE)
		return strpbrk(client->text, "*?") != NULL;
	return client->kind < EXPORT_CLIENT_HOST ? EXPORT_CLIENT_HOST : client->kind;
}

bool export_client_same(const struct export_client *a, const struct export_client *b);
