# These test the package and the installed files, which come from the plain build.
INSTALL_TESTS = tests/install/completion.sh tests/install/installed.sh tests/install/without.sh

if !SANITIZED
TESTS += $(INSTALL_TESTS)
endif

TESTS += tests/install/migrate.sh

EXTRA_DIST += tests/install/migrate.sh tests/install/standing-in.sh
EXTRA_DIST += $(INSTALL_TESTS) tests/install/root.sh
