/* From the rule that admits a caller to the user and groups that it acts as. */
#include <stdlib.h>
#include <string.h>

#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/exports/clients/groups.h"
#include "server/exports/internal.h"

/* An id that this machine cannot act as, such as one outside a container's range, is squashed. */
static uint32_t squash(const struct exports *exports, const struct export_options *options,
		       bool root_squash, enum fsal_principal kind, uint32_t id)
{
	if (fsal_can_act_as(exports->backend, kind, id) && (id != 0 || !root_squash))
		return id;
	return kind == FSAL_USER ? options->anonuid : options->anongid;
}

/* The thread may still have an earlier caller's identity, which must not reach the name service. */
enum fsal_error export_caller_begin_lookup(const struct exports *exports,
					   const struct export_caller *caller)
{
	if (caller->nowait)
		return FSAL_WOULD_BLOCK;
	if (caller->move && !caller->move(caller->call, DISK_OF_NAME_SERVICE))
		return FSAL_TRY_LATER;
	fsal_act_as_self(exports->backend);
	return FSAL_OK;
}

/* If its disk has no thread to spare, the call goes on in the name service's share. */
void export_caller_end_lookup(const struct export_caller *caller)
{
	if (caller->move)
		caller->move(caller->call, DISK_AS_BEFORE);
}

static enum fsal_error look_up_groups(struct export_grant *grant, const struct exports *exports,
				      const struct export_caller *caller)
{
	grant->managed_groups =
		group_cache_get(exports->groups, caller->uid, true, &grant->group_count);
	if (grant->managed_groups)
		return FSAL_OK;

	enum fsal_error error = export_caller_begin_lookup(exports, caller);

	if (error)
		return error;
	grant->managed_groups =
		group_cache_get(exports->groups, caller->uid, false, &grant->group_count);
	export_caller_end_lookup(caller);
	return FSAL_OK;
}

static enum fsal_error take_identity(struct export_grant *grant, const struct exports *exports,
				     const struct export_caller *caller, bool root_squash)
{
	const struct export_options *options = &grant->options;
	const uint32_t *claimed = caller->groups;
	uint32_t *groups = grant->groups;

	grant->uid = squash(exports, options, root_squash, FSAL_USER, caller->uid);
	grant->gid = squash(exports, options, root_squash, FSAL_GROUP, caller->gid);
	grant->group_count = caller->group_count;
	if (exports->manages_gids || export_is_kerberos(caller->flavor)) {
		enum fsal_error error = look_up_groups(grant, exports, caller);

		if (error)
			return error;
		claimed = groups = grant->managed_groups;
	}
	for (uint32_t i = 0; i < grant->group_count; i++)
		groups[i] = squash(exports, options, root_squash, FSAL_GROUP, claimed[i]);
	return FSAL_OK;
}

/* A client must not be told to use Kerberos before that is set up. */
static void withhold_kerberos(struct export_options *options)
{
	uint8_t kept = 0;

	for (unsigned i = 0; i < options->flavor_count; i++)
		if (!export_is_kerberos(options->flavors[i]))
			options->flavors[kept++] = options->flavors[i];
	options->flavor_count = kept;
}

enum fsal_error export_grant_init(struct export_grant *grant, const struct exports *exports,
				  const struct exports_view *view, const struct export_rule *rule,
				  const struct export_caller *caller)
{
	const struct export_rights *rights = export_rights_of(&rule->options, caller);
	bool anonymous =
		caller->flavor == EXPORT_AUTH_NONE || rights->all_squash || !rights->allowed;

	*grant = (struct export_grant){
		.options = rule->options,
		.readable = rights->allowed,
		.writable = rights->allowed && rights->writable,
		.uid = rule->options.anonuid,
		.gid = rule->options.anongid,
	};

	if (!(exports->protections & EXPORT_HAS_KERBEROS))
		withhold_kerberos(&grant->options);

	enum fsal_error error =
		anonymous ? FSAL_OK : take_identity(grant, exports, caller, rights->root_squash);

	if (!error)
		grant->serial = view->serial;
	return error;
}

void export_grant_copy(struct export_grant *to, const struct export_grant *from)
{
	*to = *from;
	if (from->managed_groups)
		to->managed_groups =
			memcpy(must_calloc(from->group_count, sizeof(uint32_t)),
			       from->managed_groups, from->group_count * sizeof(uint32_t));
}

void export_grant_release(struct export_grant *grant)
{
	free(grant->managed_groups);
	grant->managed_groups = NULL;
	grant->serial = 0;
}

bool export_grant_covers(const struct export_grant *grant, const struct exports *exports,
			 enum export_purpose purpose)
{
	if (grant->serial != exports_serial(exports))
		return false;
	return purpose == EXPORT_TO_PROBE ||
	       (purpose == EXPORT_TO_READ ? grant->readable : grant->writable);
}

struct fsal_context export_grant_context(const struct export_grant *grant, bool nowait)
{
	return (struct fsal_context){
		.uid = grant->uid,
		.gid = grant->gid,
		.group_count = grant->group_count,
		.groups = grant->managed_groups ? grant->managed_groups : grant->groups,
		.waives_durability = grant->options.async,
		.nowait = nowait,
	};
}
