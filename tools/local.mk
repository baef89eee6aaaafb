noinst_LIBRARIES += tools/ctl/libctl.a
tools_ctl_libctl_a_SOURCES = \
	tools/ctl/ask.c tools/ctl/ask.h \
	tools/ctl/figures.c tools/ctl/figures.h

sbin_PROGRAMS += shardnfsctl
shardnfsctl_SOURCES = \
	tools/ctl/advise.c \
	tools/ctl/commands.h \
	tools/ctl/drc.c \
	tools/ctl/main.c \
	tools/ctl/screen.c tools/ctl/screen.h \
	tools/ctl/stats.c \
	tools/ctl/top.c
shardnfsctl_LDADD = tools/ctl/libctl.a server/base/libbase.a \
	$(XXHASH_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) $(NCURSES_LIBS) -lm

noinst_LIBRARIES += tools/bench/libbench.a
tools_bench_libbench_a_SOURCES = \
	tools/bench/builtin.c tools/bench/builtin.h \
	tools/bench/cache.c tools/bench/cache.h \
	tools/bench/cgroup.c tools/bench/cgroup.h \
	tools/bench/charts.c \
	tools/bench/client.h \
	tools/bench/compare.c \
	tools/bench/csv.c \
	tools/bench/daemon.c tools/bench/daemon.h \
	tools/bench/engine.c \
	tools/bench/estimate.c \
	tools/bench/fail.c tools/bench/fail.h \
	tools/bench/directory.c \
	tools/bench/grid.c tools/bench/grid.h \
	tools/bench/html.c \
	tools/bench/job.c tools/bench/job.h \
	tools/bench/link.c tools/bench/link.h \
	tools/bench/measure.c \
	tools/bench/nfs.c tools/bench/nfs.h \
	tools/bench/nfs2.c \
	tools/bench/nfs3.c \
	tools/bench/pattern.c tools/bench/pattern.h \
	tools/bench/plan.c tools/bench/plan.h \
	tools/bench/remount.c \
	tools/bench/report.c tools/bench/report.h \
	tools/bench/result.c tools/bench/result.h \
	tools/bench/resume.c tools/bench/resume.h \
	tools/bench/site.c tools/bench/site.h \
	tools/bench/sweep.c \
	tools/bench/tables.c \
	tools/bench/tally.c tools/bench/tally.h \
	tools/bench/terminal.c \
	tools/bench/testbed.c tools/bench/testbed.h \
	tools/bench/trial.c tools/bench/trial.h \
	tools/bench/tune.c \
	tools/bench/workload.c tools/bench/workload.h

BENCH_LIBS = tools/bench/libbench.a tools/ctl/libctl.a server/rpc/librpc.a server/xdr/libxdr.a \
	server/base/libbase.a drc/libdrc.a \
	$(TIRPC_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(JEMALLOC_LIBS) -lm

bin_PROGRAMS = shardnfs-bench
shardnfs_bench_SOURCES = tools/bench/main.c
shardnfs_bench_LDADD = $(BENCH_LIBS)

check_PROGRAMS += figures shardnfsd-uncounted slow-disk.so
figures_SOURCES = \
	tools/figures/builds.c \
	tools/figures/contests.c \
	tools/figures/figures.h \
	tools/figures/growth.c \
	tools/figures/main.c \
	tools/figures/peer.c \
	tools/figures/rows.c tools/figures/rows.h
figures_LDADD = $(BENCH_LIBS)
shardnfsd_uncounted_SOURCES = server/main.c tools/figures/uncounted.c
shardnfsd_uncounted_LDADD = $(shardnfsd_LDADD)
slow_disk_so_SOURCES = tools/figures/slow_disk.c
slow_disk_so_CFLAGS = -fPIC
slow_disk_so_LDFLAGS = -shared
slow_disk_so_LDADD =

EXTRA_DIST += tools/common.sh tools/figures/with-ganesha tools/measure tools/lint tools/packages tools/run tools/soak tools/test
