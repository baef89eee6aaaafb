check_PROGRAMS += tests/soak/soak.test
TESTS += tests/soak/soak.test

tests_soak_soak_test_SOURCES = \
	tests/soak/scoreboard.c tests/soak/scoreboard.h \
	tests/soak/clients.c tests/soak/clients.h \
	tests/soak/data.c \
	tests/soak/gauges.c tests/soak/gauges.h \
	tests/soak/connection.c tests/soak/connection.h \
	tests/soak/names.c \
	tests/soak/operator.c tests/soak/operator.h \
	tests/soak/soak.c \
	tests/soak/version4.c tests/soak/version4.h \
	tests/soak/work.h
tests_soak_soak_test_LDADD = $(WIRE_LIBS) tools/bench/libbench.a server/base/libbase.a \
	$(XXHASH_LIBS)
