#include "server/exports/clients/client.h"

#include <stdio.h>
#include <string.h>

#include "server/base/text.h"

#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._"

static bool consists_of(const char *text, const char *bytes)
{
	return !text[strspn(text, bytes)];
}

static bool parse_leading_address(const char *text, size_t length, struct address *address)
{
	char part[EXPORT_NAME_MAX];

	snprintf(part, sizeof(part), "%.*s", (int)length, text);
	return address_parse(part, address);
}

static void set_network(struct export_client *client, const struct address *address, unsigned bits)
{
	client->kind = EXPORT_CLIENT_NETWORK;
	client->network = network_from_prefix(address, bits);
	snprintf(client->text, sizeof(client->text), "%s", network_show(&client->network).text);
}

static bool refuse_address(const char *text, const struct export_reporter *reporter)
{
	if (strchr(text, '%'))
		return export_parse_error(
			reporter,
			"`%s` is not an IPv6 address on an interface of this machine: "
			"correct it, or leave out the %% and the interface",
			text);
	if (strchr(text, ':'))
		return export_parse_error(
			reporter,
			"`%s` is not an IPv6 address: write one like 2001:db8::7, or a "
			"network like 2001:db8::/64, with no port or wildcard",
			text);
	return export_parse_error(reporter,
				  "`%s` is not an IPv4 address: write four numbers from 0 to 255, "
				  "without leading zeros",
				  text);
}

/* `v4` tells how the address was written, because ::ffff:192.0.2.0 takes an IPv6 prefix length. */
static bool read_prefix(const char *prefix, bool v4, unsigned *bits,
			const struct export_reporter *reporter)
{
	unsigned offset = v4 ? NETWORK_V4_OFFSET : 0;
	unsigned usual = v4 ? 24 : 64;
	struct address mask;
	uint64_t number;

	if (!prefix[0])
		return export_parse_error(
			reporter, "the prefix after `/` is empty: add its length, such as /%u",
			usual);
	if (text_to_number(prefix, &number)) {
		*bits = (unsigned)number + offset;
		return number <= NETWORK_BITS - offset ||
		       export_parse_error(
			       reporter,
			       "the prefix /%s is too long: write at most /%u, such as /%u", prefix,
			       NETWORK_BITS - offset, usual);
	}
	if (!address_parse(prefix, &mask) || address_is_v4(&mask) != v4 ||
	    !network_mask_bits(&mask, bits))
		return export_parse_error(
			reporter,
			"`%s` is neither a prefix length nor a netmask: write a length, "
			"such as /%u",
			prefix, usual);
	return true;
}

static bool looks_numeric(const char *text, size_t length)
{
	return memchr(text, ':', length) || strspn(text, DIGITS ".") >= length;
}

static bool parse_network(const char *text, struct export_client *client,
			  const struct export_reporter *reporter)
{
	size_t length = strcspn(text, "/");
	struct address address;
	unsigned bits;

	if (!length || !looks_numeric(text, length))
		return export_parse_error(
			reporter,
			"`%s` is not a network: write ADDRESS/BITS, or if it is part "
			"of a path with spaces, put the path in quotes",
			text);
	if (!parse_leading_address(text, length, &address))
		return refuse_address(text, reporter);
	if (!read_prefix(text + length + 1, !memchr(text, ':', length), &bits, reporter))
		return false;
	set_network(client, &address, bits);
	if (!address_same_host(&address, &client->network.base))
		export_report(
			reporter, EXPORT_NOTE,
			"`%s` has host bits set, and means all of %s: for one host, leave out "
			"the prefix",
			text, client->text);
	return true;
}

