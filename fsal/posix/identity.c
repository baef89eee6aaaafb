/*
 * Whose rights a thread has. A switch costs more than most calls, so a thread keeps an identity
 * until it needs another.
 *
 * The kernel takes the capabilities that override permissions away from a thread while its fsuid is
 * not 0, and gives them back after.
 */
#include "fsal/posix/identity.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_ID UINT32_MAX

/* Longer lists are set afresh on every call. */
enum {
	GROUPS_REMEMBERED = 64
};

/* A new thread inherits its parent's identity, so it starts as unknown. */
static __thread struct {
	bool obeys_quotas;
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count;
	uint32_t groups[GROUPS_REMEMBERED];
} current = { .uid = NO_ID, .gid = NO_ID, .group_count = NO_ID };

/* glibc's setgroups() would change every thread. */
static bool set_thread_groups(size_t count, const uint32_t *groups)
{
#ifdef SYS_setgroups32
	return syscall(SYS_setgroups32, count, groups) == 0;
#else
	return syscall(SYS_setgroups, count, groups) == 0;
#endif
}

/* setfsuid() and setfsgid() report no errors, so a second call with NO_ID reads the id back. */
static bool switch_id(int (*set)(uid_t), uint32_t *now, uint32_t wanted)
{
	if (wanted == NO_ID)
		return false;
	if (*now != wanted) {
		set(wanted);
		*now = (uint32_t)set(NO_ID);
	}
	return *now == wanted;
}

static bool switch_groups(uint32_t count, const uint32_t *groups)
{
	size_t size = count * sizeof(*groups);

	if (count == current.group_count && (!count || memcmp(groups, current.groups, size) == 0))
		return true;
	current.group_count = NO_ID;
	if (!set_thread_groups(count, groups))
		return false;
	if (count <= GROUPS_REMEMBERED) {
		current.group_count = count;
		if (count)
			memcpy(current.groups, groups, size);
	}
	return true;
}

/* Unlike the filesystem capabilities, CAP_SYS_RESOURCE survives setfsuid(). It overrides quotas. */
static bool drop_quota_override(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (!current.obeys_quotas && syscall(SYS_capget, &header, sets) == 0) {
		sets[CAP_TO_INDEX(CAP_SYS_RESOURCE)].effective &= ~CAP_TO_MASK(CAP_SYS_RESOURCE);
		current.obeys_quotas = syscall(SYS_capset, &header, sets) == 0;
	}
	return current.obeys_quotas;
}

/* Root in a user namespace may have no other id to change to. */
bool identity_can_switch(void)
{
	bool can = geteuid() == 0 && switch_groups(0, NULL) &&
		   switch_id(setfsuid, &current.uid, 1) && switch_id(setfsgid, &current.gid, 1);

	identity_act_as_self();
	return can;
}

enum fsal_error identity_act_as_caller(const struct posix_backend *backend,
				       const struct fsal_context *context)
{
	if (!backend->base.acts_as_callers)
		return FSAL_OK;

	bool switched = drop_quota_override() &&
			switch_groups(context->group_count, context->groups) &&
			switch_id(setfsgid, &current.gid, context->gid) &&
			switch_id(setfsuid, &current.uid, context->uid);

	return switched ? FSAL_OK : FSAL_ACCES;
}

uint32_t identity_acting_uid(const struct posix_backend *backend,
			     const struct fsal_context *context)
{
	return backend->base.acts_as_callers ? context->uid : backend->own_uid;
}

bool identity_acts_in_group(const struct posix_backend *backend, const struct fsal_context *context,
			    uint32_t gid)
{
	if (!backend->base.acts_as_callers)
		return gid == getegid() || group_member(gid);
	for (uint32_t i = 0; i < context->group_count; i++)
		if (context->groups[i] == gid)
			return true;
	return context->gid == gid;
}

/* glibc's seteuid() would change every thread. This also sets the thread's fsuid. */
static void set_thread_euid(uint32_t uid)
{
#ifdef SYS_setresuid32
	syscall(SYS_setresuid32, NO_ID, uid, NO_ID);
#else
	syscall(SYS_setresuid, NO_ID, uid, NO_ID);
#endif
	current.uid = NO_ID;
	current.obeys_quotas = false; /* a return to 0 restores every permitted capability */
}

/* If a switch fails, so does the query. */
void identity_begin_quota_query(const struct posix_backend *backend, enum fsal_principal kind,
				uint32_t id)
{
	if (!backend->base.acts_as_callers)
		return;
	identity_use_own_rights(backend);
	if (kind == FSAL_USER)
		set_thread_euid(id);
	else
		switch_groups(1, &id);
}

void identity_end_quota_query(const struct posix_backend *backend)
{
	if (backend->base.acts_as_callers)
		set_thread_euid(0);
}

/* Enough for opening what exists; the groups matter only to what is created. */
void identity_use_own_rights(const struct posix_backend *backend)
{
	if (backend->base.acts_as_callers)
		switch_id(setfsuid, &current.uid, 0);
}

void identity_act_as_self(void)
{
	switch_id(setfsuid, &current.uid, geteuid());
	switch_id(setfsgid, &current.gid, getegid());
	/* Only root takes on callers' groups, and it needs none of its own. */
	if (geteuid() == 0)
		switch_groups(0, NULL);
}
