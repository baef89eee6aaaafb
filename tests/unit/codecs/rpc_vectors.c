#include "server/xdr/mount.h"
#include "server/xdr/portmap.h"
#include "server/xdr/rpc.h"
#include "tests/unit/codecs/codecs.h"

/* clang-format off */
#define ACCEPTED_HEX "00000007 00000001 00000000 00000000 00000000 "
#define DENIED_HEX "00000007 00000001 00000001 "

const struct vector rpc_vectors[] = {
	/* RFC 5531, section 9 and appendix A */
	VECTOR_OF(call_start, call_header, "fffffffe 00000000 00000002 000186a3 00000003 00000015",
		  .xid = 0xfffffffe, .rpc_version = 2, .program = NFS_PROGRAM,
		  .version = NFS3_VERSION, .procedure = NFS3_COMMIT),
	VECTOR_OF(call_start, call_header, "00000007 00000000 00000003", 7, .rpc_version = 3),
	VECTOR(rpc_auth, "00000001 00000002 61620000", AUTH_SYS, SPAN("ab")),
	VECTOR(authsys, "00000009 00000003 61736800 000003e8 00000064 00000002 00000004 00000018",
	       .stamp = 9, SPAN("ash"), .uid = 1000, .gid = 100, 2, { 4, 24 }),
	VECTOR(reply_header, ACCEPTED_HEX "00000000", 7, MSG_ACCEPTED, .stat = SUCCESS),
	VECTOR(reply_header, ACCEPTED_HEX "00000004", 7, MSG_ACCEPTED, .stat = GARBAGE_ARGS),
	VECTOR(reply_header, ACCEPTED_HEX "00000002 00000003 00000004",
	       7, MSG_ACCEPTED, PROG_MISMATCH, .low = 3, .high = 4),
	VECTOR(reply_header, DENIED_HEX "00000000 00000002 00000003",
	       7, MSG_DENIED, RPC_MISMATCH, .low = 2, .high = 3),
	VECTOR(reply_header, DENIED_HEX "00000001 00000005",
	       7, MSG_DENIED, AUTH_ERROR, .auth_stat = AUTH_TOOWEAK),

	/* RFC 1813, appendix I */
	VECTOR(dirpath, "00000004 2f737276", SPAN("/srv")),
	VECTOR(mountres3, "00000000 00000004 01020304 00000002 00000001 00000000",
	       MNT3_OK, { 4, { 1, 2, 3, 4 } }, 2, { AUTH_SYS, AUTH_NONE }),
	VECTOR(mountres3, "0000000d", .status = MNT3ERR_ACCES),
	VECTOR(mountbody, "00000003 61736800 00000001 2f000000",
	       .hostname = SPAN("ash"), .directory = SPAN("/")),

	/* RFC 1833 */
	VECTOR(mapping, "000186a5 00000003 00000006 00000801",
	       .program = MOUNT_PROGRAM, .version = 3, .protocol = 6, .port = 2049),
	VECTOR(binding, "000186a3 00000003 00000003 74637000 00000006 3a3a2e38 2e310000 "
	       "00000001 30000000", .program = NFS_PROGRAM, .version = 3, .netid = SPAN("tcp"),
	       .address = SPAN("::.8.1"), .owner = SPAN("0")),
	VECTOR(binding_detail, "00000006 3a3a2e38 2e310000 00000004 74637036 00000003 "
	       "00000005 696e6574 36000000 00000003 74637000", .address = SPAN("::.8.1"),
	       .netid = SPAN("tcp6"), 3, .family = SPAN("inet6"), .protocol = SPAN("tcp")),
	VECTOR(universal_address, "00000000", SPAN("")),
	VECTOR(transport_address, "00000010 00000002 61620000", 16, SPAN("ab")),
	VECTOR(indirect_call, "000186a5 00000002 00000000 00000000",
	       .program = MOUNT_PROGRAM, .version = 2, .procedure = MOUNT_NULL),
	VECTOR(indirect_result2, "00000801 00000004 61626364", 2049, SPAN("abcd")),
	VECTOR(indirect_result3, "00000006 3a3a2e38 2e310000 00000000",
	       .address = SPAN("::.8.1"), .results = SPAN("")),
	{ 0 },
};
/* clang-format on */
