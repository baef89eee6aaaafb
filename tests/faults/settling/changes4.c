/* The changes that only version 4 has, and those of NLM. */
#include "tests/faults/settling/changes.h"

static const struct range some_bytes = { .offset = 1, .length = 2 };

/*
 * Files
 */

static struct attributes4 with_acl(void)
{
	static const struct ace aces[] = {
		{ .mask = ACE4_READ_DATA | ACE4_WRITE_DATA | ACE4_APPEND_DATA, .who = "OWNER@" },
		{ .mask = ACE4_READ_DATA, .who = "1002" },
	};

	return with_value(FATTR4_ACL, (struct value4){ COUNT_OF(aces), .aces = aces });
}

static struct call create_with_acl(void)
{
	return compound_on(scene.directory, op_create(NF4DIR, "new", with_acl()), op_getfh());
}

static struct call set_size_and_acl(void)
{
	struct attributes4 both =
		and_value(with_acl(), FATTR4_SIZE, (struct value4){ .number = 5 });

	return compound_on(scene.file, op_setattr(ANONYMOUS_STATEID, both));
}

static struct call create_xattr(void)
{
	return compound_on(scene.file, op_setxattr(SETXATTR4_CREATE, "new", "value", 5));
}

static struct call replace_xattr(void)
{
	return compound_on(scene.file, op_setxattr(SETXATTR4_REPLACE, "old", "value", 5));
}

static struct call remove_xattr(void)
{
	return compound_on(scene.file, op_with_name(OP_REMOVEXATTR, "old"));
}

static struct call allocate(void)
{
	return compound_on(scene.file,
			   op_with_range(OP_ALLOCATE, ANONYMOUS_STATEID, FILE_SIZE, FILE_SIZE));
}

static struct call deallocate(void)
{
	return compound_on(scene.file, op_with_range(OP_DEALLOCATE, ANONYMOUS_STATEID, 0, 4096));
}

static struct call copy(void)
{
	return compound_on(scene.other, op_plain(OP_SAVEFH), op_putfh(scene.file),
			   op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, 0, 1, 0, true));
}

/* Each VERIFY holds only at its own place. */
static struct call change_several(void)
{
	return compound_on(scene.file,
			   op_with_attributes(OP_VERIFY, with_number(FATTR4_SIZE, FILE_SIZE)),
			   op_setattr(ANONYMOUS_STATEID, with_number(FATTR4_SIZE, 3)),
			   op_write_text(ANONYMOUS_STATEID, 3, "more"),
			   op_with_attributes(OP_VERIFY, with_number(FATTR4_SIZE, 7)),
			   op_putfh(scene.directory), op_plain(OP_SAVEFH), op_remove("other"),
			   op_rename("file", "other"), op_mkdir("file"), op_getfh());
}

/*
 * Opens and locks
 */

static struct call open_with(struct opening opening)
{
	return compound_on(opening.claim == CLAIM_FH ? scene.file : scene.directory,
			   op_open(&scene.self->owner, opening), op_getfh());
}

static struct open_file open_first(struct opening opening)
{
	opening.name = "file";
	return nfs4_open(scene.self, scene.directory, opening);
}

static struct call open_to_read(void)
{
	return open_with((struct opening){ "file", .access = OPEN4_SHARE_ACCESS_READ });
}

static struct call open_by_handle(void)
{
	return open_with((struct opening){ .access = OPEN4_SHARE_ACCESS_WRITE, .claim = CLAIM_FH });
}

static struct call open_denying(void)
{
	return open_with((struct opening){ "file", .deny = OPEN4_SHARE_DENY_BOTH });
}

static struct call open_further(void)
{
	open_first((struct opening){ .access = OPEN4_SHARE_ACCESS_READ });
	return open_with((struct opening){ .name = "file",
					   .access = OPEN4_SHARE_ACCESS_WRITE,
					   .deny = OPEN4_SHARE_DENY_WRITE });
}

static struct call open_truncating(void)
{
	return open_with((struct opening){ "file", .deny = OPEN4_SHARE_DENY_WRITE, .create = true,
					   .attributes = with_number(FATTR4_SIZE, 0) });
}

static struct call open_new_with_acl(void)
{
	return open_with((struct opening){ "new", .deny = OPEN4_SHARE_DENY_READ, .create = true,
					   .how = GUARDED4, .attributes = with_acl() });
}

static struct call open_exclusive_with_mode(void)
{
	return open_with((struct opening){ "new", .create = true, .how = EXCLUSIVE4_1,
					   .attributes = with_number(FATTR4_MODE, 0640),
					   .verifier = 0x123456701234567 });
}

static struct call open_and_write(void)
{
	struct opening opening = { "new", .create = true, .how = GUARDED4 };

	return compound_on(scene.directory, op_open(&scene.self->owner, opening), op_getfh(),
			   op_write_text(CURRENT_STATEID, 0, "text"));
}

static struct call confirm_open(void)
{
	struct owner *owner = &scene.self->owner;
	struct result4 opened = nfs4_ask_as(scene.self, owner, scene.directory,
					    op_open(owner, (struct opening){ .name = "file" }));

	return compound_on(scene.file, op_open_confirm(owner, opened.stateid));
}

static struct call downgrade(void)
{
	open_first((struct opening){ .access = OPEN4_SHARE_ACCESS_READ });

	struct open_file file = open_first((struct opening){ .deny = OPEN4_SHARE_DENY_WRITE });

