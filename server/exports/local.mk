noinst_LIBRARIES += server/exports/libexports.a
server_exports_libexports_a_SOURCES = \
	server/exports/table.h
