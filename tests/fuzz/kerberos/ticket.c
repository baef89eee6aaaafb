#include "tests/fuzz/kerberos/ticket.h"

#include <gssapi/gssapi_krb5.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "server/base/settings.h"
#include "tests/fuzz/tree.h"

#define SERVICE "nfs/server.test@HOME.TEST"

enum {
	LIFETIME = 30 * 24 * 60 * 60,
	CIPHER = ENCTYPE_AES256_CTS_HMAC_SHA1_96,
};

/* The library exports these two for its KDC, but installs no header for them. */
krb5_error_code krb5_encrypt_tkt_part(krb5_context, const krb5_keyblock *, krb5_ticket *);
krb5_error_code encode_krb5_ticket(const krb5_ticket *, krb5_data **);

static krb5_context library;
static krb5_keytab_entry service = { .vno = 2 };
static gss_name_t service_name;
static gss_cred_id_t credentials[2];

static krb5_data *encode_ticket(krb5_creds *held)
{
	krb5_enc_tkt_part secret = { .session = &held->keyblock,
				     .client = held->client,
				     .transited.tr_type = KRB5_DOMAIN_X500_COMPRESS,
				     .times = held->times };
	krb5_ticket ticket = { .server = held->server, .enc_part2 = &secret };
	krb5_data *encoded;

	ensure(!krb5_encrypt_tkt_part(library, &service.key, &ticket));
	ticket.enc_part.kvno = service.vno;
	ensure(!encode_krb5_ticket(&ticket, &encoded));
	krb5_free_data_contents(library, &ticket.enc_part.ciphertext);
	return encoded;
}

static gss_cred_id_t credential_for(const char *principal)
{
	krb5_timestamp now = (krb5_timestamp)time(NULL);
	krb5_creds held = { .server = service.principal, .times = { now, now, now + LIFETIME } };
	gss_cred_id_t credential;
	krb5_ccache cache;

	ensure(!krb5_parse_name(library, principal, &held.client) &&
	       !krb5_c_make_random_key(library, CIPHER, &held.keyblock));

	krb5_data *ticket = encode_ticket(&held);

	held.ticket = *ticket;
	ensure(!krb5_cc_new_unique(library, "MEMORY", NULL, &cache) &&
	       !krb5_cc_initialize(library, cache, held.client) &&
	       !krb5_cc_store_cred(library, cache, &held) &&
	       !gss_krb5_import_cred(&(OM_uint32){ 0 }, cache, NULL, NULL, &credential));
	krb5_cc_close(library, cache);
	krb5_free_data(library, ticket);
	krb5_free_keyblock_contents(library, &held.keyblock);
	krb5_free_principal(library, held.client);
	return credential;
}

void ticket_prepare(void)
{
	gss_buffer_desc name = { strlen(SERVICE), SERVICE };
	krb5_keytab keytab;

	ensure(mkdir("/etc", 0755) == 0);
	put_file("/etc/passwd", TEXT("root:x:0:0::/:/bin/sh\n"));
	put_file("/etc/group", TEXT("root:x:0:\n"));
	put_file("/etc/idmapd.conf", TEXT("[General]\nDomain = home.test\n"));
	ensure(!krb5_init_context(&library) &&
	       !krb5_parse_name(library, SERVICE, &service.principal) &&
	       !krb5_c_make_random_key(library, CIPHER, &service.key) &&
	       !krb5_kt_resolve(library, DEFAULT_KEYTAB, &keytab) &&
	       !krb5_kt_add_entry(library, keytab, &service) && !krb5_kt_close(library, keytab));
	ensure(!gss_import_name(&(OM_uint32){ 0 }, &name, GSS_KRB5_NT_PRINCIPAL_NAME,
				&service_name));
	credentials[false] = credential_for("stranger@HOME.TEST");
	credentials[true] = credential_for("root@HOME.TEST");
}

/* Without mutual authentication, the context is complete before the server answers. */
gss_buffer_desc ticket_begin_context(bool as_root, gss_ctx_id_t *context)
{
	gss_buffer_desc token;

	*context = GSS_C_NO_CONTEXT;
	ensure(!gss_init_sec_context(&(OM_uint32){ 0 }, credentials[as_root], context, service_name,
				     gss_mech_krb5, GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG, 0,
				     GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, NULL, &token, NULL,
				     NULL));
	return token;
}
