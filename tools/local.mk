sbin_PROGRAMS += shardnfsctl
shardnfsctl_SOURCES = \
	tools/ctl/advise.c \
	tools/ctl/ask.c tools/ctl/ask.h \
	tools/ctl/commands.h \
	tools/ctl/drc.c \
	tools/ctl/figures.c tools/ctl/figures.h \
	tools/ctl/main.c \
	tools/ctl/screen.c tools/ctl/screen.h \
	tools/ctl/stats.c \
	tools/ctl/top.c
shardnfsctl_LDADD = server/base/libbase.a $(XXHASH_LIBS) $(JANSSON_LIBS) $(NCURSES_LIBS) -lm

noinst_PROGRAMS = drc-bench
drc_bench_SOURCES = \
	tools/bench/benchmarks.h \
	tools/bench/cache.c \
	tools/bench/client.c tools/bench/client.h \
	tools/bench/contests.c \
	tools/bench/main.c \
	tools/bench/rounds.c tools/bench/rounds.h \
	tools/bench/server.c tools/bench/server.h
drc_bench_LDADD = $(SERVER_LIBS) $(JEMALLOC_LIBS)

check_PROGRAMS += shardnfsd-uncounted slow-disk.so
shardnfsd_uncounted_SOURCES = server/main.c tools/bench/uncounted.c
shardnfsd_uncounted_LDADD = $(shardnfsd_LDADD)
slow_disk_so_SOURCES = tools/bench/slow_disk.c
slow_disk_so_CFLAGS = -fPIC
slow_disk_so_LDFLAGS = -shared
slow_disk_so_LDADD =

.PHONY: bench
bench: drc-bench shardnfsd shardnfsd-uncounted slow-disk.so
	./drc-bench cache
	for contest in writes counters threads; do \
		./drc-bench $$contest . "$${TMPDIR:-/var/tmp}" || exit; \
	done

EXTRA_DIST += tools/common.sh tools/lint tools/packages tools/run tools/test
