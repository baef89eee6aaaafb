noinst_LIBRARIES += server/net/tls/libtls.a
server_net_tls_libtls_a_SOURCES = server/net/tls/tls.h

if WITH_TLS
server_net_tls_libtls_a_SOURCES += \
	server/net/tls/certificate.c \
	server/net/tls/internal.h \
	server/net/tls/keys.c \
	server/net/tls/library.h \
	server/net/tls/peer.c \
	server/net/tls/records.c \
	server/net/tls/session.c
else
server_net_tls_libtls_a_SOURCES += server/net/tls/absent.c
endif
