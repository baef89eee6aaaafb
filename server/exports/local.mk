noinst_LIBRARIES += server/exports/libexports.a
server_exports_libexports_a_SOURCES = \
	server/exports/build.h \
	server/exports/client.c server/exports/client.h \
	server/exports/diagnostics.c server/exports/diagnostics.h \
	server/exports/draft.c server/exports/draft.h \
	server/exports/folders.c \
	server/exports/match.c \
	server/exports/names.c server/exports/names.h \
	server/exports/network.c server/exports/network.h \
	server/exports/options.h \
	server/exports/resolver.c server/exports/resolver.h \
	server/exports/spelling.c server/exports/spelling.h \
	server/exports/table.c server/exports/table.h
