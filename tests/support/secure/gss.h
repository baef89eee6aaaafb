/*
 * RPCSEC_GSS version 1 (RFC 2203) with Kerberos, for the raw client. A client whose identity has a
 * context signs or wraps each call, under a new sequence number, and checks each reply:
 *
 *	client.identity = gss_identity(gss_establish(&client, ticket, KRB5P));
 */
#pragma once

#include <gssapi/gssapi.h>

#include "tests/support/wire/rpc.h"

/* auth_stat */
enum {
	GSS_CREDENTIAL_PROBLEM = 13,
	GSS_CONTEXT_PROBLEM = 14,
};

#define GSS_SEQUENCE_MAX 0x80000000U

enum gss_procedure {
	GSS_DATA,
	GSS_INIT,
	GSS_CONTINUE_INIT,
	GSS_DESTROY,
};

/* rpc_gss_service_t */
enum gss_service {
	KRB5 = 1,
	KRB5I,
	KRB5P,
};

struct ticket {
	gss_cred_id_t credential;
	const char *service; /* the server's principal */
};

enum gss_damage {
	GSS_UNDAMAGED,
	GSS_BAD_HEADER_CHECKSUM,
	GSS_BAD_ARGUMENTS, /* these two need krb5i or krb5p */
	GSS_OTHER_INNER_SEQUENCE,
	GSS_NOT_ENCRYPTED, /* needs krb5p */
};

struct gss_context {
	struct flavor flavor;
	struct ticket ticket;
	gss_name_t target;
	gss_ctx_id_t id;
	uint32_t major; /* these two are from the server's answer to INIT */
	uint32_t window;

	/* These make the next call, and may be changed. */
	uint32_t version;
	uint32_t procedure;
	uint32_t sequence;
	uint32_t service;
	struct xdr handle;
	enum gss_damage damage; /* lasts for one call */

	uint32_t answered; /* the sequence number in the latest reply */
	struct gss_sent *sent;
};

/* The steps of gss_try_establish(). The first returns the whole call of INIT. */
struct xdr gss_begin(struct gss_context **context, struct ticket ticket, enum gss_service service);
void gss_finish(struct gss_context *context, struct reply reply);

/* INIT, by NULL of NFSv3. The context can be used if its `major` is GSS_S_COMPLETE. */
struct gss_context *gss_try_establish(const struct client *client, struct ticket ticket,
				      enum gss_service service);
struct gss_context *gss_establish(const struct client *client, struct ticket ticket,
				  enum gss_service service);

struct identity gss_identity(struct gss_context *context);

/* NULL of NFSv3 with this credential, no verifier, and a token as its argument. */
struct xdr gss_encode_control(const struct gss_context *context, struct xdr token);
