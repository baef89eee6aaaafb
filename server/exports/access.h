/*
 * The access check: whether a caller may use an export, and as which user. Any thread may call
 * anything here. Unless the caller says `nowait`, it may wait for the name service or a disk.
 */
#pragma once

#include "server/base/address.h"
#include "server/exports/exports.h"

enum {
	EXPORT_GROUPS_MAX = 16
};

/* Linux sends the calls of MOUNT and NLM without TLS or Kerberos, whatever a mount uses. */
enum export_protocol {
	EXPORT_BY_NFS,
	EXPORT_BY_MOUNT,
	EXPORT_BY_NLM,
	EXPORT_BY_ANY, /* for `why`: in whichever way its rule demands */
};

/* Who a call says it is from. */
struct export_caller {
	const struct address *address;
	enum export_flavor flavor;
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count; /* at most EXPORT_GROUPS_MAX */
	const uint32_t *groups;
	bool nowait;
	enum export_transport transport;
	const char *certificate; /* NULL, or its names, each of which ends in a newline */
	enum export_protocol protocol;

	/*
	 * May be NULL. MOUNT tells anyone the root of this export, if it has a cert/ or gss/ line.
	 */
	const char *asked_path;

	/* May be NULL. With it, export_caller_may_touch() tells the pool where `call` turns. */
	bool (*move)(void *call, uint64_t disk);
	void *call;
};

/*
 * Call this before touching a path that may be on another disk than the call began on. If that disk
 * hangs and can take no more calls, this is false. `caller` is a struct export_caller.
 */
bool export_caller_may_touch(void *caller, const char *path);

/*
 * Call these around a question to the name service, so that it holds up no other caller if it
 * hangs. The first gives FSAL_WOULD_BLOCK or FSAL_TRY_LATER if the question must not be asked now.
 */
enum fsal_error export_caller_begin_lookup(const struct exports *exports,
					   const struct export_caller *caller);
void export_caller_end_lookup(const struct export_caller *caller);

/*
 * Sets *real to where a path that a client has asked for leads, as mountd's realpath() would. The
 * caller frees it, also after FSAL_TRY_LATER, which says that a disk on the way hangs (links.c).
 */
enum fsal_error exports_real_path(struct exports *exports, const struct export_caller *caller,
				  const char *path, char **real);

enum export_purpose {
	EXPORT_TO_READ,
	EXPORT_TO_CHANGE,
	EXPORT_TO_PROBE, /* as a client does while it mounts, with any flavor: RFC 2623, 2.3.2 */
};

/*
 * Deciding (decide.c). `entry` may be NULL, for a path that is not exported.
 */

enum export_verdict {
	EXPORT_ADMITTED,
	EXPORT_UNDECIDED, /* only under `nowait`: a name or a mount point must be looked up */
	EXPORT_NOT_EXPORTED,
	EXPORT_CLIENT_NOT_LISTED,
	EXPORT_PORT_NOT_RESERVED,
	EXPORT_PROTECTION_LACKING, /* the server is not set up for what the rule demands */
	EXPORT_TRANSPORT_NOT_ALLOWED,
	EXPORT_FLAVOR_NOT_ALLOWED,
	EXPORT_READ_ONLY,
	EXPORT_NOT_MOUNTED,
	EXPORT_MOUNT_NOT_CROSSED,
};

/* It points into the table, so it is valid only while the view is open. */
struct export_decision {
	enum export_verdict verdict;
	const struct export_entry *entry;
	const struct export_rule *rule;
	enum export_protection lacking;
};

/* Finds the caller's rule, and applies all its options except `mountpoint`. */
struct export_decision exports_decide(const struct exports *exports,
				      const struct export_entry *entry,
				      const struct export_caller *caller,
				      enum export_purpose purpose);

/* Applies `mountpoint`. It runs for every call, so it caches a success for up to a second. */
enum export_verdict exports_check_mountpoint(struct exports *exports,
					     const struct export_rule *rule, bool nowait);

