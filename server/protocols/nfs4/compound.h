/* One COMPOUND while it runs, and what its operations share. */
#pragma once

#include "server/ops/namespace.h"
#include "server/protocols/common/nfs.h"
#include "server/protocols/nfs4/clients.h"

struct unsynced;

/* Where an operation's result begins. */
struct result_mark {
	uint32_t position;
	uint32_t index;
	uint32_t operation;
};

/* It may be moved with memcpy() while it waits for a thread. */
struct compound {
	struct rpc_call *rpc;
	struct nfs4_server *server;
	XDR *args;
	XDR *reply;
	struct ops_request request;
	uint32_t minor_version;
	uint32_t count; /* of its operations */
	uint32_t count_position; /* in the reply */
	struct result_mark running;

	uint32_t payload_left; /* for the parts of results that have no fixed bound */
	uint32_t reply_limit; /* what the session allows, without the RPC header */
	uint32_t status_at_limit;
	bool has_error_body; /* the running operation has encoded a result in spite of an error */
	bool has_changed; /* anything, so far */
	bool is_answered; /* with the reply that a slot has kept */
	bool is_uncached_retry;
	bool is_resuming; /* the running operation is the one that a kill has cut off */
	bool is_short_of_slots; /* over half of the session's were running when it began */

	struct nfs4_session *session; /* these three are NULL in version 4.0 */
	struct nfs4_client *client;
	struct slot *slot;
	uint32_t digest_start; /* where the arguments begin that the slot has a digest of */
	struct holding *holding; /* under which the running operation reads or writes */
	uint64_t disk; /* that the thread pool takes the call to be on */
	struct unsynced *unsynced;
	struct written {
		bool is_pending; /* the running operation is a WRITE that has only to sync */
		uint32_t count;
		uint64_t verifier;
	} written;
	unsigned traced_weight; /* of the operation that the call is traced as */

	struct stateid4 current_stateid; /* all zeros if there is none */
	struct stateid4 saved_stateid;
	struct ops_place current;
	struct ops_place saved;
};

static inline bool has_handle(const struct ops_place *place)
{
	return place->object.handle.length > 0;
}

static inline bool allows_flavor(const struct ops_place *place)
{
	return place->pseudo_path || place->object.grant.readable;
}

static inline struct state *state_of(const struct compound *compound)
{
	return compound->server->config.state;
}

static inline const struct fsal_attr *attr_of(const struct ops_place *place)
{
	return &place->object.file.attr;
}

/*
 * common.c. Like the handlers, these return a status, which may be STATUS_WOULD_BLOCK.
 */

uint32_t nfs4_status(enum fsal_error error);

/* As ops_verify(), for the current or the saved place, or one that is to become the current. */
uint32_t nfs4_verify(struct compound *compound, struct ops_place *place,
		     enum export_purpose purpose);

/* The same for a place that has to be a directory, or a regular file. */
uint32_t nfs4_verify_directory(struct compound *compound, struct ops_place *place,
			       enum export_purpose purpose);
uint32_t nfs4_verify_file(struct compound *compound, struct ops_place *place,
			  enum export_purpose purpose);

uint32_t nfs4_check_name(struct span name);

/* Looks a name up in the current directory. `found` must be empty, and is to be released. */
uint32_t nfs4_find(struct compound *compound, struct span name, struct ops_place *found);

/* Moves the place there, and leaves it empty. */
void nfs4_set_current(struct compound *compound, struct ops_place *place);

/* Takes room for a result's data or list: as much as is wanted, or as is left. */
uint32_t nfs4_take_payload(struct compound *compound, uint32_t wanted);

/* How much more of the reply the session allows. */
uint32_t nfs4_room_in_session(const struct compound *compound);

void nfs4_put_change_info(const struct compound *compound, const struct ops_change *change);

/*
 * durability.c
 */

/*
 * Puts an operation's change on stable storage. If the reply is to be saved for a retry after a
 * crash, that has to come first, so the sync is then put off until nfs4_finish_syncs().
 */
