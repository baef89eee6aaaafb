noinst_LIBRARIES += server/base/libbase.a
server_base_libbase_a_SOURCES = \
	server/base/address.c server/base/address.h \
	server/base/clock.c server/base/clock.h \
	server/base/control_path.c server/base/control_path.h \
	server/base/counters.c server/base/counters.h \
	server/base/directory_check.c server/base/directory_check.h \
	server/base/disk_space.c server/base/disk_space.h \
	server/base/disk_task.c server/base/disk_task.h \
	server/base/disks.c server/base/disks.h \
	server/base/failures.c server/base/failures.h \
	server/base/fence.c server/base/fence.h \
	server/base/handover.c server/base/handover.h \
	server/base/hash_table.c server/base/hash_table.h \
	server/base/intent.c server/base/intent.h \
	server/base/key_report.h \
	server/base/latency.h \
	server/base/log.c server/base/log.h \
	server/base/memory.c server/base/memory.h \
	server/base/mount_table.c server/base/mount_table.h \
	server/base/notify.c server/base/notify.h \
	server/base/path.c server/base/path.h \
	server/base/settings.c server/base/settings.h \
	server/base/settings_file.c server/base/settings_file.h \
	server/base/settings_flags.c \
	server/base/settings_save.c \
	server/base/state_dir.c server/base/state_dir.h \
	server/base/state_file.c server/base/state_file.h \
	server/base/state_lock.c \
	server/base/store.c server/base/store.h \
	server/base/store_format.h \
	server/base/store_open.c \
	server/base/stripe.h \
	server/base/symlinks.c server/base/symlinks.h \
	server/base/text.c server/base/text.h \
	server/base/timeval.h \
	server/base/tls_files.h \
	server/base/tracing.c server/base/tracing.h \
	server/base/traffic.c server/base/traffic.h \
	server/base/universal.c server/base/universal.h \
	server/base/wait.h

noinst_LIBRARIES += server/xdr/libxdr.a
server_xdr_libxdr_a_SOURCES = \
	server/xdr/common.c server/xdr/common.h \
	server/xdr/mount.c server/xdr/mount.h \
	server/xdr/nfs2.c server/xdr/nfs2.h \
	server/xdr/nfs3.h \
	server/xdr/nfs3_args.c \
	server/xdr/nfs3_results.c \
	server/xdr/nfs4.h \
	server/xdr/nfs4_file_args.c \
	server/xdr/nfs4_numbers.h \
	server/xdr/nfs4_state_args.c \
	server/xdr/nfs4_types.c \
	server/xdr/nfsacl.c server/xdr/nfsacl.h \
	server/xdr/nlm.c server/xdr/nlm.h \
	server/xdr/nsm.c server/xdr/nsm.h \
	server/xdr/portmap.c server/xdr/portmap.h \
	server/xdr/rpc.c server/xdr/rpc.h \
	server/xdr/rquota.c server/xdr/rquota.h

noinst_LIBRARIES += server/rpc/librpc.a
server_rpc_librpc_a_SOURCES = \
	server/rpc/accept.c \
	server/rpc/call.h \
	server/rpc/dispatch.c \
	server/rpc/flavor.c server/rpc/flavor.h \
	server/rpc/meter.c server/rpc/meter.h \
	server/rpc/outgoing.h \
	server/rpc/program.h \
	server/rpc/record.c server/rpc/record.h \
	server/rpc/reply.c server/rpc/reply.h \
	server/rpc/saved_call.h \
	server/rpc/splice.c server/rpc/splice.h \
	server/rpc/transport.c server/rpc/transport.h \
	server/rpc/unfinished.c

# A library of its own, because everything else in exports/ uses it.
noinst_LIBRARIES += server/exports/libdiagnostics.a
server_exports_libdiagnostics_a_SOURCES = \
	server/exports/diagnostics.c server/exports/diagnostics.h

include server/exports/clients/local.mk
include server/exports/file/local.mk

noinst_LIBRARIES += server/exports/libexports.a
server_exports_libexports_a_SOURCES = \
	server/exports/access.h \
	server/exports/audit.c server/exports/audit.h \
	server/exports/decide.c \
	server/exports/explain.c \
	server/exports/exports.c server/exports/exports.h \
	server/exports/grant.c \
	server/exports/internal.h \
	server/exports/links.c \
	server/exports/options.h \
	server/exports/protections.c server/exports/protections.h \
	server/exports/render.c server/exports/render.h \
	server/exports/rule_index.c server/exports/rule_index.h \
	server/exports/table.c server/exports/table.h \
	server/exports/ways.c server/exports/ways.h

