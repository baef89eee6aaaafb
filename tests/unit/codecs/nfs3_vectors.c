/* RFC 1813, sections 2.6 and 3.3. No two fields of a type hold the same number. */
#include "server/xdr/nfs3.h"
#include "tests/unit/codecs/codecs.h"

/* clang-format off */
#define NO "00000000 "
#define YES "00000001 "
#define OK_HEX "00000000 "
#define STALE_HEX "00000046 "

#define FH { 5, { 0xf1, 0xf2, 0xf3, 0xf4, 0xf5 } }
#define FH_HEX "00000005 f1f2f3f4 f5000000 "

#define WHERE { FH, SPAN("a\0b") }
#define WHERE_HEX FH_HEX "00000003 61006200 "

#define FATTR { .type = NF3LNK, .mode = 0755, .nlink = 2, .uid = 3, .gid = 4, \
	.size = 0x600000007, .used = 8, .rdev = { .major = 9, .minor = 10 }, .fsid = 11, \
	.fileid = 0xf00000000000000c, .atime = { .seconds = 13, .nseconds = 14 }, \
	.mtime = { 15, 16 }, .ctime = { 17, 18 } }
#define FATTR_HEX "00000005 000001ed 00000002 00000003 00000004 0000000600000007 " \
	"0000000000000008 00000009 0000000a 000000000000000b f00000000000000c " \
	"0000000d 0000000e 0000000f 00000010 00000011 00000012 "

#define POST { true, FATTR }
#define POST_HEX YES FATTR_HEX

#define WCC { { true, .size = 32, .mtime = { 33, 34 }, .ctime = { 35, 36 } }, POST }
#define WCC_HEX YES "0000000000000020 00000021 00000022 00000023 00000024 " POST_HEX

#define SATTR { true, true, true, true, .mode = 0644, .uid = 48, .gid = 49, .size = 0x3200000033, \
	.atime = { .how = SET_TO_SERVER_TIME }, .mtime = { SET_TO_CLIENT_TIME, { 52, 53 } } }
#define SATTR_HEX YES "000001a4" YES "00000030" YES "00000031" YES "0000003200000033 " \
	"00000001 00000002 00000034 00000035 "
#define NO_SATTR_HEX NO NO NO NO "00000000 00000000 "

#define RANGE { FH, .offset = 0x100000002, .count = 3 }
#define RANGE_HEX FH_HEX "0000000100000002 00000003 "

#define LISTING { FH, .cookie = 0x8000000000000001, .cookieverf = 2, .count = 4096 }
#define LISTING_HEX FH_HEX "8000000000000001 0000000000000002 00001000 "

#define ENTRY { .fileid = 1, SPAN("name"), .cookie = 0x200000003 }
#define ENTRY_HEX "0000000000000001 00000004 6e616d65 0000000200000003 "

#define VERIFIER 0x8182838485868788
#define VERIFIER_HEX "8182838485868788"