	return compound_on(scene.file,
			   op_open_downgrade(file.owner, file.stateid, OPEN4_SHARE_ACCESS_READ, 0));
}

static struct call close_file(void)
{
	struct open_file file = open_first((struct opening){ .deny = OPEN4_SHARE_DENY_WRITE });

	return compound_on(scene.file, op_close(file.owner, file.stateid));
}

static struct call lock_first(void)
{
	struct open_file file = open_first((struct opening){ 0 });

	return compound_on(scene.file,
			   op_first_lock(file.owner, file.stateid, scene.locker, some_bytes));
}

static struct stateid hold_lock(void)
{
	struct results results = nfs4_exchange(scene.self, lock_first());

	require(results.status == NFS4_OK, "LOCK gave %u", results.status);
	scene.self->owner.seqid++;
	scene.locker->seqid++;
	return results.last->stateid;
}

static struct call lock_further(void)
{
	struct stateid held = hold_lock();

	return compound_on(scene.file,
			   op_lock(scene.locker, held, (struct range){ 2, 2, .shared = true }));
}

static struct call unlock(void)
{
	struct stateid held = hold_lock();

	return compound_on(scene.file, op_locku(scene.locker, held,
						(struct range){ .offset = 2, .length = 1 }));
}

static void expect_success(struct owner *owner, struct handle file, struct op op)
{
	uint32_t status = nfs4_ask_as(scene.self, owner, file, op).status;

	require(status == NFS4_OK, "after the retry, operation %u gave %u", op.number, status);
}

static void close_opened(struct handle file, struct result4 opened)
{
	struct owner *owner = &scene.self->owner;

	owner->seqid++;
	if (opened.flags & OPEN4_RESULT_CONFIRM)
		opened = nfs4_ask_as(scene.self, owner, file,
				     op_open_confirm(owner, opened.stateid));
	expect_success(owner, file, op_close(owner, opened.stateid));
}

void expect_usable_stateid(struct results results)
{
	struct owner *owner = &scene.self->owner;

	for (const struct result4 *result = results.list; result <= results.last; result++) {
		if (result->number == OP_OPEN) {
			close_opened(result_of(results, OP_GETFH).handle, *result);
		} else if (result->number == OP_OPEN_CONFIRM ||
			   result->number == OP_OPEN_DOWNGRADE) {
			close_opened(scene.file, *result);
		} else if (result->number == OP_CLOSE) {
			owner->seqid++;
			nfs4_close((struct open_file[]){ open_first((struct opening){ 0 }) });
		} else if (result->number == OP_LOCK || result->number == OP_LOCKU) {
			owner->seqid += scene.locker->seqid++ == 0;
			expect_success(scene.locker, scene.file,
				       op_locku(scene.locker, result->stateid, some_bytes));
			open_first((struct opening){ 0 });
		}
	}
}

/*
 * NLM
 */

static struct call call_nlm(uint32_t procedure)
{
	struct lock lock = { .offset = 1, .length = 2, .access = READING, .deny = WRITING };

	return nlm_call(scene_machine("changer"), procedure, scene.file, lock);
}

static struct call nlm_lock(void)
{
	return call_nlm(NLM4_LOCK);
}

static struct call nlm_unlock(void)
{
	scene_ask(nlm_lock());
	return call_nlm(NLM4_UNLOCK);
}

static struct call nlm_share(void)
{
	return call_nlm(NLM4_SHARE);
}

static struct call nlm_unshare(void)
{
	scene_ask(nlm_share());
	return call_nlm(NLM4_UNSHARE);
}

const struct kind further_kinds[] = {
	{ "CREATE with an ACL", create_with_acl, V4, false },
	{ "SETATTR of the size and the ACL", set_size_and_acl, V4, false },
	{ "creating SETXATTR", create_xattr, V4_2, false },
	{ "replacing SETXATTR", replace_xattr, V4_2, false },
	{ "REMOVEXATTR", remove_xattr, V4_2, false },
	{ "ALLOCATE", allocate, V4_2, false },
	{ "DEALLOCATE", deallocate, V4_2, false },
	{ "COPY", copy, V4_2, false },
	{ "several changes", change_several, V4, false },
	{ "OPEN to read", open_to_read, V4, true },
	{ "OPEN by handle", open_by_handle, V4_2, true },
	{ "denying OPEN", open_denying, V4, true },
	{ "second OPEN", open_further, V4, true },
	{ "truncating OPEN", open_truncating, V4, true },
	{ "OPEN with an ACL", open_new_with_acl, V4, true },
	{ "exclusive OPEN with a mode", open_exclusive_with_mode, V4_2, true },
	{ "OPEN and WRITE", open_and_write, V4_2, true },
	{ "OPEN_CONFIRM", confirm_open, V4_0, true },
	{ "OPEN_DOWNGRADE", downgrade, V4, true },
	{ "CLOSE", close_file, V4, true },
	{ "first LOCK", lock_first, V4, true },
	{ "second LOCK", lock_further, V4, true },
	{ "LOCKU", unlock, V4, true },
	{ "NLM's LOCK", nlm_lock, V2 | V3, true },
	{ "NLM's UNLOCK", nlm_unlock, V2 | V3, true },
	{ "NLM's SHARE", nlm_share, V2 | V3, true },
	{ "NLM's UNSHARE", nlm_unshare, V2 | V3, true },
	{ 0 },
};