noinst_LIBRARIES += server/handles/libhandles.a
server_handles_libhandles_a_SOURCES = \
	server/handles/absent.c \
	server/handles/attach.c server/handles/attach.h \
	server/handles/awaited.c server/handles/awaited.h \
	server/handles/check_export.c \
	server/handles/enter.c \
	server/handles/handle.c server/handles/handle.h \
	server/handles/handles.c server/handles/handles.h \
	server/handles/internal.h \
	server/handles/relocate.c \
	server/handles/volumes.c server/handles/volumes.h

noinst_LIBRARIES += server/ops/libops.a
server_ops_libops_a_SOURCES = \
	server/ops/acl.c \
	server/ops/change.c \
	server/ops/data.c \
	server/ops/extents.c \
	server/ops/internal.h \
	server/ops/locking.c \
	server/ops/lookup.c \
	server/ops/make.c \
	server/ops/name_locks.c server/ops/name_locks.h \
	server/ops/names.c \
	server/ops/namespace.c server/ops/namespace.h \
	server/ops/object.c \
	server/ops/once.c server/ops/once.h \
	server/ops/once_attributes.c server/ops/once_data.c \
	server/ops/once_names.c \
	server/ops/ops.h \
	server/ops/pseudo.c server/ops/pseudo.h \
	server/ops/quota.c \
	server/ops/tracing.c \
	server/ops/xattrs.c

noinst_LIBRARIES += server/state/libstate.a
server_state_libstate_a_SOURCES = \
	server/state/change_clock.c \
	server/state/change_table.h \
	server/state/changes.c \
	server/state/client_table.c server/state/client_table.h \
	server/state/clients.c server/state/clients.h \
	server/state/delegations.c \
	server/state/file_table.c \
	server/state/grace.c server/state/grace.h \
	server/state/grace_files.c server/state/grace_files.h \
	server/state/holders.c \
	server/state/holdings.c server/state/holdings.h \
	server/state/hosts_file.c server/state/hosts_file.h \
	server/state/internal.h \
	server/state/lease_grace.c \
	server/state/lease_locks.c \
	server/state/lease_table.c server/state/lease_table.h \
	server/state/leases.h \
	server/state/limits.c \
	server/state/listing.c \
	server/state/locks.h \
	server/state/monitored_hosts.c server/state/monitored_hosts.h \
	server/state/opens.c \
	server/state/owners.c \
	server/state/pins.c \
	server/state/ranges.c server/state/ranges.h \
	server/state/reaper.c \
	server/state/reattach.c \
	server/state/records.c \
	server/state/records_file.c server/state/records_file.h \
	server/state/release.c \
	server/state/requests.c \
	server/state/restore.c \
	server/state/save.c server/state/saved.h \
	server/state/state.c server/state/state.h \
	server/state/waiters.c

noinst_LIBRARIES += server/protocols/common/libcommon.a
server_protocols_common_libcommon_a_SOURCES = \
	server/protocols/common/activity.c server/protocols/common/activity.h \
	server/protocols/common/nfs.c server/protocols/common/nfs.h \
	server/protocols/common/status_names.c server/protocols/common/status_names.h \
	server/protocols/common/versions.c server/protocols/common/versions.h

noinst_LIBRARIES += server/protocols/portmap/libportmap.a
server_protocols_portmap_libportmap_a_SOURCES = \
	server/protocols/portmap/portmap.c server/protocols/portmap/portmap.h \
	server/protocols/portmap/registry.c server/protocols/portmap/registry.h \
	server/protocols/portmap/rpcbind.c server/protocols/portmap/rpcbind.h

noinst_LIBRARIES += server/protocols/mount/libmount.a
server_protocols_mount_libmount_a_SOURCES = \
	server/protocols/mount/list.c server/protocols/mount/list.h \
	server/protocols/mount/mount.c server/protocols/mount/mount.h

noinst_LIBRARIES += server/protocols/nfs2/libnfs2.a
server_protocols_nfs2_libnfs2_a_SOURCES = \
	server/protocols/nfs2/change.c \
	server/protocols/nfs2/convert.c \
	server/protocols/nfs2/cookies.c server/protocols/nfs2/cookies.h \
	server/protocols/nfs2/internal.h \
	server/protocols/nfs2/list.c \
	server/protocols/nfs2/nfs2.h \
	server/protocols/nfs2/program.c \
	server/protocols/nfs2/read.c

noinst_LIBRARIES += server/protocols/nfs3/libnfs3.a
server_protocols_nfs3_libnfs3_a_SOURCES = \
	server/protocols/nfs3/change.c \
	server/protocols/nfs3/convert.c \
	server/protocols/nfs3/internal.h \
	server/protocols/nfs3/list.c \
	server/protocols/nfs3/nfs3.h \
	server/protocols/nfs3/program.c \
	server/protocols/nfs3/read.c