const struct vector nfs3_vectors[] = {
	VECTOR(nfs_fh3, "00000000", .length = 0),
	VECTOR(diropargs3, FH_HEX "00000000", FH, SPAN("")),
	VECTOR(setattr3args, FH_HEX NO_SATTR_HEX NO, .object = FH),
	VECTOR(setattr3args, FH_HEX SATTR_HEX YES "00000007 00000008", FH, SATTR, true, { 7, 8 }),
	VECTOR(setattr3args, FH_HEX NO NO YES "00000007" NO "00000000 00000000" NO,
	       FH, .new_attributes = { .set_gid = true, .gid = 7 }),
	VECTOR(access3args, FH_HEX "00000021", FH, ACCESS3_READ | ACCESS3_EXECUTE),
	VECTOR(write3args, RANGE_HEX "00000002 00000003 78797a00", RANGE, FILE_SYNC, SPAN("xyz")),
	VECTOR(create3args, WHERE_HEX "00000000" SATTR_HEX, WHERE, UNCHECKED, .attributes = SATTR),
	VECTOR(create3args, WHERE_HEX "00000001" NO_SATTR_HEX, WHERE, .mode = GUARDED),
	VECTOR(create3args, WHERE_HEX "00000002" VERIFIER_HEX,
	       WHERE, EXCLUSIVE, .verifier = VERIFIER),
	VECTOR(mkdir3args, WHERE_HEX SATTR_HEX, WHERE, SATTR),
	VECTOR(symlink3args, WHERE_HEX SATTR_HEX "00000002 2e2e0000", WHERE, SATTR, SPAN("..")),
	VECTOR(mknod3args, WHERE_HEX "00000001", WHERE, .type = NF3REG),
	VECTOR(mknod3args, WHERE_HEX "00000003" SATTR_HEX "00000008 00000009",
	       WHERE, NF3BLK, SATTR, { 8, 9 }),
	VECTOR(mknod3args, WHERE_HEX "00000004" SATTR_HEX "00000008 00000009",
	       WHERE, NF3CHR, SATTR, { 8, 9 }),
	VECTOR(mknod3args, WHERE_HEX "00000006" SATTR_HEX, WHERE, NF3SOCK, .attributes = SATTR),
	VECTOR(mknod3args, WHERE_HEX "00000007" SATTR_HEX, WHERE, NF3FIFO, .attributes = SATTR),
	VECTOR(rename3args, WHERE_HEX FH_HEX "00000001 7a000000", WHERE, .to = { FH, SPAN("z") }),
	VECTOR(link3args, "00000001 aa000000" WHERE_HEX, { 1, { 0xaa } }, WHERE),
	VECTOR(readdirplus3args, LISTING_HEX "00008000", LISTING, .maxcount = 32768),

	VECTOR(getattr3res, OK_HEX FATTR_HEX, NFS3_OK, FATTR),
	VECTOR(getattr3res, STALE_HEX, NFS3ERR_STALE, FATTR),
	VECTOR(wccstat3, OK_HEX WCC_HEX, NFS3_OK, WCC),
	VECTOR(wccstat3, "00002712" NO POST_HEX, NFS3ERR_NOT_SYNC, .wcc.after = POST),
	VECTOR(lookup3res, OK_HEX FH_HEX POST_HEX NO, NFS3_OK, FH, .attributes = POST),
	VECTOR(lookup3res, "00000002" POST_HEX, NFS3ERR_NOENT, FH, .dir_attributes = POST),
	VECTOR(access3res, OK_HEX POST_HEX "0000001e", NFS3_OK, POST,
	       ACCESS3_LOOKUP | ACCESS3_MODIFY | ACCESS3_EXTEND | ACCESS3_DELETE),
	VECTOR(access3res, STALE_HEX NO, .status = NFS3ERR_STALE),
	VECTOR(readlink3res, OK_HEX NO "00000001 2f000000", NFS3_OK, .target = SPAN("/")),
	VECTOR(readlink3res, "00000016" POST_HEX, NFS3ERR_INVAL, .attributes = POST),
	VECTOR(read3res, OK_HEX POST_HEX "00000005" YES "00000005 68656c6c 6f000000",
	       NFS3_OK, POST, 5, true, SPAN("hello")),
	VECTOR(read3res, "00000015" POST_HEX, NFS3ERR_ISDIR, .attributes = POST),
	VECTOR(write3res, OK_HEX WCC_HEX "00000009 00000001" VERIFIER_HEX,
	       NFS3_OK, WCC, .count = 9, .committed = DATA_SYNC, VERIFIER),
	VECTOR(write3res, "0000001c" NO NO, .status = NFS3ERR_NOSPC),
	VECTOR(create3res, OK_HEX YES FH_HEX POST_HEX WCC_HEX, NFS3_OK, { true, FH }, POST, WCC),
	VECTOR(create3res, OK_HEX NO NO NO NO, .status = NFS3_OK),
	VECTOR(create3res, "00000011" WCC_HEX, NFS3ERR_EXIST, { true, FH }, POST, WCC),
	VECTOR(rename3res, "00000012" WCC_HEX NO NO, NFS3ERR_XDEV, .from_wcc = WCC),
	VECTOR(link3res, "0000001f" NO WCC_HEX, NFS3ERR_MLINK, .dir_wcc = WCC),
	VECTOR(entryplus3, ENTRY_HEX POST_HEX YES FH_HEX, ENTRY, POST, { true, FH }),
	VECTOR(entryplus3, ENTRY_HEX NO NO, .entry = ENTRY),
	VECTOR(readdir3res, "00002715" POST_HEX, NFS3ERR_TOOSMALL, .attributes = POST),
	VECTOR(fsstat3res, OK_HEX NO "0000000000000001 0000000000000002 0000000000000003 "
	       "0000000000000004 0000000000000005 0000000000000006 00000007",
	       .tbytes = 1, .fbytes = 2, .abytes = 3, .tfiles = 4, .ffiles = 5, .afiles = 6,
	       .invarsec = 7),
	VECTOR(fsstat3res, STALE_HEX NO, .status = NFS3ERR_STALE),
	VECTOR(fsinfo3res, OK_HEX NO "00000001 00000002 00000003 00000004 00000005 00000006 "
	       "00000007 0000000000000008 00000009 0000000a 0000001b",
	       .rtmax = 1, .rtpref = 2, .rtmult = 3, .wtmax = 4, .wtpref = 5, .wtmult = 6,
	       .dtpref = 7, .maxfilesize = 8, .time_delta = { 9, 10 },
	       .properties = FSF3_LINK | FSF3_SYMLINK | FSF3_HOMOGENEOUS | FSF3_CANSETTIME),
	VECTOR(fsinfo3res, STALE_HEX NO, .status = NFS3ERR_STALE),
	VECTOR(pathconf3res, OK_HEX NO "00000008 000000ff" YES YES NO NO,
	       .linkmax = 8, .name_max = 255, .no_trunc = true, .chown_restricted = true),
	VECTOR(pathconf3res, OK_HEX NO "00000008 000000ff" NO YES NO YES,
	       .linkmax = 8, .name_max = 255, .chown_restricted = true, .case_preserving = true),
	VECTOR(pathconf3res, STALE_HEX NO, .status = NFS3ERR_STALE),
	VECTOR(commit3res, OK_HEX WCC_HEX VERIFIER_HEX, NFS3_OK, WCC, VERIFIER),
	VECTOR(commit3res, "00000005" WCC_HEX, NFS3ERR_IO, WCC, VERIFIER),
	{ 0 },
};
/* clang-format on */
