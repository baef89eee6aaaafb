/* Every yes or no comes from the operations that a client's calls go through. */
#include "server/admin/why_user.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/admin/permissions.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/render.h"

struct walk {
	struct daemon *daemon;
	const struct local_user *user;
	struct ops_request request;
	struct ops_object object;
	char *path; /* of the object */
	FILE *out;
};

/* A daemon without privilege has its own ids, whoever calls. The caller frees the groups. */
static struct local_user identity_at(const struct walk *walk)
{
	struct fsal_context context = export_grant_context(&walk->object.grant, false);
	struct local_user identity = { context.uid, context.gid,
				       must_calloc(NGROUPS_MAX, sizeof(uint32_t)),
				       context.group_count };

	if (fsal_acts_as_callers(walk->daemon->backend))
		memcpy(identity.groups, context.groups, context.group_count * sizeof(uint32_t));
	else
		identity = (struct local_user){ geteuid(), getegid(), identity.groups,
						(size_t)getgroups(NGROUPS_MAX, identity.groups) };
	return identity;
}

static void describe_identity(const struct walk *walk)
{
	struct local_user identity = identity_at(walk);
	char *asked = lookup_user_name(walk->user->uid);
	char *actual = lookup_user_name(identity.uid);

	fprintf(walk->out, "the user %s acts as ", asked);
	if (identity.uid != walk->user->uid)
		fprintf(walk->out, "%s, which is ", actual);
	fprintf(walk->out, "%u:%u", identity.uid, identity.gid);
	fputs(identity.uid == walk->user->uid && !export_is_kerberos(walk->request.caller.flavor)
		      ? ", if the client has the same ids and groups\n"
		      : "\n",
	      walk->out);
	free(actual);
	free(asked);
	local_user_clear(&identity);
}

static void describe_group_limit(const struct walk *walk, const struct local_user *identity,
				 const struct fsal_acl *acl, unsigned wanted)
{
	const struct local_user *user = walk->user;

	if (identity->uid != user->uid || identity->group_count != EXPORT_GROUPS_MAX ||
	    user->group_count <= EXPORT_GROUPS_MAX)
		return;

	struct permission with_all = permission_of(user, &walk->object.file.attr, acl, wanted);

	if (with_all.is_granted)
		fprintf(walk->out,
			"  with all %zu groups it could, as %s, but a client sends only the first "
			"%d: set `manage-gids = yes`\n",
			user->group_count, with_all.reason, EXPORT_GROUPS_MAX);
	free(with_all.reason);
}

static void describe_permission(struct walk *walk, bool is_granted, unsigned wanted)
{
	struct fsal_acl acl;
	enum fsal_error error = fsal_get_acl(&walk->object.file, FSAL_ACCESS_ACL, &acl);

	fsal_act_as_self(walk->daemon->backend);
	if (error) {
		fprintf(walk->out, "its ACL cannot be read: %s\n", fsal_error_text(error));
		return;
	}

	struct local_user identity = identity_at(walk);
	struct permission permission =
		permission_of(&identity, &walk->object.file.attr, &acl, wanted);

	fputs(permission.reason, walk->out);
	if (permission.is_granted != is_granted)
		fputs(is_granted ? ", but the filesystem allows it"
				 : ", but the filesystem refuses: it may be mounted read-only, or "
				   "the file immutable",
		      walk->out);
	fputc('\n', walk->out);
	if (!permission.is_granted)
		describe_group_limit(walk, &identity, &acl, wanted);
	free(permission.reason);
	local_user_clear(&identity);
	free(acl.entries);
}

static bool may(struct walk *walk, unsigned wanted)
{
	const struct ops_rights asked = { wanted & FSAL_MAY_READ, wanted & FSAL_MAY_WRITE,
					  wanted & FSAL_MAY_EXECUTE };
	struct ops_rights given = asked;

	return !ops_access(&walk->request, &walk->object, &given) && given.read == asked.read &&
	       given.write == asked.write && given.execute == asked.execute;
}

static bool describe_right(struct walk *walk, const char *verb, unsigned wanted)
{
	bool is_granted = may(walk, wanted);

	fprintf(walk->out, "may %s%s ", is_granted ? "" : "not ", verb);
	export_write_word(walk->out, walk->path);
	fputs(": ", walk->out);
	if (wanted & FSAL_MAY_WRITE && !walk->object.grant.writable && !is_granted)
		fputs("it is exported read-only\n", walk->out);
	else
		describe_permission(walk, is_granted, wanted);
	return is_granted;
}

static bool check(const struct walk *walk, enum fsal_error error)
{
	if (error) {
		fputs("cannot reach ", walk->out);
		export_write_word(walk->out, walk->path);
		fprintf(walk->out, ": %s\n", fsal_error_text(error));
	}
	return !error;
}

static bool step_to(struct walk *walk, const char *name)
{
	struct ops_object found;

	if (walk->object.file.attr.type == FSAL_DIRECTORY && !may(walk, FSAL_MAY_EXECUTE))
		return describe_right(walk, "enter", FSAL_MAY_EXECUTE);

	char *longer = must_format("%s/%s", walk->path, name);

	path_tidy(longer);
	free(walk->path);
	walk->path = longer;
	ops_object_init(&found, (struct ops_bytes){ 0 });

	enum fsal_error error = ops_lookup(&walk->request, &walk->object,
					   (struct ops_bytes){ name, strlen(name) }, &found);

	ops_object_release(&walk->object);
	walk->object = found;
	return check(walk,
		     error ? error : ops_verify(&walk->request, &walk->object, EXPORT_TO_READ));
}

static bool walk_to(struct walk *walk, const char *path)
{
	enum fsal_error error =
		ops_mount(&walk->request, (struct ops_bytes){ walk->path, strlen(walk->path) },
			  &walk->object);
	char *names = must_strdup(path_under(walk->path, path));
	bool has_arrived = check(
		walk, error ? error : ops_verify(&walk->request, &walk->object, EXPORT_TO_READ));

	fsal_act_as_self(walk->daemon->backend);
	if (has_arrived)
		describe_identity(walk);
	for (char *rest = names; has_arrived && rest && *rest;)
		has_arrived = step_to(walk, strsep(&rest, "/"));
	free(names);
	return has_arrived;
}

struct ops_rights why_user(struct daemon *daemon, const struct export_caller *client,
			   const struct local_user *user, const struct export_explanation *admitted,
			   FILE *out)
{
	uint32_t sent = user->group_count < EXPORT_GROUPS_MAX ? (uint32_t)user->group_count
							      : EXPORT_GROUPS_MAX;
	struct walk walk = {
		daemon,
		user,
		{ daemon->ops,
		  .caller = { client->address, admitted->flavor, user->uid, user->gid, sent,
			      .groups = user->groups, .transport = admitted->transport,
			      .certificate = client->certificate } },
		.path = must_strdup(admitted->export_path),
		.out = out,
	};
	struct ops_rights rights = { 0 };

	ops_object_init(&walk.object, (struct ops_bytes){ 0 });
	if (walk_to(&walk, admitted->path)) {
		unsigned to_enter =
			walk.object.file.attr.type == FSAL_DIRECTORY ? FSAL_MAY_EXECUTE : 0;

		rights.read = describe_right(&walk, "read", FSAL_MAY_READ | to_enter);
		rights.write = describe_right(&walk, to_enter ? "write in" : "write",
					      FSAL_MAY_WRITE | to_enter);
	}
	ops_object_release(&walk.object);
	fsal_act_as_self(daemon->backend);
	free(walk.path);
	return rights;
}
