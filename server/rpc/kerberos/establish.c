/*
 * Accepting a client's ticket, or saying why not. It waits for the keytab and for the name service.
 */
#include <gssapi/gssapi_krb5.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/base/failures.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/rpc/kerberos/internal.h"

enum {
	TICKET_MAX = 64 * 1024, /* Active Directory's may take 48,000 bytes */
	ANSWER_MAX = 1024,
	INIT_RESULT_SIZE = 9 * XDR_UNIT,

	/* After so long, a principal that was no local user is looked up again. */
	UNMAPPED_SECONDS = 300,
};

struct init_args {
	struct span token;
};

struct init_result {
	struct span handle;
	uint32_t major;
	uint32_t minor;
	uint32_t window;
	struct span token;
};

static bool xdr_init_args(XDR *xdr, struct init_args *args)
{
	return xdr_span(xdr, &args->token, TICKET_MAX);
}

static bool xdr_init_result(XDR *xdr, struct init_result *result)
{
	return xdr_put_span(xdr, result->handle) && xdr_put32(xdr, result->major) &&
	       xdr_put32(xdr, result->minor) && xdr_put32(xdr, result->window) &&
	       xdr_put_span(xdr, result->token);
}

static const char *cause_of(OM_uint32 minor)
{
	switch ((krb5_error_code)minor) {
	case KRB5KRB_AP_ERR_SKEW:
	case KRB5KRB_AP_ERR_TKT_NYV:
		return "clock skew: set the clocks of the client, the KDC and this machine alike";
	case KRB5KRB_AP_ERR_TKT_EXPIRED:
		return "it has expired, or there is clock skew: run kinit on the client, and check "
		       "the clocks";
	case KRB5KRB_AP_ERR_BADKEYVER:
	case KRB5_KT_KVNONOTFOUND:
		return "the keytab lacks its key version: copy the current key from the KDC, or "
		       "run kinit on the client";
	case KRB5KRB_AP_ERR_NOT_US:
	case KRB5KRB_AP_ERR_NOKEY:
	case KRB5_KT_NOTFOUND:
		return "the keytab lacks its key: add that, or mount by a name that the keytab has";
	case KRB5KRB_AP_ERR_BAD_INTEGRITY:
	case KRB5KRB_AP_ERR_MODIFIED:
		return "the keytab's key is not the KDC's: copy it again";
	default:
		return "it cannot be used";
	}
}

static void log_refusal(const struct rpc_call *call, const struct init_result *result)
{
	gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
	OM_uint32 minor;

	gss_display_status(&minor, result->minor ? result->minor : result->major,
			   result->minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID,
			   &(OM_uint32){ 0 }, &text);
	failure_log(&call->peer, "its Kerberos ticket is refused: %s (%.*s)",
		    cause_of(result->minor), (int)text.length,
		    text.value ? (const char *)text.value : "");
	gss_release_buffer(&minor, &text);
}

/*
 * A ticket that is replayed gives a context whose key its sender lacks, so no replay cache is kept.
 */
static OM_uint32 accept_ticket(const char *keytab, struct span ticket, OM_uint32 *minor,
			       gss_ctx_id_t *established, gss_buffer_t answer)
{
	char *name = must_format("FILE:%s", keytab);
	gss_key_value_element_desc sources[] = { { "keytab", name }, { "rcache", "none:" } };
	gss_buffer_desc token = buffer_of(ticket);
	gss_cred_id_t keys = GSS_C_NO_CREDENTIAL;
	OM_uint32 major = gss_acquire_cred_from(
		minor, GSS_C_NO_NAME, GSS_C_INDEFINITE, &(gss_OID_set_desc){ 1, gss_mech_krb5 },
		GSS_C_ACCEPT, &(gss_key_value_set_desc){ COUNT_OF(sources), sources }, &keys, NULL,
		NULL);

	if (!major)
		major = gss_accept_sec_context(minor, established, keys, &token,
					       GSS_C_NO_CHANNEL_BINDINGS, NULL, NULL, answer, NULL,
					       NULL, NULL);
	gss_release_cred(&(OM_uint32){ 0 }, &keys);
	free(name);

	/* For some faults GSS-API asks for another round, in order to tell the client of them. */
	return major && !GSS_ERROR(major) ? GSS_S_FAILURE : major;
}

/* Releases the name. The caller frees the text, which is empty if the name has a NUL. */
static char *text_of(gss_name_t name)
{
	gss_buffer_desc buffer = GSS_C_EMPTY_BUFFER;
	OM_uint32 minor;

	gss_display_name(&minor, name, &buffer, NULL);

	char *text = must(buffer.value && !memchr(buffer.value, '\0', buffer.length)
				  ? strndup(buffer.value, buffer.length)
				  : strdup(""));

	gss_release_buffer(&minor, &buffer);
	gss_release_name(&minor, &name);
	return text;
}

