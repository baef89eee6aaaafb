sbin_PROGRAMS += shardnfsctl
shardnfsctl_SOURCES = tools/ctl/ask.c tools/ctl/ask.h tools/ctl/main.c
shardnfsctl_LDADD = server/base/libbase.a $(XXHASH_LIBS) $(JANSSON_LIBS)

noinst_PROGRAMS = drc-bench
drc_bench_SOURCES = \
	tools/bench/benchmarks.h \
	tools/bench/cache.c \
	tools/bench/client.c tools/bench/client.h \
	tools/bench/main.c \
	tools/bench/rounds.c tools/bench/rounds.h \
	tools/bench/writes.c
drc_bench_LDADD = $(SERVER_LIBS) $(JEMALLOC_LIBS)

.PHONY: bench
bench: drc-bench shardnfsd
	./drc-bench cache
	./drc-bench writes ./shardnfsd "$${TMPDIR:-/var/tmp}"
