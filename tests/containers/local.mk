CONTAINER_TESTS = tests/containers/health.sh tests/containers/state-warning.sh
TESTS += $(CONTAINER_TESTS)

# The image has a build of its own.
if !SANITIZED
TESTS += tests/containers/image.sh
endif

EXTRA_DIST += $(CONTAINER_TESTS) tests/containers/build-image tests/containers/image.sh \
	tests/containers/podman.sh
