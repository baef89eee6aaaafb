noinst_LIBRARIES += server/exports/clients/libclients.a
server_exports_clients_libclients_a_SOURCES = \
	server/exports/clients/client.c server/exports/clients/client.h \
	server/exports/clients/groups.c server/exports/clients/groups.h \
	server/exports/clients/match.c server/exports/clients/match.h \
	server/exports/clients/names.c server/exports/clients/names.h \
	server/exports/clients/network.c server/exports/clients/network.h \
	server/exports/clients/resolver.c server/exports/clients/resolver.h
