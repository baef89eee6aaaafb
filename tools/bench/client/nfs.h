/* Encoding calls and decoding replies, in either version of NFS. */
#pragma once

#include "tools/bench/client/message.h"
#include "tools/bench/client/request.h"

void nfs_encode_call(unsigned version, uint32_t xid, const struct request *request,
		     struct message *message);

/* Ends the program if the call was rejected, or if its results do not decode. */
void nfs_decode_reply(unsigned version, const struct request *request,
		      const struct reply_header *header, XDR *results, struct response *response);

/* Ends the program, with the call's name and the meaning of the status. */
void nfs_fail_status(const struct request *request, uint32_t status) __attribute__((noreturn));

const char *nfs_status_text(uint32_t status);
