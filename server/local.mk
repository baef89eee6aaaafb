noinst_LIBRARIES += server/base/libbase.a
server_base_libbase_a_SOURCES = \
	server/base/address.c server/base/address.h \
	server/base/clock.h \
	server/base/log.c server/base/log.h \
	server/base/memory.c server/base/memory.h \
	server/base/text.c server/base/text.h

# Every layer, the upper ones first, and then what they stand on.
SERVER_LIBS = \
	server/exports/libexports.a \
	server/base/libbase.a \
	$(TIRPC_LIBS) $(EVENT_LIBS) $(XXHASH_LIBS) $(SODIUM_LIBS) $(JANSSON_LIBS)