noinst_LIBRARIES += server/protocols/nfs4/libnfs4.a
server_protocols_nfs4_libnfs4_a_SOURCES = \
	server/protocols/nfs4/acl_from_posix.c \
	server/protocols/nfs4/acl_to_posix.c \
	server/protocols/nfs4/attributes.c server/protocols/nfs4/attributes.h \
	server/protocols/nfs4/callbacks.c \
	server/protocols/nfs4/clients.c server/protocols/nfs4/clients.h \
	server/protocols/nfs4/close.c \
	server/protocols/nfs4/common.c \
	server/protocols/nfs4/compound.h \
	server/protocols/nfs4/data.c \
	server/protocols/nfs4/durability.c \
	server/protocols/nfs4/exchange_id.c \
	server/protocols/nfs4/extents.c \
	server/protocols/nfs4/getattr.c \
	server/protocols/nfs4/handlers.h \
	server/protocols/nfs4/handles.c \
	server/protocols/nfs4/locks.c \
	server/protocols/nfs4/make.h \
	server/protocols/nfs4/names.c \
	server/protocols/nfs4/new_attributes.c \
	server/protocols/nfs4/nfs4.h \
	server/protocols/nfs4/open.c \
	server/protocols/nfs4/open_file.c \
	server/protocols/nfs4/opening.h \
	server/protocols/nfs4/operations.c server/protocols/nfs4/operations.h \
	server/protocols/nfs4/owners.c \
	server/protocols/nfs4/plan.c server/protocols/nfs4/plan.h \
	server/protocols/nfs4/principals.c \
	server/protocols/nfs4/program.c \
	server/protocols/nfs4/readdir.c \
	server/protocols/nfs4/restore.c \
	server/protocols/nfs4/save.c server/protocols/nfs4/saved.h \
	server/protocols/nfs4/seqids.c \
	server/protocols/nfs4/sequence.c \
	server/protocols/nfs4/server.c \
	server/protocols/nfs4/session_table.c \
	server/protocols/nfs4/sessions.c \
	server/protocols/nfs4/setclientid.c \
	server/protocols/nfs4/settle.c \
	server/protocols/nfs4/stateids.c \
	server/protocols/nfs4/tracing.c \
	server/protocols/nfs4/xattrs.c

noinst_LIBRARIES += server/protocols/nfsacl/libnfsacl.a
server_protocols_nfsacl_libnfsacl_a_SOURCES = \
	server/protocols/nfsacl/nfsacl.h \
	server/protocols/nfsacl/secattr.c server/protocols/nfsacl/secattr.h \
	server/protocols/nfsacl/version2.c \
	server/protocols/nfsacl/version3.c

noinst_LIBRARIES += server/protocols/rquota/librquota.a
server_protocols_rquota_librquota_a_SOURCES = \
	server/protocols/rquota/rquota.c server/protocols/rquota/rquota.h

noinst_LIBRARIES += server/protocols/nlm/libnlm.a
server_protocols_nlm_libnlm_a_SOURCES = \
	server/protocols/nlm/callbacks.c \
	server/protocols/nlm/handlers.c \
	server/protocols/nlm/internal.h \
	server/protocols/nlm/nlm.h \
	server/protocols/nlm/program.c

noinst_LIBRARIES += server/protocols/nsm/libnsm.a
server_protocols_nsm_libnsm_a_SOURCES = \
	server/protocols/nsm/nsm.c server/protocols/nsm/nsm.h

noinst_LIBRARIES += server/net/libnet.a
server_net_libnet_a_SOURCES = \
	server/net/autoscale.c \
	server/net/backchannel.c server/net/backchannel.h \
	server/net/busy_poll.c server/net/busy_poll.h \
	server/net/channel.c server/net/channel.h \
	server/net/connection.c server/net/connection.h \
	server/net/handshake.c \
	server/net/incoming.c \
	server/net/intake.c \
	server/net/internal.h \
	server/net/keyring.h \
	server/net/listen.c \
	server/net/loop.c \
	server/net/moving.c \
	server/net/net.c server/net/net.h \
	server/net/on_worker.c \
	server/net/ordered_queues.c server/net/ordered_queues.h \
	server/net/outbox.c server/net/outbox.h \
	server/net/outgoing_call.c server/net/outgoing_call.h \
	server/net/outgoing_queue.c \
	server/net/pool.c server/net/pool.h \
	server/net/quota.c server/net/quota.h \
	server/net/schedule.c \
	server/net/settle.c \
	server/net/tcp.c \
	server/net/threads.c server/net/threads.h \
	server/net/timeouts.c \
	server/net/udp.c \
	server/net/watchdog.c server/net/watchdog.h \
	server/net/workers.c server/net/workers.h

