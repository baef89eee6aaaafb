noinst_LIBRARIES += tools/ctl/libctl.a
tools_ctl_libctl_a_SOURCES = \
	tools/ctl/call_time.c tools/ctl/call_time.h \
	tools/ctl/history.c tools/ctl/history.h \
	tools/ctl/disks.c tools/ctl/disks.h \
	tools/ctl/interval.c tools/ctl/interval.h \
	tools/ctl/limits.c tools/ctl/limits.h \
	tools/ctl/load.c tools/ctl/load.h \
	tools/ctl/nfs4.c tools/ctl/nfs4.h \
	tools/ctl/query.c tools/ctl/query.h \
	tools/ctl/show.c tools/ctl/show.h \
	tools/ctl/snapshot.c tools/ctl/snapshot.h

sbin_PROGRAMS += shardnfsctl
shardnfsctl_SOURCES = \
	tools/ctl/advise.c \
	tools/ctl/commands.h \
	tools/ctl/draw.c tools/ctl/draw.h \
	tools/ctl/draw_files.c \
	tools/ctl/draw_heat.c \
	tools/ctl/draw_history.c \
	tools/ctl/drc.c \
	tools/ctl/failover.c \
	tools/ctl/files.c \
	tools/ctl/health.c \
	tools/ctl/invocation.c tools/ctl/invocation.h \
	tools/ctl/main.c \
	tools/ctl/migrate/equivalents.c \
	tools/ctl/migrate/exports.c \
	tools/ctl/migrate/keys.c \
	tools/ctl/migrate/left_behind.c \
	tools/ctl/migrate/migrate.c tools/ctl/migrate/migration.h \
	tools/ctl/migrate/nfs_conf.c tools/ctl/migrate/nfs_conf.h \
	tools/ctl/screen.c tools/ctl/screen.h \
	tools/ctl/stats.c \
	tools/ctl/top.c \
	tools/ctl/trace.c \
	tools/ctl/traffic.c tools/ctl/traffic.h \
	tools/ctl/watching.c tools/ctl/watching.h \
	tools/ctl/why.c
