# These judge the programs as users get them.
INSTALL_TESTS = tests/install/completion.sh tests/install/installed.sh

if !SANITIZED
TESTS += $(INSTALL_TESTS)
endif

EXTRA_DIST += $(INSTALL_TESTS) tests/install/root.sh