uint32_t nfs4_sync(struct compound *compound, struct ops_object *object);

/* If a sync fails, this gives its status and the operation that it belongs to. */
uint32_t nfs4_finish_syncs(struct compound *compound, struct result_mark *failed);

/*
 * stateids.c
 */

/*
 * Gives the holding to release that a stateid names, if it is the caller's and of one of `kinds`.
 */
uint32_t nfs4_find_holding(struct compound *compound, const struct stateid4 *stateid,
			   unsigned kinds, struct holding **holding);

/* Checks that it is still in force, on the place's file, and that the stateid is up to date. */
uint32_t nfs4_check_holding(const struct compound *compound, const struct holding *holding,
			    const struct stateid4 *stateid, const struct ops_place *place);

/* Verifies a regular file, and that the stateid allows this mask of enum lock_share_right. */
uint32_t nfs4_verify_io(struct compound *compound, struct ops_place *place,
			const struct stateid4 *stateid, unsigned access);

/* Encodes it, and makes it the current stateid. */
void nfs4_put_stateid(struct compound *compound, struct stateid stateid);

/* Gives the confirmed client to release that a call speaks for, and renews its lease. */
uint32_t nfs4_find_client(struct compound *compound, uint64_t clientid,
			  struct nfs4_client **client);

static inline uint64_t key_of(const struct stateid4 *stateid)
{
	return (uint64_t)stateid->other[1] << 32 | stateid->other[2];
}

/*
 * seqids.c
 */

typedef uint32_t owner_step(struct compound *compound, void *context);

/*
 * Runs the step. In version 4.0 it must be the owner's next call, and its last gets the same reply.
 */
uint32_t nfs4_in_sequence(struct compound *compound, struct lease_owner *owner, uint32_t seqid,
			  owner_step *step, void *context);

/* The same for a lock's owner that a client calls new, whose numbers start afresh with this one. */
uint32_t nfs4_in_new_sequence(struct compound *compound, struct lease_owner *owner, uint32_t seqid,
			      owner_step *step, void *context);

/*
 * sequence.c
 */

/* What tells a retry from another call with the same number. `digest_start` must be set. */
struct drc_key nfs4_slot_digest(const struct compound *compound);

/* Keeps the finished reply in the compound's slot, and frees that for the next call. */
void nfs4_finish_slot(struct compound *compound, uint32_t status);

/*
 * settle.c
 */

/* Where a COMPOUND stands. It is saved with each change, so its layout is fixed. */
struct compound_position {
	struct sessionid4 session;
	uint64_t digest[2];
	uint32_t slot;
	uint32_t sequence;
	uint32_t digest_start;
	uint32_t args_position;
	uint32_t index;
	uint32_t payload_left;
	uint32_t reply_limit;
	uint32_t status_at_limit;
	struct stateid4 current_stateid;
	struct stateid4 saved_stateid;
	struct handle current;
	struct handle saved;
};

/* Call it before each operation. *position must stay in place while that runs. */
void nfs4_note_position(struct compound *compound, uint32_t args_position, bool changes,
			struct compound_position *position);

/* Goes to where the last daemon was. False if there is nothing to settle. */
bool nfs4_return_to_position(struct compound *compound);

/*
 * An operation on state calls this once its checks have passed. If it is cut off, it is run again,
 * and nfs4_resumes() tells it that its own change is no reason to fail.
 */
static inline void nfs4_begin_state_change(const struct compound *compound)
{
	intent_save(compound->rpc->intent, STEP_STATE, STEP_BEGUN, NULL, 0);
}

static inline bool nfs4_resumes(const struct compound *compound)
{
	return intent_earlier(compound->rpc->intent, STEP_STATE) != STEP_NOT_BEGUN;
}

/* tracing.c. Call these only if the call is traced: after each operation, and at the end. */
void nfs4_trace_operation(struct compound *compound, uint32_t operation, uint32_t status);
void nfs4_trace_outcome(const struct compound *compound, uint32_t status);
