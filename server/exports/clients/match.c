#include "server/exports/clients/match.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "server/exports/clients/client.h"
#include "server/exports/clients/names.h"

static enum export_match match_if(bool condition)
{
	return condition ? EXPORT_MATCH : EXPORT_NO_MATCH;
}

static enum export_match ask(enum export_question_kind kind, const char *subject, const char *group,
			     bool may_block, struct export_answer *answer)
{
	if (!export_names_ask(&(struct export_question){ kind, subject, group }, may_block, answer))
		return EXPORT_MATCH_WOULD_BLOCK;
	return match_if(answer->found);
}

static enum export_match match_host(const char *name, const struct address *peer, bool may_block)
{
	struct export_answer answer;
	enum export_match found = ask(EXPORT_ASK_ADDRESSES, name, "", may_block, &answer);

	if (found != EXPORT_MATCH)
		return found;
	for (size_t i = 0; i < answer.host.count; i++)
		if (IN6_ARE_ADDR_EQUAL(&answer.host.addresses[i], &peer->ip))
			return EXPORT_MATCH;
	return EXPORT_NO_MATCH;
}

/* The owner of an address can give it any name, so the name must resolve back to the address. */
static enum export_match confirmed_name(const struct address *peer, bool may_block,
					struct export_answer *answer)
{
	enum export_match found =
		ask(EXPORT_ASK_NAME, address_show(peer).text, "", may_block, answer);

	return found == EXPORT_MATCH ? match_host(answer->name, peer, may_block) : found;
}

static enum export_match match_wildcard(const char *pattern, const struct address *peer,
					bool may_block)
{
	struct export_answer answer;
	enum export_match named = confirmed_name(peer, may_block, &answer);

	if (named != EXPORT_MATCH)
		return named;
	return match_if(fnmatch(pattern, answer.name, FNM_CASEFOLD) == 0);
}

static enum export_match is_member(const char *group, const char *host, bool may_block)
{
	struct export_answer answer;

	return ask(EXPORT_ASK_MEMBERSHIP, host, group, may_block, &answer);
}

/* A netgroup may list a host by address, by full name, or by its name without the domain. */
static enum export_match match_netgroup(const char *group, const struct address *peer,
					bool may_block)
{
	struct export_answer answer;
	enum export_match result = is_member(group, address_show(peer).text, may_block);

	if (result != EXPORT_NO_MATCH)
		return result;
	result = confirmed_name(peer, may_block, &answer);
	if (result != EXPORT_MATCH)
		return result;
	result = is_member(group, answer.name, may_block);

	char *domain = strchr(answer.name, '.');

	if (result != EXPORT_NO_MATCH || !domain)
		return result;
	*domain = '\0';
	result = is_member(group, answer.name, may_block);
	/* Anyone can use that short name in their own domain, so it must resolve to the peer. */
	return result == EXPORT_MATCH ? match_host(answer.name, peer, may_block) : result;
}

enum export_match export_client_match(const struct export_client *client,
				      const struct address *peer, bool may_block)
{
	switch (client->kind) {
	case EXPORT_CLIENT_ADDRESS:
	case EXPORT_CLIENT_NETWORK:
		return match_if(network_contains(&client->network, peer));
	case EXPORT_CLIENT_LOOPBACK:
		return match_if(address_is_loopback(peer));
	case EXPORT_CLIENT_HOST:
		return match_host(client->text, peer, may_block);
	case EXPORT_CLIENT_WILDCARD:
		return match_wildcard(client->text, peer, may_block);
	case EXPORT_CLIENT_NETGROUP:
		return match_netgroup(client->text + strlen("@"), peer, may_block);
	case EXPORT_CLIENT_ANYONE:
		return EXPORT_MATCH;
	case EXPORT_CLIENT_KERBEROS:
	case EXPORT_CLIENT_CERTIFICATE:
		break;
	}
	return EXPORT_NO_MATCH;
}

bool export_client_has_certificate(const struct export_client *client, const char *names)
{
	const char *pattern = client->text + strlen(EXPORT_CERTIFICATE_PREFIX);
	char name[EXPORT_NAME_MAX];

	for (const char *end; (end = strchr(names, '\n')); names = end + 1)
		if (snprintf(name, sizeof(name), "%.*s", (int)(end - names), names) <
			    (int)sizeof(name) &&
		    fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}
