noinst_LIBRARIES += server/exports/libexports.a
server_exports_libexports_a_SOURCES = \
	server/exports/audit.c server/exports/audit.h \
	server/exports/bsd.c server/exports/bsd.h \
	server/exports/build.h \
	server/exports/client.c server/exports/client.h \
	server/exports/diagnostics.c server/exports/diagnostics.h \
	server/exports/draft.c server/exports/draft.h \
	server/exports/file.c server/exports/file.h \
	server/exports/folders.c \
	server/exports/line.c server/exports/line.h \
	server/exports/match.c \
	server/exports/names.c server/exports/names.h \
	server/exports/network.c server/exports/network.h \
	server/exports/option_values.c server/exports/option_values.h \
	server/exports/options.h \
	server/exports/render.c server/exports/render.h \
	server/exports/resolver.c server/exports/resolver.h \
	server/exports/spelling.c server/exports/spelling.h \
	server/exports/table.c server/exports/table.h \
	server/exports/words.c server/exports/words.h
