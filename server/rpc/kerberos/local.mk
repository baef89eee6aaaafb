noinst_LIBRARIES += server/rpc/kerberos/libkerberos.a
server_rpc_kerberos_libkerberos_a_SOURCES = server/rpc/kerberos/kerberos.h

if WITH_KERBEROS
server_rpc_kerberos_libkerberos_a_SOURCES += \
	server/rpc/kerberos/contexts.c \
	server/rpc/kerberos/establish.c \
	server/rpc/kerberos/flavor.c \
	server/rpc/kerberos/internal.h \
	server/rpc/kerberos/keytab.c \
	server/rpc/kerberos/repeats.c \
	server/rpc/kerberos/users.c \
	server/rpc/kerberos/window.c \
	server/rpc/kerberos/window.h \
	server/rpc/kerberos/wrap.c
else
server_rpc_kerberos_libkerberos_a_SOURCES += server/rpc/kerberos/absent.c
endif
