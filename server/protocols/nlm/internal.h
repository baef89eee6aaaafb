/* What the files of nlm/ share. */
#pragma once

#include "server/protocols/common/nfs.h"
#include "server/protocols/nlm/nlm.h"
#include "server/xdr/nlm.h"
#include "server/xdr/nsm.h"

static inline struct lockd *lockd_of(const struct rpc_call *call)
{
	return call->offer->state;
}

static inline bool is_message(const struct rpc_call *call)
{
	return call->header.procedure >= NLM_TEST_MSG && call->header.procedure <= NLM_GRANTED_MSG;
}

/* handlers.c. Each also decides on a replay of its call. */
enum rpc_outcome nlm_test(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res);
enum rpc_outcome nlm_lock(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res);
enum rpc_outcome nlm_cancel(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res);
enum rpc_outcome nlm_unlock(struct rpc_call *rpc, const struct nlm_args *args, struct nlm_res *res);
enum rpc_outcome nlm_share(struct rpc_call *rpc, const struct nlm_shareargs *args,
			   struct nlm_res *res);
enum rpc_outcome nlm_free_all(struct rpc_call *rpc, const struct stat_chge *args,
			      struct nothing *res);

/* callbacks.c */

/* What is needed to tell the caller later that it has the lock. The caller frees the data. */
struct lock_notice nlm_grant_notice_for(const struct rpc_call *call, const struct nlm_args *args);
void nlm_send_result(const struct rpc_call *call, struct span result);
enum rpc_outcome nlm_granted(struct rpc_call *call, const struct nlm_args *args,
			     struct nlm_res *res);
enum rpc_outcome nlm_result(struct rpc_call *call, const struct nlm_res *args, struct nothing *res);
