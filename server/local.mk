noinst_LIBRARIES += server/base/libbase.a
server_base_libbase_a_SOURCES = \
	server/base/address.c server/base/address.h \
	server/base/clock.h \
	server/base/counters.c server/base/counters.h \
	server/base/flags.c \
	server/base/latency.h \
	server/base/log.c server/base/log.h \
	server/base/memory.c server/base/memory.h \
	server/base/path.c server/base/path.h \
	server/base/settings.c server/base/settings.h \
	server/base/settings_file.c \
	server/base/state.c server/base/state.h \
	server/base/state_file.c \
	server/base/stripe.h \
	server/base/text.c server/base/text.h \
	server/base/traffic.c server/base/traffic.h \
	server/base/universal.c server/base/universal.h

noinst_LIBRARIES += server/xdr/libxdr.a
server_xdr_libxdr_a_SOURCES = \
	server/xdr/common.c server/xdr/common.h \
	server/xdr/mount.c server/xdr/mount.h \
	server/xdr/nfs2.c server/xdr/nfs2.h \
	server/xdr/nfs3.h \
	server/xdr/nfs3_args.c \
	server/xdr/nfs3_results.c \
	server/xdr/nlm.c server/xdr/nlm.h \
	server/xdr/nsm.c server/xdr/nsm.h \
	server/xdr/portmap.c server/xdr/portmap.h \
	server/xdr/rpc.c server/xdr/rpc.h

noinst_LIBRARIES += server/rpc/librpc.a
server_rpc_librpc_a_SOURCES = \
	server/rpc/accept.c \
	server/rpc/bypass.c server/rpc/bypass.h \
	server/rpc/call.h \
	server/rpc/dispatch.c \
	server/rpc/meter.c server/rpc/meter.h \
	server/rpc/outgoing.h \
	server/rpc/program.h \
	server/rpc/record.c server/rpc/record.h

noinst_LIBRARIES += server/exports/libexports.a
server_exports_libexports_a_SOURCES = \
	server/exports/admit.c \
	server/exports/attach.c server/exports/attach.h \
	server/exports/audit.c server/exports/audit.h \
	server/exports/bsd.c server/exports/bsd.h \
	server/exports/build.h \
	server/exports/client.c server/exports/client.h \
	server/exports/diagnostics.c server/exports/diagnostics.h \
	server/exports/draft.c server/exports/draft.h \
	server/exports/enter.c \
	server/exports/explain.c \
	server/exports/exports.c server/exports/exports.h \
	server/exports/file.c server/exports/file.h \
	server/exports/folders.c \
	server/exports/groups.c server/exports/groups.h \
	server/exports/handle.c server/exports/handle.h \
	server/exports/id_ranges.c server/exports/id_ranges.h \
	server/exports/internal.h \
	server/exports/line.c server/exports/line.h \
	server/exports/links.c server/exports/links.h \
	server/exports/match.c \
	server/exports/names.c server/exports/names.h \
	server/exports/network.c server/exports/network.h \
	server/exports/option_values.c server/exports/option_values.h \
	server/exports/options.h \
	server/exports/render.c server/exports/render.h \
	server/exports/resolver.c server/exports/resolver.h \
	server/exports/spelling.c server/exports/spelling.h \
	server/exports/survey.c \
	server/exports/table.c server/exports/table.h \
	server/exports/volumes.c server/exports/volumes.h \
	server/exports/words.c server/exports/words.h

noinst_LIBRARIES += server/ops/libops.a
server_ops_libops_a_SOURCES = \
	server/ops/data.c \
	server/ops/internal.h \
	server/ops/locking.c \
	server/ops/lookup.c \
	server/ops/make.c \
	server/ops/names.c \
	server/ops/ops.h \
	server/ops/request.c

noinst_LIBRARIES += server/locks/liblocks.a
server_locks_liblocks_a_SOURCES = \
	server/locks/files.c \
	server/locks/holders.c \
	server/locks/hosts.c server/locks/hosts.h \
	server/locks/internal.h \
	server/locks/locks.c server/locks/locks.h \
	server/locks/ranges.c server/locks/ranges.h \
	server/locks/requests.c \
	server/locks/roster.c server/locks/roster.h \
	server/locks/waiters.c

noinst_LIBRARIES += server/bridge/libbridge.a
server_bridge_libbridge_a_SOURCES = \
	server/bridge/bridge.c server/bridge/bridge.h

noinst_LIBRARIES += server/portmap/libportmap.a
server_portmap_libportmap_a_SOURCES = \
	server/portmap/portmap.c server/portmap/portmap.h \
	server/portmap/registry.c server/portmap/registry.h \
	server/portmap/rpcbind.c server/portmap/rpcbind.h

