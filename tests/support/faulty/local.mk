# The daemon, with the fault-injecting back end around the real one.
check_PROGRAMS += shardnfsd-faulty
shardnfsd_faulty_SOURCES = \
	$(shardnfsd_SOURCES) \
	tests/support/faulty/backend.c tests/support/faulty/backend.h \
	tests/support/faulty/daemon.c \
	tests/support/faulty/rules.c tests/support/faulty/rules.h
shardnfsd_faulty_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=fsal_posix_new
shardnfsd_faulty_LDADD = $(shardnfsd_LDADD)

check_LIBRARIES += tests/support/faulty/libfaulty.a
tests_support_faulty_libfaulty_a_SOURCES = \
	tests/support/faulty/faulty.c tests/support/faulty/faulty.h
EXTRA_tests_support_faulty_libfaulty_a_DEPENDENCIES = shardnfsd-faulty$(EXEEXT)

# For a test that starts it, in place of WIRE_LIBS or BOX_LIBS.
FAULTY_LIBS = tests/support/faulty/libfaulty.a $(BOX_LIBS)
