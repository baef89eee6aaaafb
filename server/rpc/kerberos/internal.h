/* What the files of kerberos/ share. */
#pragma once

#include <gssapi/gssapi.h>
#include <gssapi/gssapi_ext.h>

#include "server/base/hash_table.h"
#include "server/rpc/call.h"
#include "server/rpc/kerberos/kerberos.h"
#include "server/rpc/kerberos/window.h"

enum {
	IDLE_COPIES_MAX = 4,

	/*
	 * A checksum for the verifier, and another or the header of a sealed token, with their
	 * lengths.
	 */
	WRAPPING_MAX = 512,
};

/*
 * This begins a context's record in the live state, and GSS-API's token follows. The layout is
 * fixed.
 */
struct context_facts {
	uint64_t handle[2]; /* random */
	uint64_t principal;
	uint64_t expiry; /* by clock_now() */
	uint32_t uid;
	uint32_t gid;
};

struct recent_call {
	uint32_t digest; /* of its xid, its procedure and its connection */
	uint32_t sequence; /* of its latest copy */
	uint64_t kept_until; /* 0 until it is repeated; no other call takes the entry before then */
};

/* What a user and the server share once the user's ticket has been accepted. */
struct context {
	struct hash_entry entry;
	_Atomic unsigned references;
	struct kerberos *kerberos;
	struct context_facts facts;
	gss_buffer_desc exported;
	_Atomic uint64_t last_used;
	_Atomic bool is_proved; /* a call has shown that its client has the key */

	pthread_mutex_t lock; /* guards all below; it is taken after a shard's */
	struct window window;
	struct recent_call recent_calls[WINDOW_SIZE];
	struct store_ref record;
	gss_ctx_id_t idle_copies[IDLE_COPIES_MAX];
	unsigned idle_count;
};

struct kerberos {
	struct hash_table contexts;
	struct rpc_flavor flavor;
	struct kerberos_config config;
	_Atomic bool is_ready;
	_Atomic unsigned context_count;
	pthread_mutex_t lock; /* held to add or remove a context; it is taken before a shard's */
};

/*
 * contexts.c
 */

/* Takes `established` over, and sets the handle. Returns NULL or a context to release. */
struct context *context_add(struct kerberos *kerberos, struct context_facts facts,
			    gss_ctx_id_t established);

/* Returns NULL or a context to release, which may have expired. */
struct context *context_find(struct kerberos *kerberos, struct span handle);
void context_release(struct context *context);
void context_remove(struct context *context);
void contexts_clear(struct kerberos *kerberos);

/* As window_admit(), and the next daemon knows of it too. */
bool context_admit(struct context *context, uint32_t sequence);

/*
 * Only one thread may use a context of GSS-API at a time, so each borrows a copy. The first may
 * return GSS_C_NO_CONTEXT, with which every call of GSS-API fails.
 */
gss_ctx_id_t context_borrow(struct context *context);
void context_give_back(struct context *context, gss_ctx_id_t copy);

/*
 * repeats.c
 */

/* For a call whose header has passed the checks. If it is a repeat, this sets call->not_before. */
void context_note_call(struct context *context, struct rpc_call *call);

/* The sequence number that the call's reply must carry. */
uint32_t context_latest_sequence(struct context *context, const struct rpc_call *call);

/*
 * wrap.c
 */

bool context_has_signed(struct context *context, struct span message, struct span checksum);

/* Encodes a verifier that signs this number. */
bool context_put_verifier(struct context *context, uint32_t number, XDR *reply);

/* The rows for krb5, krb5i and krb5p, in that order. call->flavor_state is the context. */
extern const struct rpc_flavor kerberos_services[3];

void kerberos_release_call(struct rpc_call *call);

/* establish.c: the call that makes a context, and the row that answers it. */
extern const struct rpc_procedure kerberos_init_procedure;
bool kerberos_wrap_init(const struct rpc_call *call, struct span body, XDR *reply);

/*
 * users.c. It sets the uid and gid. `realm` stands in if krb5.conf names no default realm. False if
 * the principal is no local user.
 */
bool user_of_principal(const char *principal, const char *realm, struct context_facts *facts);

static inline gss_buffer_desc buffer_of(struct span span)
{
	return (gss_buffer_desc){ span.length, (void *)span.data };
}

static inline struct span span_in(gss_buffer_desc buffer)
{
	return (struct span){ buffer.value, (uint32_t)buffer.length };
}