noinst_LIBRARIES += server/mount/libmount.a
server_mount_libmount_a_SOURCES = \
	server/mount/list.c server/mount/list.h \
	server/mount/mount.c server/mount/mount.h

noinst_LIBRARIES += server/nfs2/libnfs2.a
server_nfs2_libnfs2_a_SOURCES = \
	server/nfs2/change.c \
	server/nfs2/convert.c \
	server/nfs2/cookies.c server/nfs2/cookies.h \
	server/nfs2/internal.h \
	server/nfs2/list.c \
	server/nfs2/nfs2.h \
	server/nfs2/program.c \
	server/nfs2/read.c

noinst_LIBRARIES += server/nfs3/libnfs3.a
server_nfs3_libnfs3_a_SOURCES = \
	server/nfs3/change.c \
	server/nfs3/convert.c \
	server/nfs3/internal.h \
	server/nfs3/list.c \
	server/nfs3/nfs3.h \
	server/nfs3/program.c \
	server/nfs3/read.c

noinst_LIBRARIES += server/nlm/libnlm.a
server_nlm_libnlm_a_SOURCES = \
	server/nlm/callbacks.c \
	server/nlm/handlers.c \
	server/nlm/internal.h \
	server/nlm/nlm.h \
	server/nlm/program.c

noinst_LIBRARIES += server/nsm/libnsm.a
server_nsm_libnsm_a_SOURCES = \
	server/nsm/nsm.c server/nsm/nsm.h

noinst_LIBRARIES += server/net/libnet.a
server_net_libnet_a_SOURCES = \
	server/net/channel.c server/net/channel.h \
	server/net/connection.c server/net/connection.h \
	server/net/foreman.c \
	server/net/incoming.c \
	server/net/intake.c \
	server/net/internal.h \
	server/net/listen.c \
	server/net/loop.c \
	server/net/net.h \
	server/net/outbox.c server/net/outbox.h \
	server/net/outgoing.c \
	server/net/patience.c \
	server/net/pool.c server/net/pool.h \
	server/net/pool_internal.h \
	server/net/quota.c server/net/quota.h \
	server/net/strands.c server/net/strands.h \
	server/net/tcp.c \
	server/net/threads.c server/net/threads.h \
	server/net/udp.c \
	server/net/vigil.c server/net/vigil.h

noinst_LIBRARIES += server/daemon/libdaemon.a
server_daemon_libdaemon_a_SOURCES = \
	server/daemon/allocator.c \
	server/daemon/announce.c \
	server/daemon/audit.c \
	server/daemon/cache.c \
	server/daemon/daemon.h \
	server/daemon/discovery.c \
	server/daemon/files.c \
	server/daemon/loading.c \
	server/daemon/locking.c \
	server/daemon/ports.c \
	server/daemon/privileges.c \
	server/daemon/stop.c \
	server/daemon/systemd.c

noinst_LIBRARIES += server/admin/libadmin.a
server_admin_libadmin_a_SOURCES = \
	server/admin/commands.c server/admin/commands.h \
	server/admin/control.c server/admin/control.h \
	server/admin/locks.c \
	server/admin/metrics.c server/admin/metrics.h \
	server/admin/report.c server/admin/report.h \
	server/admin/stats.c server/admin/stats.h \
	server/admin/stats_cache.c \
	server/admin/stats_process.c

# Every layer, the upper ones first, and then what they stand on.
SERVER_LIBS = \
	server/admin/libadmin.a \
	server/daemon/libdaemon.a \
	server/net/libnet.a \
	server/nsm/libnsm.a \
	server/nlm/libnlm.a \
	server/nfs3/libnfs3.a \
	server/nfs2/libnfs2.a \
	server/mount/libmount.a \
	server/portmap/libportmap.a \
	server/bridge/libbridge.a \
	server/locks/liblocks.a \
	server/ops/libops.a \
	server/exports/libexports.a \
	server/rpc/librpc.a \
	server/xdr/libxdr.a \
	server/base/libbase.a \
	fsal/posix/libposix.a \
	fsal/libfsal.a \
	drc/libdrc.a \
	$(TIRPC_LIBS) $(EVENT_LIBS) $(XXHASH_LIBS) $(SODIUM_LIBS) $(JANSSON_LIBS) $(INIH_LIBS) \
	$(LMDB_LIBS)

sbin_PROGRAMS += shardnfsd
shardnfsd_SOURCES = server/main.c
shardnfsd_LDADD = $(SERVER_LIBS) $(JEMALLOC_LIBS)
