TESTS += tests/tls/authority.sh
EXTRA_DIST += tests/tls/authority.sh
