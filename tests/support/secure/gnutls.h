/* GnuTLS, for the files of this directory. */
#pragma once

#include <gnutls/gnutls.h>
#include <string.h>

#include "tests/support/wire/basics.h"

/* As must() is for a system call. */
#define must_tls(call) \
	do { \
		int tls_result = (call); \
		require(tls_result >= 0, "%s: %s", #call, gnutls_strerror(tls_result)); \
	} while (0)

#define DATUM(text) (&(gnutls_datum_t){ (unsigned char *)(text), (unsigned)strlen(text) })
