#include "tools/ctl/tls/certificate.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "tools/ctl/tls/pem.h"

/* RFC 9289, section 7.3 */
#define PURPOSE_RPC_CLIENT "1.3.6.1.5.5.7.3.33"
#define PURPOSE_RPC_SERVER "1.3.6.1.5.5.7.3.34"

enum {
	AUTHORITY_DAYS = 30 * 365,
	MACHINE_DAYS = 10 * 365,
	SERIAL_BYTES = 16,
	NAME_ROOM = 256,
};

gnutls_x509_privkey_t certificate_new_key(void)
{
	gnutls_x509_privkey_t key;

	MUST_SUCCEED(gnutls_x509_privkey_init(&key));
	MUST_SUCCEED(gnutls_x509_privkey_generate(
		key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
	return key;
}

static struct identifier id_of_key(gnutls_x509_privkey_t key)
{
	struct identifier id = { .size = sizeof(id.bytes) };

	MUST_SUCCEED(gnutls_x509_privkey_get_key_id(key, 0, id.bytes, &id.size));
	return id;
}

static void set_random_serial(gnutls_x509_crt_t certificate)
{
	unsigned char serial[SERIAL_BYTES];

	MUST_SUCCEED(gnutls_rnd(GNUTLS_RND_NONCE, serial, sizeof(serial)));
	/* DER wants a positive number with no leading zero. */
	serial[0] = (serial[0] & 0x3f) | 0x40;
	MUST_SUCCEED(gnutls_x509_crt_set_serial(certificate, serial, sizeof(serial)));
}

static gnutls_x509_crt_t begin(gnutls_x509_privkey_t key, const char *common_name, time_t expiry)
{
	struct identifier id = id_of_key(key);
	gnutls_x509_crt_t certificate;

	MUST_SUCCEED(gnutls_x509_crt_init(&certificate));
	MUST_SUCCEED(gnutls_x509_crt_set_version(certificate, 3));
	set_random_serial(certificate);
	MUST_SUCCEED(gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0,
						   common_name, strlen(common_name)));
	MUST_SUCCEED(gnutls_x509_crt_set_key(certificate, key));
	MUST_SUCCEED(gnutls_x509_crt_set_subject_key_id(certificate, id.bytes, id.size));
	MUST_SUCCEED(
		gnutls_x509_crt_set_activation_time(certificate, time(NULL) - BACKDATING_SECONDS));
	MUST_SUCCEED(gnutls_x509_crt_set_expiration_time(certificate, expiry));
	return certificate;
}

static time_t after_days(int days, time_t latest)
{
	time_t then = time(NULL) + (time_t)days * DAY_SECONDS;

	return MIN(then, latest);
}

gnutls_x509_crt_t certificate_for_authority(gnutls_x509_privkey_t key)
{
	struct identifier id = id_of_key(key);
	char *name = must_format("shardnfs authority %.16s", certificate_hex(&id).text);
	gnutls_x509_crt_t certificate =
		begin(key, name, after_days(AUTHORITY_DAYS, LIBRARY_TIME_MAX));

	MUST_SUCCEED(gnutls_x509_crt_set_basic_constraints(certificate, true, 0));
	MUST_SUCCEED(gnutls_x509_crt_set_key_usage(certificate,
						   GNUTLS_KEY_KEY_CERT_SIGN | GNUTLS_KEY_CRL_SIGN));
	MUST_SUCCEED(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0));
	free(name);
	return certificate;
}

/* GnuTLS, and so tlshd, matches a host that is mounted by address only against an iPAddress. */
static void add_name(gnutls_x509_crt_t certificate, const char *name)
{
	gnutls_x509_subject_alt_name_t type = GNUTLS_SAN_DNSNAME;
	const void *value = name;
	size_t size = strlen(name);
	struct address address;

	if (address_parse(name, &address)) {
		type = GNUTLS_SAN_IPADDRESS;
		size = address_is_v4(&address) ? sizeof(struct in_addr) : sizeof(address.ip);
		value = address.ip.s6_addr + sizeof(address.ip) - size;
	}
	MUST_SUCCEED(gnutls_x509_crt_set_subject_alt_name(certificate, type, value, size,
							  GNUTLS_FSAN_APPEND));
}

static gnutls_x509_crt_t begin_for_machine(const struct signer *signer, gnutls_x509_privkey_t key,
					   const char *common_name)
{
	time_t latest = gnutls_x509_crt_get_expiration_time(signer->certificate);
	gnutls_x509_crt_t certificate = begin(key, common_name, after_days(MACHINE_DAYS, latest));
	struct identifier id = certificate_key_id(signer->certificate);

	MUST_SUCCEED(gnutls_x509_crt_set_basic_constraints(certificate, false, -1));
	MUST_SUCCEED(gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE));
	if (id.size)
		MUST_SUCCEED(gnutls_x509_crt_set_authority_key_id(certificate, id.bytes, id.size));
	return certificate;
}

