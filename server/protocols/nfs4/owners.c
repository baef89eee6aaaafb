/*
 * Owners and groups. Under Kerberos they are names, as a user may have another number on each
 * machine. Otherwise they are numbers in decimal, as under AUTH_SYS they are in every call.
 */
#include "server/base/clock.h"
#include "server/base/failures.h"
#include "server/protocols/nfs4/attributes.h"
#include "server/rpc/kerberos/kerberos.h"

enum {
	DIGITS_MAX = 10,
	KNOWN_NAMES = 1021,
};

#define NAME_LIFETIME (60 * NS_PER_SECOND)

struct known_name {
	uint64_t expiry;
	uint32_t id;
	char text[OWNER_NAME_SIZE]; /* empty if the id has none */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static struct known_name known_names[2][KNOWN_NAMES]; /* of users, and of groups */

static bool recall_name(bool is_group, uint32_t id, struct known_name *name)
{
	pthread_mutex_lock(&lock);
	*name = known_names[is_group][id % KNOWN_NAMES];
	pthread_mutex_unlock(&lock);
	return name->id == id && clock_now() < name->expiry;
}

bool nfs4_knows_owners(const struct compound *compound, const struct fsal_attr *attr)
{
	struct known_name name;

	return !compound->rpc->principal ||
	       (recall_name(false, attr->uid, &name) && recall_name(true, attr->gid, &name));
}

/* False if the id has no name, or if the name service cannot be asked now. */
static bool find_name(const struct compound *compound, bool is_group, uint32_t id,
		      struct known_name *name)
{
	const struct export_caller *caller = &compound->request.caller;

	if (recall_name(is_group, id, name))
		return name->text[0] != '\0';
	if (export_caller_begin_lookup(compound->server->config.exports, caller) != FSAL_OK)
		return false;
	if (!kerberos_name_of_id(is_group, id, name->text, sizeof(name->text)))
		name->text[0] = '\0';
	export_caller_end_lookup(caller);
	name->id = id;
	name->expiry = clock_now() + NAME_LIFETIME;
	pthread_mutex_lock(&lock);
	known_names[is_group][id % KNOWN_NAMES] = *name;
	pthread_mutex_unlock(&lock);
	return name->text[0] != '\0';
}

/*
 * This runs for nearly every call, and snprintf() would take as long as all the other attributes.
 */
static bool put_number(XDR *xdr, uint32_t id)
{
	char digits[DIGITS_MAX];
	uint32_t count = 0;

	do {
		digits[DIGITS_MAX - ++count] = (char)('0' + id % 10);
		id /= 10;
	} while (id);
	return xdr_put_span(xdr, (struct span){ digits + DIGITS_MAX - count, count });
}

bool nfs4_put_id(const struct compound *compound, XDR *xdr, enum fsal_principal kind, uint32_t id)
{
	struct known_name name;

	if (compound->rpc->principal && find_name(compound, kind == FSAL_GROUP, id, &name))
		return xdr_put_span(xdr, span_of(name.text));
	return put_number(xdr, id);
}

static uint32_t find_id(const struct compound *compound, bool is_group, const char *name,
			uint32_t *id)
{
	const struct export_caller *caller = &compound->request.caller;
	enum fsal_error error =
		export_caller_begin_lookup(compound->server->config.exports, caller);

	if (error)
		return nfs4_status(error);

	bool found = kerberos_id_of_name(is_group, name, id);

	export_caller_end_lookup(caller);
	if (!found)
		failure_log(caller->address,
			    "it names the %s %s, which is unknown here: add that, or give "
			    "both machines the same Domain in idmapd.conf",
			    is_group ? "group" : "user", name);
	return found ? NFS4_OK : NFS4ERR_BADOWNER;
}

uint32_t nfs4_read_id(const struct compound *compound, struct span name, enum fsal_principal kind,
		      uint32_t *id)
{
	char text[OWNER_NAME_SIZE];
	uint64_t number;

	if (!span_to_text(name, text, sizeof(text)))
		return NFS4ERR_BADOWNER;
	if (!text_to_number(text, &number))
		return compound->rpc->principal ? find_id(compound, kind == FSAL_GROUP, text, id)
						: NFS4ERR_BADOWNER;
	*id = (uint32_t)number;
	return number < UINT32_MAX ? NFS4_OK : NFS4ERR_BADOWNER;
}
