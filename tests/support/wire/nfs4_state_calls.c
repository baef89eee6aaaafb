/* The operations on clients, sessions, opens and locks. */
#include "tests/support/wire/nfs4_calls.h"

static void put_owner(struct xdr *xdr, const struct owner *owner)
{
	put_u64(xdr, owner->client_id);
	put_text(xdr, owner->name);
}

static void put_creation(struct xdr *xdr, const struct opening *opening)
{
	put_u32(xdr, opening->how);
	if (opening->how == EXCLUSIVE4 || opening->how == EXCLUSIVE4_1)
		put_u64(xdr, opening->verifier);
	if (opening->how != EXCLUSIVE4)
		put_attributes4(xdr, opening->attributes);
}

static void put_claim(struct xdr *xdr, const struct opening *opening)
{
	uint32_t claim = opening->claim;

	put_u32(xdr, claim);
	if (claim == CLAIM_PREVIOUS)
		put_u32(xdr, opening->delegation_type);
	if (claim == CLAIM_DELEGATE_CUR || claim == CLAIM_DELEG_CUR_FH)
		put_stateid(xdr, opening->delegation);
	if (claim == CLAIM_NULL || claim == CLAIM_DELEGATE_CUR || claim == CLAIM_DELEGATE_PREV)
		put_text(xdr, opening->name);
}

struct op op_open(const struct owner *owner, struct opening opening)
{
	struct op op = op_with_word(OP_OPEN, owner->seqid);

	if (!(opening.access & OPEN4_SHARE_ACCESS_BOTH))
		opening.access |= OPEN4_SHARE_ACCESS_BOTH;
	put_u32(&op.arguments, opening.access);
	put_u32(&op.arguments, opening.deny);
	put_owner(&op.arguments, owner);
	put_u32(&op.arguments, opening.create);
	if (opening.create)
		put_creation(&op.arguments, &opening);
	put_claim(&op.arguments, &opening);
	return op;
}

struct op op_open_confirm(const struct owner *owner, struct stateid open)
{
	struct op op = op_with_stateid(OP_OPEN_CONFIRM, open);

	put_u32(&op.arguments, owner->seqid);
	return op;
}

struct op op_open_downgrade(const struct owner *owner, struct stateid open, uint32_t access,
			    uint32_t deny)
{
	struct op op = op_with_stateid(OP_OPEN_DOWNGRADE, open);

	put_u32(&op.arguments, owner->seqid);
	put_u32(&op.arguments, access);
	put_u32(&op.arguments, deny);
	return op;
}

struct op op_close(const struct owner *owner, struct stateid open)
{
	struct op op = op_with_word(OP_CLOSE, owner->seqid);

	put_stateid(&op.arguments, open);
	return op;
}

static struct op op_with_lock_type(uint32_t number, struct range range)
{
	if (range.wait)
		return op_with_word(number, range.shared ? READW_LT : WRITEW_LT);
	return op_with_word(number, range.shared ? READ_LT : WRITE_LT);
}

static void put_range(struct xdr *xdr, struct range range)
{
	put_u64(xdr, range.offset);
	put_u64(xdr, range.length ? range.length : UINT64_MAX);
}

static struct op begin_lock(struct range range, bool new_owner)
{
	struct op op = op_with_lock_type(OP_LOCK, range);

	put_u32(&op.arguments, range.reclaim);
	put_range(&op.arguments, range);
	put_u32(&op.arguments, new_owner);
	return op;
}

struct op op_first_lock(const struct owner *opener, struct stateid open, const struct owner *locker,
			struct range range)
{
	struct op op = begin_lock(range, true);

	put_u32(&op.arguments, opener->seqid);
	put_stateid(&op.arguments, open);
	put_u32(&op.arguments, locker->seqid);
	put_owner(&op.arguments, locker);
	return op;
}

struct op op_lock(const struct owner *locker, struct stateid lock, struct range range)
{
	struct op op = begin_lock(range, false);

	put_stateid(&op.arguments, lock);
	put_u32(&op.arguments, locker->seqid);
	return op;
}

struct op op_lockt(const struct owner *locker, struct range range)
{
	struct op op = op_with_lock_type(OP_LOCKT, range);

	put_range(&op.arguments, range);
	put_owner(&op.arguments, locker);
	return op;
}

struct op op_locku(const struct owner *locker, struct stateid lock, struct range range)
{
	struct op op = op_with_lock_type(OP_LOCKU, range);

