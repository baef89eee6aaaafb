#!/bin/bash
# Stands in for the tests that cannot be built, so that their absence shows.
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

test_needs "Check and libnfs for every test in C: install check and libnfs-dev, and configure again" false
