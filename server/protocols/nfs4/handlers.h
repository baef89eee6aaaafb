/*
 * The handlers of the operations, by the file that defines them. Each returns its status, and with
 * NFS4_OK has encoded the rest of its result. Its row in operations.c makes sure of the room.
 */
#pragma once

#include "server/protocols/nfs4/compound.h"

/* handles.c */
uint32_t nfs4_putfh(struct compound *compound, const struct span *args);
uint32_t nfs4_putrootfh(struct compound *compound, const struct nothing *args);
uint32_t nfs4_getfh(struct compound *compound, const struct nothing *args);
uint32_t nfs4_savefh(struct compound *compound, const struct nothing *args);
uint32_t nfs4_restorefh(struct compound *compound, const struct nothing *args);
uint32_t nfs4_lookup(struct compound *compound, const struct span *args);
uint32_t nfs4_lookupp(struct compound *compound, const struct nothing *args);
uint32_t nfs4_secinfo(struct compound *compound, const struct span *args);
uint32_t nfs4_secinfo_no_name(struct compound *compound, const struct word *args);

/* getattr.c */
uint32_t nfs4_getattr(struct compound *compound, const struct bitmap4 *args);
uint32_t nfs4_verify_attrs(struct compound *compound, const struct fattr4 *args);
uint32_t nfs4_nverify_attrs(struct compound *compound, const struct fattr4 *args);
uint32_t nfs4_check_access(struct compound *compound, const struct word *args);
uint32_t nfs4_readlink(struct compound *compound, const struct nothing *args);

/* readdir.c */
uint32_t nfs4_readdir(struct compound *compound, const struct readdir4args *args);

/* data.c */
uint32_t nfs4_read(struct compound *compound, const struct read4args *args);
uint32_t nfs4_read_plus(struct compound *compound, const struct read4args *args);
uint32_t nfs4_write(struct compound *compound, const struct write4args *args);
uint32_t nfs4_commit(struct compound *compound, const struct commit4args *args);

/* extents.c */
uint32_t nfs4_seek(struct compound *compound, const struct seek4args *args);
uint32_t nfs4_allocate(struct compound *compound, const struct allocate4args *args);
uint32_t nfs4_deallocate(struct compound *compound, const struct allocate4args *args);
uint32_t nfs4_copy(struct compound *compound, const struct copy4args *args);
uint32_t nfs4_clone(struct compound *compound, const struct clone4args *args);

/* xattrs.c */
uint32_t nfs4_getxattr(struct compound *compound, const struct span *args);
uint32_t nfs4_listxattrs(struct compound *compound, const struct listxattrs4args *args);
uint32_t nfs4_setxattr(struct compound *compound, const struct setxattr4args *args);
uint32_t nfs4_removexattr(struct compound *compound, const struct span *args);

/* names.c */
uint32_t nfs4_setattr(struct compound *compound, const struct setattr4args *args);
uint32_t nfs4_create(struct compound *compound, const struct create4args *args);
uint32_t nfs4_remove(struct compound *compound, const struct span *args);
uint32_t nfs4_rename(struct compound *compound, const struct rename4args *args);
uint32_t nfs4_link(struct compound *compound, const struct span *args);

/* open.c */
uint32_t nfs4_open(struct compound *compound, const struct open4args *args);

/* close.c */
uint32_t nfs4_open_confirm(struct compound *compound, const struct close4args *args);
uint32_t nfs4_open_downgrade(struct compound *compound, const struct close4args *args);
uint32_t nfs4_close(struct compound *compound, const struct close4args *args);
uint32_t nfs4_delegreturn(struct compound *compound, const struct stateid4 *args);
uint32_t nfs4_free_stateid(struct compound *compound, const struct stateid4 *args);
uint32_t nfs4_test_stateid(struct compound *compound, const struct test_stateid4args *args);

/* locks.c */
uint32_t nfs4_lock(struct compound *compound, const struct lock4args *args);
uint32_t nfs4_lockt(struct compound *compound, const struct lockt4args *args);
uint32_t nfs4_locku(struct compound *compound, const struct locku4args *args);
uint32_t nfs4_release_lockowner(struct compound *compound, const struct state_owner4 *args);

/* setclientid.c */
uint32_t nfs4_setclientid(struct compound *compound, const struct setclientid4args *args);
uint32_t nfs4_setclientid_confirm(struct compound *compound,
				  const struct setclientid_confirm4args *args);
uint32_t nfs4_renew(struct compound *compound, const struct clientid4args *args);

/* exchange_id.c */
uint32_t nfs4_exchange_id(struct compound *compound, const struct exchange_id4args *args);
uint32_t nfs4_destroy_clientid(struct compound *compound, const struct clientid4args *args);
uint32_t nfs4_reclaim_complete(struct compound *compound, const struct reclaim_complete4args *args);
uint32_t nfs4_set_ssv(struct compound *compound, const struct set_ssv4args *args);

/* sessions.c */
uint32_t nfs4_create_session(struct compound *compound, const struct create_session4args *args);
uint32_t nfs4_destroy_session(struct compound *compound, const struct sessionid4 *args);
uint32_t nfs4_bind_conn_to_session(struct compound *compound,
				   const struct bind_conn_to_session4args *args);
uint32_t nfs4_backchannel_ctl(struct compound *compound, const struct backchannel_ctl4args *args);

/* sequence.c */
uint32_t nfs4_sequence(struct compound *compound, const struct sequence4args *args);