shardnfsctl_LDADD = tools/ctl/libctl.a server/exports/file/libfile.a server/exports/libexports.a \
	server/exports/clients/libclients.a server/exports/libdiagnostics.a server/base/libbase.a \
	$(TIRPC_LIBS) $(XXHASH_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(NCURSES_LIBS) $(GNUTLS_LIBS) -lm
if WITH_TLS
shardnfsctl_SOURCES += \
	tools/ctl/tls/authority.c tools/ctl/tls/authority.h \
	tools/ctl/tls/certificate.c tools/ctl/tls/certificate.h \
	tools/ctl/tls/directory.c tools/ctl/tls/directory.h \
	tools/ctl/tls/init.c \
	tools/ctl/tls/issue.c \
	tools/ctl/tls/issued.c tools/ctl/tls/issued.h \
	tools/ctl/tls/list.c \
	tools/ctl/tls/names.c tools/ctl/tls/names.h \
	tools/ctl/tls/pem.c tools/ctl/tls/pem.h \
	tools/ctl/tls/reload.c tools/ctl/tls/reload.h \
	tools/ctl/tls/revoke.c
else
shardnfsctl_SOURCES += tools/ctl/tls/absent.c
endif

sbin_PROGRAMS += shardnfs-exportfs
shardnfs_exportfs_SOURCES = \
	tools/exportfs/changes.c tools/exportfs/changes.h \
	tools/exportfs/listing.c tools/exportfs/listing.h \
	tools/exportfs/main.c \
	tools/exportfs/options.c tools/exportfs/options.h \
	tools/exportfs/server.c tools/exportfs/server.h
shardnfs_exportfs_LDADD = tools/ctl/libctl.a $(SERVER_LIBS) -lm

noinst_LIBRARIES += tools/bench/libbench.a
tools_bench_libbench_a_SOURCES = \
	tools/bench/client/builtin.c tools/bench/client/builtin.h \
	tools/bench/client/calls.c tools/bench/client/calls.h \
	tools/bench/client/client.h \
	tools/bench/client/engine.c tools/bench/client/engine.h \
	tools/bench/client/iostats.c tools/bench/client/iostats.h \
	tools/bench/client/message.c tools/bench/client/message.h \
	tools/bench/client/nfs.c tools/bench/client/nfs.h \
	tools/bench/client/nfs2.c \
	tools/bench/client/nfs3.c \
	tools/bench/client/nfs4.c \
	tools/bench/client/remount.c tools/bench/client/remount.h \
	tools/bench/client/request.h \
	tools/bench/client/rpc_socket.c tools/bench/client/rpc_socket.h \
	tools/bench/client/sessions.c tools/bench/client/sessions.h \
	tools/bench/client/syscalls.c \
	tools/bench/client/target.c tools/bench/client/target.h \
	tools/bench/common/confidence.c tools/bench/common/confidence.h \
	tools/bench/common/fail.c tools/bench/common/fail.h \
	tools/bench/common/grid.c tools/bench/common/grid.h \
	tools/bench/common/matrix.c tools/bench/common/matrix.h \
	tools/bench/common/parameters.c tools/bench/common/parameters.h \
	tools/bench/common/result.c tools/bench/common/result.h \
	tools/bench/common/statistics.c tools/bench/common/statistics.h \
	tools/bench/common/tree.c tools/bench/common/tree.h \
	tools/bench/common/trial.c tools/bench/common/trial.h \
	tools/bench/experiments/commands.h \
	tools/bench/experiments/compare.c \
	tools/bench/experiments/conclusions.c tools/bench/experiments/conclusions.h \
	tools/bench/experiments/estimate.c tools/bench/experiments/estimate.h \
	tools/bench/experiments/job.c tools/bench/experiments/job.h \
	tools/bench/experiments/pair.c tools/bench/experiments/pair.h \
	tools/bench/experiments/ranking.c tools/bench/experiments/ranking.h \
	tools/bench/experiments/resume.c tools/bench/experiments/resume.h \
	tools/bench/experiments/run.c \
	tools/bench/experiments/schedule.c tools/bench/experiments/schedule.h \
	tools/bench/experiments/sweep.c \
	tools/bench/experiments/sweep_report.c tools/bench/experiments/sweep_report.h \
	tools/bench/experiments/tune.c \
	tools/bench/reports/charts.c tools/bench/reports/charts.h \
	tools/bench/reports/csv.c \
	tools/bench/reports/html.c \
	tools/bench/reports/measurements.c \
	tools/bench/reports/plot.c tools/bench/reports/plot.h \
	tools/bench/reports/report.c tools/bench/reports/report.h \
	tools/bench/reports/table.c tools/bench/reports/table.h \
	tools/bench/reports/tabulate.c tools/bench/reports/tabulate.h \
	tools/bench/reports/terminal.c \
	tools/bench/reports/writers.h \
	tools/bench/testbed/cache_alone.c tools/bench/testbed/cache_alone.h \
	tools/bench/testbed/cgroup.c tools/bench/testbed/cgroup.h \
	tools/bench/testbed/daemon.c tools/bench/testbed/daemon.h \
	tools/bench/testbed/measure.c tools/bench/testbed/measure.h \
	tools/bench/testbed/other_work.c tools/bench/testbed/other_work.h \
	tools/bench/testbed/testbed.c tools/bench/testbed/testbed.h \
	tools/bench/testbed/warm_up.c \
	tools/bench/workloads/pattern.c tools/bench/workloads/pattern.h \
	tools/bench/workloads/workload.c tools/bench/workloads/workload.h

BENCH_LIBS = tools/bench/libbench.a tools/ctl/libctl.a server/rpc/librpc.a server/xdr/libxdr.a \
	server/base/libbase.a drc/libdrc.a \
	$(TIRPC_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(JEMALLOC_LIBS) -lm

bin_PROGRAMS = shardnfs-bench
shardnfs_bench_SOURCES = tools/bench/main.c
shardnfs_bench_LDADD = $(BENCH_LIBS)

check_PROGRAMS += bare-responder figures shardnfsd-uncounted slow-disk.so
figures_SOURCES = \
	tools/figures/builds.c \
	tools/figures/commands.h \
	tools/figures/figures.c tools/figures/figures.h \
	tools/figures/ganesha.c \
	tools/figures/kernel.c \
	tools/figures/limit.c \
	tools/figures/main.c \
	tools/figures/noise.c \
	tools/figures/open_files.c tools/figures/open_files.h \
	tools/figures/restarts.c \
	tools/figures/rounds.c tools/figures/rounds.h \
	tools/figures/rows.c tools/figures/rows.h \
	tools/figures/scaling.c \
	tools/figures/sizes.c \
	tools/figures/variants.c \
	tools/figures/versions.c \
	tools/figures/waits.c
if WITH_TLS
figures_SOURCES += tools/figures/tls.c tools/figures/tls_layer.c tools/figures/tls_layer.h \
	tools/figures/unread.c tools/figures/unread.h
else
figures_SOURCES += tools/figures/tls_absent.c
endif
figures_LDADD = $(BENCH_LIBS) $(GNUTLS_LIBS)
bare_responder_SOURCES = tools/figures/bare/bare.h tools/figures/bare/main.c \
	tools/figures/bare/procedures.c
bare_responder_LDADD = server/rpc/librpc.a server/xdr/libxdr.a server/base/libbase.a $(TIRPC_LIBS)
shardnfsd_uncounted_SOURCES = server/main.c tools/figures/uncounted.c
shardnfsd_uncounted_LDADD = $(shardnfsd_LDADD)
slow_disk_so_SOURCES = tools/figures/slow_disk.c
slow_disk_so_CFLAGS = -fPIC
slow_disk_so_LDFLAGS = -shared
slow_disk_so_LDADD =
if HAVE_FUSE
check_PROGRAMS += spinning-disk
endif
spinning_disk_SOURCES = tools/figures/spinning_disk.c
spinning_disk_LDADD = server/base/libbase.a $(FUSE_LIBS)

EXTRA_DIST += tools/armhf-sysroot tools/figures/in-guest tools/figures/with-spinning-disk
EXTRA_DIST += tools/common.sh tools/figures/with-ganesha tools/measure tools/lint tools/packages tools/run tools/soak tools/test