noinst_LIBRARIES += server/daemon/libdaemon.a
server_daemon_libdaemon_a_SOURCES = \
	server/daemon/active_file.c server/daemon/active_file.h \
	server/daemon/allocator.c \
	server/daemon/announce.c \
	server/daemon/audit.c \
	server/daemon/cache.c \
	server/daemon/connections.c server/daemon/connections.h \
	server/daemon/container.c \
	server/daemon/daemon.h \
	server/daemon/discovery.c \
	server/daemon/exit.c \
	server/daemon/failover.c \
	server/daemon/files.c \
	server/daemon/heartbeat.c server/daemon/heartbeat.h \
	server/daemon/key_files.c server/daemon/key_files.h \
	server/daemon/keys.c \
	server/daemon/live_settings.c \
	server/daemon/loading.c \
	server/daemon/operations.c \
	server/daemon/ports.c \
	server/daemon/privileges.c \
	server/daemon/restart.c \
	server/daemon/shared_mark.c server/daemon/shared_mark.h \
	server/daemon/side_thread.c server/daemon/side_thread.h \
	server/daemon/standby.c \
	server/daemon/stop.c \
	server/daemon/systemd.c \
	server/daemon/takeover.c \
	server/daemon/trial.c

noinst_LIBRARIES += server/admin/libadmin.a
server_admin_libadmin_a_SOURCES = \
	server/admin/answer.c server/admin/answer.h \
	server/admin/busiest.c server/admin/busiest.h \
	server/admin/clients.c \
	server/admin/commands.c server/admin/commands.h \
	server/admin/control.c server/admin/control.h \
	server/admin/control_socket.c server/admin/control_socket.h \
	server/admin/endpoint.c server/admin/endpoint.h \
	server/admin/exports.c \
	server/admin/failover.c \
	server/admin/files.c \
	server/admin/handlers.h \
	server/admin/locks.c \
	server/admin/lookups.c server/admin/lookups.h \
	server/admin/metrics.c server/admin/metrics.h \
	server/admin/permissions.c server/admin/permissions.h \
	server/admin/report.c server/admin/report.h \
	server/admin/stats.c server/admin/stats.h \
	server/admin/stats_cache.c \
	server/admin/stats_nfs4.c \
	server/admin/stats_process.c \
	server/admin/trace.c \
	server/admin/trace_filter.c server/admin/trace_filter.h \
	server/admin/watchers.c server/admin/watchers.h \
	server/admin/why.c \
	server/admin/why_user.c server/admin/why_user.h

include server/net/tls/local.mk
include server/rpc/kerberos/local.mk

# Every layer, the upper ones first, and then the libraries that they use.
SERVER_LIBS = \
	server/admin/libadmin.a \
	server/daemon/libdaemon.a \
	server/net/libnet.a \
	server/net/tls/libtls.a \
	server/protocols/nsm/libnsm.a \
	server/protocols/nlm/libnlm.a \
	server/protocols/rquota/librquota.a \
	server/protocols/nfsacl/libnfsacl.a \
	server/protocols/nfs4/libnfs4.a \
	server/protocols/nfs3/libnfs3.a \
	server/protocols/nfs2/libnfs2.a \
	server/protocols/mount/libmount.a \
	server/protocols/portmap/libportmap.a \
	server/protocols/common/libcommon.a \
	server/ops/libops.a \
	server/state/libstate.a \
	server/handles/libhandles.a \
	server/exports/file/libfile.a \
	server/exports/libexports.a \
	server/exports/clients/libclients.a \
	server/exports/libdiagnostics.a \
	server/rpc/kerberos/libkerberos.a \
	server/rpc/librpc.a \
	server/xdr/libxdr.a \
	server/base/libbase.a \
	fsal/posix/libposix.a \
	fsal/libfsal.a \
	drc/libdrc.a \
	$(TIRPC_LIBS) $(EVENT_LIBS) $(XXHASH_LIBS) $(SODIUM_LIBS) $(JANSSON_LIBS) $(INIH_LIBS) \
	$(LMDB_LIBS) $(ACL_LIBS) $(GNUTLS_LIBS) $(KERBEROS_LIBS)

sbin_PROGRAMS += shardnfsd
shardnfsd_SOURCES = server/main.c
shardnfsd_LDADD = $(SERVER_LIBS) $(JEMALLOC_LIBS)
