#include "tools/bench/nfs.h"

#include <errno.h>
#include <string.h>

#include "tools/bench/fail.h"

static const char *const names[] = {
	[ASK_GETATTR] = "GETATTR", [ASK_LOOKUP] = "LOOKUP", [ASK_READ] = "READ",
	[ASK_WRITE] = "WRITE",     [ASK_CREATE] = "CREATE", [ASK_MKDIR] = "MKDIR",
	[ASK_REMOVE] = "REMOVE",   [ASK_RMDIR] = "RMDIR",   [ASK_READDIR] = "READDIR",
	[ASK_COMMIT] = "COMMIT",   [ASK_SPACE] = "FSSTAT",  [ASK_SIZES] = "FSINFO",
};

void request_encode(unsigned version, uint32_t xid, const struct request *request,
		    struct message *message)
{
	uint32_t number =
		(version == 2 ? procedure_in_version2 : procedure_in_version3)(request->kind);
	XDR xdr;

	message_begin(message, &xdr, xid, (struct procedure){ NFS_PROGRAM, version, number });
	(version == 2 ? encode_version2 : encode_version3)(&xdr, request);
	message_end(message, &xdr);
	if (request->kind == ASK_WRITE)
		message_attach(message, request->data, request->length);
}

void answer_add_name(struct answer *answer, struct span name, uint64_t cookie)
{
	answer->names++;
	answer->cookie = cookie;
	if (answer->take_name)
		answer->take_name(answer->context, name);
}

void answer_decode(unsigned version, const struct request *request,
		   const struct reply_header *header, XDR *results, struct answer *answer)
{
	if (reply_refusal(header))
		fail("the server did not run %s of NFSv%u: %s", names[request->kind], version,
		     reply_refusal(header));
	if (!(version == 2 ? decode_version2 : decode_version3)(results, request, answer))
		fail("the server's reply to %s does not decode", names[request->kind]);
}

/* The statuses below 63 are the errno values that every Unix has. */
const char *status_text(uint32_t status)
{
	switch (status) {
	case NFS3ERR_ACCES:
	case NFS3ERR_PERM:
		return "permission denied: the export must admit this client, and its port "
		       "(`insecure`, unless this runs as root), and this user must be able to "
		       "write there after squashing";
	case NFS3ERR_ROFS:
		return "the export is read-only: add `rw`";
	case NFS3ERR_DQUOT:
		return strerror(EDQUOT);
	case NFS3ERR_STALE:
		return strerror(ESTALE);
	default:
		return status < NFS3ERR_NAMETOOLONG ? strerror((int)status)
						    : "an error of the protocol's own";
	}
}

void fail_with_status(const struct request *request, uint32_t status)
{
	fail("%s%s%s failed with status %u: %s", names[request->kind], request->name ? " of " : "",
	     request->name ? request->name : "", status, status_text(status));
}
