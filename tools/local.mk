sbin_PROGRAMS += shardnfsctl
shardnfsctl_SOURCES = tools/ctl/ask.c tools/ctl/ask.h tools/ctl/main.c
shardnfsctl_LDADD = server/base/libbase.a $(XXHASH_LIBS) $(JANSSON_LIBS)