static void set_address(struct export_client *client, const struct address *address,
			const struct export_reporter *reporter)
{
	unsigned usual_bits = address_is_v4(address) ? NETWORK_V4_OFFSET + 24 : 64;
	struct network usual = network_from_prefix(address, usual_bits);

	set_network(client, address, NETWORK_BITS);
	client->kind = EXPORT_CLIENT_ADDRESS;
	client->text[strcspn(client->text, "/")] = '\0';
	if (address_same_host(address, &usual.base))
		export_report(reporter, EXPORT_WARNING,
			      "`%s` is only that one address: did you mean `%s`?", client->text,
			      address_is_any(address) ? "*" : network_show(&usual).text);
}

/* People write 192.0.2.* or 10.*.*.* when they mean a network, so read it as one. */
static bool parse_numeric_wildcard(const char *text, struct export_client *client,
				   const struct export_reporter *reporter)
{
	static const char zeros[] = "0.0.0";
	size_t length = strspn(text, DIGITS ".");
	char filled[EXPORT_NAME_MAX + sizeof(zeros)] = "";
	struct address address;
	size_t octets = 0;

	for (size_t i = 0; i < length; i++)
		octets += text[i] == '.';
	if (octets >= 1 && octets <= 3 && text[length - 1] == '.' &&
	    text_is_one_of(text + length, "* *.* *.*.*"))
		snprintf(filled, sizeof(filled), "%.*s%s", (int)length, text,
			 zeros + 2 * (octets - 1));
	if (!address_parse(filled, &address))
		return export_parse_error(
			reporter,
			"wildcards are for names, and `%s` is an address: write a "
			"network as ADDRESS/BITS, or each address by itself",
			text);
	set_network(client, &address, NETWORK_V4_OFFSET + 8 * (unsigned)octets);
	export_report(reporter, EXPORT_WARNING,
		      "wildcards are for names, so `%s` is taken as a network: write `%s`", text,
		      client->text);
	return true;
}

static bool check_bytes(const char *text, const char *allowed, const char *what,
			const struct export_reporter *reporter)
{
	return consists_of(text, allowed) ||
	       export_parse_error(reporter, "`%s` is not a %s: remove or retype the start of `%s`",
				  text, what, text + strspn(text, allowed));
}

static bool parse_wildcard(const char *text, struct export_client *client,
			   const struct export_reporter *reporter)
{
	const char *bracket = strrchr(text, '[');

	if (strpbrk(text, DIGITS) && strchr(text, '.') && consists_of(text, DIGITS ".*?[]-"))
		return parse_numeric_wildcard(text, client, reporter);
	if (bracket && !strchr(bracket, ']'))
		return export_parse_error(reporter, "the `[` in `%s` is never closed: add a `]`",
					  text);
	if (strcmp(text, "*.*.*.*") == 0)
		export_report(reporter, EXPORT_WARNING,
			      "`%s` matches host names, not addresses: for everyone, write `*`",
			      text);
	client->kind = EXPORT_CLIENT_WILDCARD;
	return check_bytes(text, NAME_BYTES "*?[]!^", "pattern of host names", reporter);
}

static bool parse_netgroup(const char *text, struct export_client *client,
			   const struct export_reporter *reporter)
{
	const char *name = text + 1;
	struct address address;

	if (!name[0])
		return export_parse_error(reporter,
					  "`@` names no netgroup: write @NAME, with no space");
	if (parse_leading_address(name, strcspn(name, "/"), &address))
		return export_parse_error(reporter,
					  "`@` before an address is the syntax of ZFS's sharenfs "
					  "property: write `%s`",
					  name);
	client->kind = EXPORT_CLIENT_NETGROUP;
	return check_bytes(name, NAME_BYTES "+", "netgroup's name", reporter);
}

static bool parse_host(const char *text, struct export_client *client,
		       const struct export_reporter *reporter)
{
	const char *last_dot = strrchr(text, '.');

	/* No top-level domain is a number, so this is a mistyped address. */
	if (consists_of(text, DIGITS ".") ||
	    (last_dot && last_dot[1] && consists_of(last_dot + 1, DIGITS)))
		return refuse_address(text, reporter);
	if (text[0] == '.')
		return export_parse_error(
			reporter, "`%s` is not a host name: for a domain, write `*%s`", text, text);
	client->kind =
		strcasecmp(text, "localhost") == 0 ? EXPORT_CLIENT_LOOPBACK : EXPORT_CLIENT_HOST;
	return check_bytes(text, NAME_BYTES, "host name", reporter);
}

