#include "tools/bench/client/nfs.h"

#include <errno.h>
#include <string.h>

#include "tools/bench/common/fail.h"

static const char *const names[] = {
	[REQUEST_GETATTR] = "GETATTR",
	[REQUEST_LOOKUP] = "LOOKUP",
	[REQUEST_READ] = "READ",
	[REQUEST_WRITE] = "WRITE",
	[REQUEST_CREATE] = "CREATE",
	[REQUEST_MKDIR] = "MKDIR",
	[REQUEST_REMOVE] = "REMOVE",
	[REQUEST_RMDIR] = "RMDIR",
	[REQUEST_READDIR] = "READDIR",
	[REQUEST_READDIRPLUS] = "READDIRPLUS",
	[REQUEST_SETATTR] = "SETATTR",
	[REQUEST_COMMIT] = "COMMIT",
	[REQUEST_FSSTAT] = "FSSTAT",
	[REQUEST_FSINFO] = "FSINFO",
	[REQUEST_OPEN] = "OPEN",
	[REQUEST_CLOSE] = "CLOSE",
	[REQUEST_ROOT] = "PUTROOTFH",
	[REQUEST_EXCHANGE_ID] = "EXCHANGE_ID",
	[REQUEST_CREATE_SESSION] = "CREATE_SESSION",
	[REQUEST_RECLAIM_COMPLETE] = "RECLAIM_COMPLETE",
	[REQUEST_DESTROY_SESSION] = "DESTROY_SESSION",
	[REQUEST_DESTROY_CLIENTID] = "DESTROY_CLIENTID",
};

struct procedure nfs_program(enum nfs_version version)
{
	return (struct procedure){ NFS_PROGRAM,
				   version == NFS_2   ? 2
				   : version == NFS_3 ? 3
						      : 4,
				   0 };
}

void nfs_encode_call(enum nfs_version version, uint32_t xid, const struct request *request,
		     struct message *message)
{
	struct procedure procedure = nfs_program(version);
	uint32_t data_position;
	XDR xdr;

	if (version >= NFS_4_1) {
		procedure.number = NFS4_COMPOUND;
		message_begin(message, &xdr, xid, procedure);
		data_position = nfs4_encode(&xdr, version == NFS_4_1 ? 1 : 2, request);
	} else {
		procedure.number =
			(version == NFS_2 ? nfs2_procedure : nfs3_procedure)(request->kind);
		message_begin(message, &xdr, xid, procedure);
		(version == NFS_2 ? nfs2_encode : nfs3_encode)(&xdr, request);
		data_position = xdr_getpos(&xdr);
	}
	message_end(message, &xdr);
	if (request->kind == REQUEST_WRITE)
		message_attach(message, data_position, request->data, request->length);
}

void nfs_decode_reply(enum nfs_version version, const struct request *request,
		      const struct reply_header *header, XDR *results, struct response *response)
{
	static bool (*const decoders[])(XDR *, const struct request *, struct response *) = {
		[NFS_2] = nfs2_decode,
		[NFS_3] = nfs3_decode,
		[NFS_4_1] = nfs4_decode,
		[NFS_4_2] = nfs4_decode,
	};

	if (message_reply_error(header))
		nfs_fail_rejected(version, request, message_reply_error(header));
	if (!decoders[version](results, request, response))
		fail("the server's reply to %s does not decode", names[request->kind]);
	if (response->took_slot && request->session->sequences)
		request->session->sequences[request->slot]++;
}

/* NFS4ERR_DELAY is version 3's JUKEBOX. A client id is busy while a late duplicate still runs. */
bool nfs_says_try_later(uint32_t status)
{
	return status == NFS4ERR_DELAY || status == NFS4ERR_GRACE ||
	       status == NFS4ERR_RETRY_UNCACHED_REP || status == NFS4ERR_CLIENTID_BUSY;
}

void nfs_fail_rejected(enum nfs_version version, const struct request *request, const char *why)
{
	fail("the server did not run %s of NFSv%s: %s", names[request->kind],
	     trial_version_name(version), why);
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
	case NFS3ERR_NAMETOOLONG:
		return strerror(ENAMETOOLONG);
	case NFS4ERR_DELAY:
		return "it keeps asking to try later";
	case NFS4ERR_GRACE:
		return "it is still in its grace period";
	case NFS4ERR_BADSESSION:
	case NFS4ERR_EXPIRED:
	case NFS4ERR_STALE_CLIENTID:
		return "the server has restarted, or has ended this client's lease";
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