	put_u32(&op.arguments, locker->seqid);
	put_stateid(&op.arguments, lock);
	put_range(&op.arguments, range);
	return op;
}

struct op op_release_lockowner(const struct owner *locker)
{
	struct op op = op_plain(OP_RELEASE_LOCKOWNER);

	put_owner(&op.arguments, locker);
	return op;
}

struct op op_test_stateid(struct stateid stateid)
{
	struct op op = op_with_word(OP_TEST_STATEID, 1);

	put_stateid(&op.arguments, stateid);
	return op;
}

struct op op_with_client(uint32_t number, uint64_t client_id)
{
	struct op op = op_plain(number);

	put_u64(&op.arguments, client_id);
	return op;
}

struct op op_setclientid(const char *name, uint64_t verifier, const char *address)
{
	struct op op = op_plain(OP_SETCLIENTID);

	put_u64(&op.arguments, verifier);
	put_text(&op.arguments, name);
	put_u32(&op.arguments, CALLBACK_PROGRAM);
	put_text(&op.arguments, "tcp");
	put_text(&op.arguments, address);
	put_u32(&op.arguments, CALLBACK_IDENT);
	return op;
}

struct op op_setclientid_confirm(uint64_t client_id, uint64_t verifier)
{
	struct op op = op_with_client(OP_SETCLIENTID_CONFIRM, client_id);

	put_u64(&op.arguments, verifier);
	return op;
}

struct op op_exchange_id(const char *name, uint64_t verifier, uint32_t flags)
{
	struct op op = op_plain(OP_EXCHANGE_ID);

	put_u64(&op.arguments, verifier);
	put_text(&op.arguments, name);
	put_u32(&op.arguments, flags);
	put_u32(&op.arguments, 0); /* SP4_NONE */
	put_u32(&op.arguments, 0); /* no implementation id */
	return op;
}

static void put_channel(struct xdr *xdr, struct channel channel)
{
	put_u32(xdr, 0); /* no header padding */
	put_u32(xdr, channel.request_max);
	put_u32(xdr, channel.reply_max);
	put_u32(xdr, channel.cached_max);
	put_u32(xdr, channel.operations_max);
	put_u32(xdr, channel.slots);
	put_u32(xdr, 0); /* no RDMA */
}

/* Callbacks are to come from root, with AUTH_SYS. */
static void put_callback_program(struct xdr *xdr, uint32_t program)
{
	put_u32(xdr, program);
	put_u32(xdr, 1);
	put_u32(xdr, AUTH_UNIX);
	put_u32(xdr, 0); /* the stamp */
	put_text(xdr, "server");
	for (int i = 0; i < 3; i++) /* the user, the group and the number of other groups */
		put_u32(xdr, 0);
}

void put_session_id(struct xdr *xdr, struct session_id session)
{
	for (int i = 0; i < COUNT_OF(session.words); i++)
		put_u32(xdr, session.words[i]);
}

struct op op_create_session(uint64_t client_id, uint32_t sequence, uint32_t flags,
			    struct channel fore)
{
	struct op op = op_with_client(OP_CREATE_SESSION, client_id);
	struct channel back = {
		.request_max = 4096, .reply_max = 4096, .operations_max = 2, .slots = 16
	};

	put_u32(&op.arguments, sequence);
	put_u32(&op.arguments, flags);
	put_channel(&op.arguments, fore);
	put_channel(&op.arguments, back);
	put_callback_program(&op.arguments, CALLBACK_PROGRAM);
	return op;
}

struct op op_destroy_session(struct session_id session)
{
	struct op op = op_plain(OP_DESTROY_SESSION);

	put_session_id(&op.arguments, session);
	return op;
}

struct op op_bind_conn_to_session(struct session_id session, uint32_t direction)
{
	struct op op = op_plain(OP_BIND_CONN_TO_SESSION);

	put_session_id(&op.arguments, session);
	put_u32(&op.arguments, direction);
	put_u32(&op.arguments, false); /* no RDMA */
	return op;
}

struct op op_backchannel_ctl(uint32_t program)
{
	struct op op = op_plain(OP_BACKCHANNEL_CTL);

	put_callback_program(&op.arguments, program);
	return op;
}

struct op op_sequence(struct slot slot)
{
	struct op op = op_plain(OP_SEQUENCE);

	put_session_id(&op.arguments, slot.session);
	put_u32(&op.arguments, slot.seqid);
	put_u32(&op.arguments, slot.number);
	put_u32(&op.arguments, slot.number); /* the highest in use */
	put_u32(&op.arguments, !slot.uncached);
	return op;
}
