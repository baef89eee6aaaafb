/* For a build without Kerberos. */
#include "tests/fuzz/target.h"

const struct fuzz_target kerberos_target = { .name = "kerberos" };
const struct fuzz_target keytab_target = { .name = "keytab" };
