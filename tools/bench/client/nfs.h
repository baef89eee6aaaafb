/* Encoding calls and decoding replies, in any version of NFS. */
#pragma once

#include "tools/bench/client/message.h"
#include "tools/bench/client/request.h"
#include "tools/bench/common/trial.h"

struct procedure nfs_program(enum nfs_version version);

void nfs_encode_call(enum nfs_version version, uint32_t xid, const struct request *request,
		     struct message *message);

/* Ends the program if the call was rejected, or if its results do not decode. In version 4, it
 * moves the slot on. */
void nfs_decode_reply(enum nfs_version version, const struct request *request,
		      const struct reply_header *header, XDR *results, struct response *response);

/* Whether the same request may succeed when it is made again. */
bool nfs_says_try_later(uint32_t status);

/* These end the program, with the call's name and the cause. */
void nfs_fail_rejected(enum nfs_version version, const struct request *request, const char *why)
	__attribute__((noreturn));
void nfs_fail_status(const struct request *request, uint32_t status) __attribute__((noreturn));

const char *nfs_status_text(uint32_t status);