/* A machine's own principal, which root uses, is usually no user, and that needs no warning. */
static void note_unmapped(const struct rpc_call *call, const char *principal, OM_uint32 *seconds)
{
	bool is_machine = strchr(principal, '/') || strstr(principal, "$@");
	char *cause = must_format(
		"the principal %s is unmapped, and acts as the anonymous user: add a local "
		"user of that name, or map it in idmapd.conf",
		principal);

	counter_add(COUNT_GSS_UNMAPPED);
	failure_note(&call->peer, call->transport->certificate, cause);
	log_limited_at(is_machine ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, NULL, "%s: %s",
		       address_show(&call->peer).text, cause);
	free(cause);
	if (!is_machine && *seconds > UNMAPPED_SECONDS)
		*seconds = UNMAPPED_SECONDS;
}

/* False if the ticket is for another of this machine's services, or has expired. */
static bool learn_facts(const struct rpc_call *call, gss_ctx_id_t established,
			struct context_facts *facts)
{
	gss_name_t names[2] = { GSS_C_NO_NAME, GSS_C_NO_NAME };
	OM_uint32 seconds = 0;

	gss_inquire_context(&(OM_uint32){ 0 }, established, &names[0], &names[1], &seconds, NULL,
			    NULL, NULL, NULL);

	char *client = text_of(names[0]);
	char *service = text_of(names[1]);
	const char *at = strrchr(service, '@');
	bool is_for_nfs = client[0] && at && strncmp(service, "nfs/", strlen("nfs/")) == 0;

	if (!is_for_nfs)
		failure_log(&call->peer,
			    "its Kerberos ticket is refused: it is for %s, and not for nfs/",
			    service);
	else if (!user_of_principal(client, at + 1, facts))
		note_unmapped(call, client, &seconds);
	facts->principal = rpc_digest_of_name(client);
	facts->expiry = clock_now() + seconds * NS_PER_SECOND;
	free(client);
	free(service);
	return is_for_nfs;
}

static enum rpc_outcome establish(struct rpc_call *call, const struct init_args *args,
				  struct init_result *result)
{
	struct kerberos *kerberos = CONTAINER_OF(call->flavor, struct kerberos, flavor);
	gss_buffer_desc answer = GSS_C_EMPTY_BUFFER;
	gss_ctx_id_t established = GSS_C_NO_CONTEXT;
	struct context *context = NULL;
	struct context_facts facts = { 0 };

	kerberos->config.act_as_self(kerberos->config.context);
	result->major = accept_ticket(kerberos->config.keytab, args->token, &result->minor,
				      &established, &answer);
	if (result->major)
		log_refusal(call, result);
	if (!result->major && answer.length <= ANSWER_MAX && learn_facts(call, established, &facts))
		context = context_add(kerberos, facts, established);
	else
		gss_delete_sec_context(&(OM_uint32){ 0 }, &established, GSS_C_NO_BUFFER);
	if (context) {
		*result = (struct init_result){ { context->facts.handle, sizeof(facts.handle) },
						.window = WINDOW_SIZE,
						.token = { rpc_payload(call, INIT_RESULT_SIZE),
							   (uint32_t)answer.length } };
		if (answer.length)
			memcpy(rpc_payload(call, INIT_RESULT_SIZE), answer.value, answer.length);
	} else if (!result->major) {
		result->major = GSS_S_FAILURE;
	}
	gss_release_buffer(&(OM_uint32){ 0 }, &answer);
	counter_add(context ? COUNT_GSS_CONTEXTS : COUNT_GSS_FAILED_CONTEXTS);
	call->flavor_state = context;
	call->failed = !context;
	return RPC_DONE;
}

static bool plan(struct rpc_call *call)
{
	call->plan.payload_size = ANSWER_MAX;
	call->plan.filesystem = DISK_OF_NAME_SERVICE;
	return true;
}

const struct rpc_procedure kerberos_init_procedure = { RPC_PROCEDURE("null", init_args, establish,
								     init_result, INIT_RESULT_SIZE),
						       RPC_MAY_BLOCK, plan };

bool kerberos_wrap_init(const struct rpc_call *call, struct span body, XDR *reply)
{
	bool has_verifier =
		call->flavor_state ? context_put_verifier(call->flavor_state, WINDOW_SIZE, reply)
				   : xdr_rpc_auth(reply, &(struct rpc_auth){ .flavor = AUTH_NONE });

	return has_verifier && xdr_opaque(reply, (char *)body.data, body.length);
}
