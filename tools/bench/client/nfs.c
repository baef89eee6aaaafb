#include "tools/bench/client/nfs.h"

#include <errno.h>
#include <string.h>

#include "tools/bench/common/fail.h"

static const char *const names[] = {
	[REQUEST_GETATTR] = "GETATTR", [REQUEST_LOOKUP] = "LOOKUP", [REQUEST_READ] = "READ",
	[REQUEST_WRITE] = "WRITE",     [REQUEST_CREATE] = "CREATE", [REQUEST_MKDIR] = "MKDIR",
	[REQUEST_REMOVE] = "REMOVE",   [REQUEST_RMDIR] = "RMDIR",   [REQUEST_READDIR] = "READDIR",
	[REQUEST_COMMIT] = "COMMIT",   [REQUEST_FSSTAT] = "FSSTAT", [REQUEST_FSINFO] = "FSINFO",
};

void nfs_encode_call(unsigned version, uint32_t xid, const struct request *request,
		     struct message *message)
{
	uint32_t number = (version == 2 ? nfs2_procedure : nfs3_procedure)(request->kind);
	XDR xdr;

	message_begin(message, &xdr, xid, (struct procedure){ NFS_PROGRAM, version, number });
	(version == 2 ? nfs2_encode : nfs3_encode)(&xdr, request);
	message_end(message, &xdr);
	if (request->kind == REQUEST_WRITE)
		message_attach(message, request->data, request->length);
}

void nfs_decode_reply(unsigned version, const struct request *request,
		      const struct reply_header *header, XDR *results, struct response *response)
{
	if (message_reply_error(header))
		fail("the server did not run %s of NFSv%u: %s", names[request->kind], version,
		     message_reply_error(header));
	if (!(version == 2 ? nfs2_decode : nfs3_decode)(results, request, response))
		fail("the server's reply to %s does not decode", names[request->kind]);
}

/* The statuses below 63 are the errno values that every Unix has. */
const char *nfs_status_text(uint32_t status)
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

void nfs_fail_status(const struct request *request, uint32_t status)
{
	fail("%s%s%s failed with status %u: %s", names[request->kind], request->name ? " of " : "",
	     request->name ? request->name : "", status, nfs_status_text(status));
}