static void sign_for(gnutls_x509_crt_t certificate, const struct signer *signer,
		     const char *tls_purpose, const char *rpc_purpose)
{
	MUST_SUCCEED(gnutls_x509_crt_set_key_purpose_oid(certificate, tls_purpose, false));
	MUST_SUCCEED(gnutls_x509_crt_set_key_purpose_oid(certificate, rpc_purpose, false));
	MUST_SUCCEED(gnutls_x509_crt_sign2(certificate, signer->certificate, signer->key,
					   GNUTLS_DIG_SHA256, 0));
}

gnutls_x509_crt_t certificate_for_server(const struct signer *signer, gnutls_x509_privkey_t key,
					 const struct text_list *names)
{
	gnutls_x509_crt_t certificate = begin_for_machine(signer, key, "shardnfs server");

	for (size_t i = 0; i < names->count; i++)
		add_name(certificate, names->items[i]);
	sign_for(certificate, signer, GNUTLS_KP_TLS_WWW_SERVER, PURPOSE_RPC_SERVER);
	return certificate;
}

gnutls_x509_crt_t certificate_for_client(const struct signer *signer, gnutls_x509_privkey_t key,
					 const char *name)
{
	gnutls_x509_crt_t certificate = begin_for_machine(signer, key, name);

	MUST_SUCCEED(gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, name,
							  strlen(name), GNUTLS_FSAN_SET));
	sign_for(certificate, signer, GNUTLS_KP_TLS_WWW_CLIENT, PURPOSE_RPC_CLIENT);
	return certificate;
}

bool certificate_has_key(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key)
{
	struct identifier wanted = id_of_key(key);
	struct identifier found = { .size = sizeof(found.bytes) };

	return gnutls_x509_crt_get_key_id(certificate, 0, found.bytes, &found.size) >= 0 &&
	       found.size == wanted.size && memcmp(found.bytes, wanted.bytes, found.size) == 0;
}

bool certificate_same_subject(gnutls_x509_crt_t a, gnutls_x509_crt_t b)
{
	char subjects[2][NAME_ROOM];

	return gnutls_x509_crt_get_dn(a, subjects[0], &(size_t){ NAME_ROOM }) >= 0 &&
	       gnutls_x509_crt_get_dn(b, subjects[1], &(size_t){ NAME_ROOM }) >= 0 &&
	       strcmp(subjects[0], subjects[1]) == 0;
}

struct identifier certificate_serial(gnutls_x509_crt_t certificate)
{
	struct identifier serial = { .size = sizeof(serial.bytes) };

	MUST_SUCCEED(gnutls_x509_crt_get_serial(certificate, serial.bytes, &serial.size));
	return serial;
}

struct identifier certificate_key_id(gnutls_x509_crt_t certificate)
{
	struct identifier id = { .size = sizeof(id.bytes) };

	if (gnutls_x509_crt_get_subject_key_id(certificate, id.bytes, &id.size, NULL) < 0)
		id.size = 0;
	return id;
}

struct text_list certificate_names(gnutls_x509_crt_t certificate)
{
	struct text_list names = { 0 };

	for (unsigned i = 0;; i++) {
		char value[NAME_ROOM + 1] = "";
		char text[4 * NAME_ROOM];
		size_t size = NAME_ROOM;
		int type = gnutls_x509_crt_get_subject_alt_name(certificate, i, value, &size, NULL);

		if (type < 0)
			return names;
		if (type == GNUTLS_SAN_IPADDRESS)
			inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, value, text,
				  sizeof(text));
		else if (type == GNUTLS_SAN_DNSNAME)
			text_escape(text, sizeof(text), value);
		else
			continue;
		text_list_add(&names, text);
	}
}

struct certificate_text certificate_hex(const struct identifier *identifier)
{
	struct certificate_text hex = { "" };

	for (size_t i = 0; i < identifier->size; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", identifier->bytes[i]);
	return hex;
}

struct certificate_text certificate_last_day(gnutls_x509_crt_t certificate)
{
	time_t expiry = gnutls_x509_crt_get_expiration_time(certificate);
	struct certificate_text day = { "" };
	struct tm parts;

	if (gmtime_r(&expiry, &parts))
		strftime(day.text, sizeof(day.text), "%F", &parts);
	return day;
}
