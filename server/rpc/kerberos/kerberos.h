/*
 * RPCSEC_GSS (RFC 2203) with Kerberos. Any thread may call anything here. A build without Kerberos
 * has absent.c in place of the rest of this directory.
 */
#pragma once

#include "server/base/key_report.h"
#include "server/rpc/program.h"

/* The uid and gid of a principal that is no local user. Every export squashes it. */
#define KERBEROS_NOBODY UINT32_MAX

struct kerberos;

struct kerberos_config {
	const char *keytab; /* borrowed; it is read again for each new context */
	struct store *store;

	/* Gives the thread the daemon's identity, in place of that of its last caller. */
	void (*act_as_self)(void *context);
	void *context;
};

/* It refuses every call until kerberos_set_ready(). */
struct kerberos *kerberos_new(const struct kerberos_config *config);

/* Accepts NULL. Call store_freeze() first, so that the contexts stay for the next daemon. */
void kerberos_free(struct kerberos *kerberos);

void kerberos_offer(struct kerberos *kerberos, struct rpc_service *service);
void kerberos_set_ready(struct kerberos *kerberos, bool is_ready);

/* Takes the last daemon's contexts over. Call it before store_end_restoring(). */
void kerberos_restore(struct kerberos *kerberos);

/* Frees the contexts that have expired. Call it now and then. */
void kerberos_expire(struct kerberos *kerberos);
unsigned kerberos_context_count(const struct kerberos *kerberos);

/*
 * Whether the keytab has an nfs/ key. If it has none, that is an error only if it `is_required`. It
 * waits for the file's disk.
 */
bool kerberos_examine_keytab(const char *path, bool is_required, struct key_report *report);

/*
 * NFSv4's names for users and groups, as idmapd.conf(5) has them. Both may wait for the name
 * service, and return false if it has no answer.
 */
bool kerberos_name_of_id(bool is_group, uint32_t id, char *name, size_t size);
bool kerberos_id_of_name(bool is_group, const char *name, uint32_t *id);