static bool parse_certificate(const char *name, struct export_client *client,
			      const struct export_reporter *reporter)
{
	if (!name[0])
		return export_parse_error(
			reporter,
			"`cert/` names no certificate: write cert/NAME, or cert/* for any");
	client->kind = EXPORT_CLIENT_CERTIFICATE;
	return check_bytes(name, NAME_BYTES "*?@", "certificate's name", reporter);
}

/* Refuses ways of naming clients that other programs accept but exports(5) does not. */
static bool check_unsupported_forms(const char *text, const struct export_reporter *reporter)
{
	size_t before_dash = strcspn(text, "-");
	struct address address;

	if (text[0] == '-')
		return export_parse_error(reporter, "`%s` is not a client: remove the `-`", text);
	if (strpbrk(text, ",;"))
		return export_parse_error(
			reporter,
			"`%s` is a list, and clients cannot be listed so: name each by "
			"itself, with no comma or semicolon",
			text);
	if (text[0] == '[' && strchr(text, ':')) {
		int inside = (int)strcspn(text + 1, "]");

		return export_parse_error(
			reporter, "an IPv6 address takes no brackets here: write `%.*s%s`", inside,
			text + 1, text + 1 + inside + (text[1 + inside] == ']'));
	}
	if (text[before_dash] && parse_leading_address(text, before_dash, &address) &&
	    looks_numeric(text + before_dash + 1, strlen(text + before_dash + 1)))
		return export_parse_error(
			reporter,
			"`%s` is a range, and there are no ranges: write a network as "
			"ADDRESS/BITS, or each address by itself",
			text);
	return true;
}

bool export_client_parse(const char *text, struct export_client *client,
			 const struct export_reporter *reporter)
{
	struct address address;

	if (!text[0])
		return export_parse_error(reporter,
					  "the client is empty: name one, or `*` for everyone");
	if (strlen(text) >= sizeof(client->text))
		return export_parse_error(
			reporter, "`%.40s...` is too long for a client: the limit is %zu bytes",
			text, sizeof(client->text) - 1);
	*client = (struct export_client){ .kind = EXPORT_CLIENT_ANYONE };
	memcpy(client->text, text, strlen(text) + 1);

	if (strcmp(text, "*") == 0)
		return true;
	if (text_is_one_of(text, "gss/krb5 gss/krb5i gss/krb5p")) {
		char service = text[strlen("gss/krb5")];

		client->kind = EXPORT_CLIENT_KERBEROS;
		client->flavor = service == 'p'   ? EXPORT_KRB5P
				 : service == 'i' ? EXPORT_KRB5I
						  : EXPORT_KRB5;
		return true;
	}
	if (strncmp(text, EXPORT_CERTIFICATE_PREFIX, strlen(EXPORT_CERTIFICATE_PREFIX)) == 0)
		return parse_certificate(text + strlen(EXPORT_CERTIFICATE_PREFIX), client,
					 reporter);
	if (address_parse(text, &address)) {
		set_address(client, &address, reporter);
		return true;
	}
	if (!check_unsupported_forms(text, reporter))
		return false;
	if (text[0] == '@')
		return parse_netgroup(text, client, reporter);
	if (strchr(text, '/'))
		return parse_network(text, client, reporter);
	if (strchr(text, ':'))
		return refuse_address(text, reporter);
	if (strpbrk(text, "*?["))
		return parse_wildcard(text, client, reporter);
	return parse_host(text, client, reporter);
}

bool export_client_same(const struct export_client *a, const struct export_client *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->kind == EXPORT_CLIENT_NETGROUP)
		return strcmp(a->text, b->text) == 0;
	return strcasecmp(a->text, b->text) == 0;
}