/* Decides whether the caller may enter the export at its root. This applies `mountpoint` too. */
struct export_decision exports_decide_root(const struct exports *exports,
					   const struct export_entry *entry,
					   const struct export_caller *caller);

/* Decides a mount of `path`, from exports_real_path(), by the innermost export with the client. */
struct export_decision exports_decide_path(const struct exports *exports,
					   const struct export_table *table,
					   const struct export_caller *caller, const char *path);

/*
 * Decides whether the caller may cross a mount point below the export of `from`. If the mount is
 * itself exported to the caller, and `crossmnt` or `nohide` is set, that export decides. Otherwise
 * `crossmnt` in `from` does.
 */
struct export_decision exports_decide_crossing(const struct exports *exports,
					       const struct export_table *table,
					       const struct export_caller *caller,
					       const struct export_decision *from,
					       const char *mount_point);

/* Whether any export has a line for the caller. This and the next may wait, even under `nowait`. */
bool exports_list_client(struct exports *exports, const struct export_caller *caller);

/* Returns the export's line for the caller, or NULL. */
const struct export_rule *exports_rule_for(const struct exports *exports,
					   const struct export_entry *entry,
					   const struct export_caller *caller);

/*
 * What an admitted caller may do (grant.c)
 */

/* It does not point into the table, so it outlasts a reload. All zeros grants nothing. */
struct export_grant {
	uint64_t serial; /* of the table that it came from */
	struct export_options options;
	bool readable;
	bool writable;

	/* The caller after squashing. */
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count;
	uint32_t groups[EXPORT_GROUPS_MAX];
	uint32_t *managed_groups; /* with --manage-gids or Kerberos, in place of `groups` */
};

/* Overwrites *grant, so release any earlier contents first. It fails only if a lookup must wait. */
enum fsal_error export_grant_init(struct export_grant *grant, const struct exports *exports,
				  const struct exports_view *view, const struct export_rule *rule,
				  const struct export_caller *caller);
void export_grant_copy(struct export_grant *to, const struct export_grant *from);
void export_grant_release(struct export_grant *grant);

/* False if the caller must be checked again, as after a reload or for another purpose. */
bool export_grant_covers(const struct export_grant *grant, const struct exports *exports,
			 enum export_purpose purpose);

/* The result points into the grant, which must outlive it. */
struct fsal_context export_grant_context(const struct export_grant *grant, bool nowait);

/* Explaining decisions (explain.c) */

/* Logs a refusal with its cause and fix, and returns the error that goes with the verdict. */
enum fsal_error exports_refuse(const struct export_decision *decision,
			       const struct export_caller *caller, const char *path);

/*
 * Whether any export lists the caller, with its transport. If none does, this logs why. It may
 * wait.
 */
bool exports_admit_to_any(struct exports *exports, const struct export_caller *caller);

/* Logs that no export lists the caller, which has not named a path, and the fix. */
void exports_refuse_stranger(struct exports *exports, const struct export_caller *caller);

/* Logs why the walk from an export down to the directory `path` has failed, and the fix. */
void exports_log_mount_error(const struct export_caller *caller, const char *path,
			     enum fsal_error error);

/* The caller frees its texts. */
struct export_explanation {
	char *text; /* lines for a person */
	char *path; /* where the path that was asked for leads */
	char *export_path; /* of the export in which a client enters that path, or NULL if it is
			      refused */
	char *origin; /* of the rule that decides, or NULL */
	bool is_writable;
	/* How a client that is admitted has to come. */
	enum export_flavor flavor;
	enum export_transport transport;
};

/*
 * Describes what the client may do at `path`, and why, if it mounts as its rule demands.
 * With `version_4`, the path may also be a
 * short one below fsid=0. With `to_mount`, it is refused unless it is a directory.
 */
struct export_explanation exports_explain(struct exports *exports,
					  const struct export_caller *client, const char *path,
					  bool version_4, bool to_mount);
