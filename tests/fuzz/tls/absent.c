/* For a build without TLS. */
#include "tests/fuzz/target.h"

const struct fuzz_target certificates_target = { .name = "certificates" };
const struct fuzz_target tls_target = { .name = "tls" };
