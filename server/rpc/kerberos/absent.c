/* For a build without Kerberos. RPCSEC_GSS is then refused as any unknown flavor is. */
#include "server/rpc/kerberos/kerberos.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

bool kerberos_examine_keytab(const char *path, bool is_required, struct key_report *report)
{
	if (is_required)
		text_list_add_format(&report->errors,
				     "cannot use %s: this build was configured --without-kerberos",
				     path);
	return false;
}

struct kerberos *kerberos_new(const struct kerberos_config *config)
{
	return NULL;
}

void kerberos_free(struct kerberos *kerberos)
{
}

void kerberos_offer(struct kerberos *kerberos, struct rpc_service *service)
{
}

void kerberos_set_ready(struct kerberos *kerberos, bool is_ready)
{
}

void kerberos_restore(struct kerberos *kerberos)
{
}

void kerberos_expire(struct kerberos *kerberos)
{
}

unsigned kerberos_context_count(const struct kerberos *kerberos)
{
	return 0;
}

bool kerberos_name_of_id(bool is_group, uint32_t id, char *name, size_t size)
{
	return false;
}

bool kerberos_id_of_name(bool is_group, const char *name, uint32_t *id)
{
	return false;
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
