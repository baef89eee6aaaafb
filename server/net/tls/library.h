/*
 * GnuTLS's headers. On a 32-bit machine the library may have a narrower time_t than this program
 * (see server/base/timeval.h), so its functions are declared with the width that they really have.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#if LIBRARY_TIME_T_SIZE == 4
#define time_t int32_t
#define LIBRARY_TIME_MAX 2145830400 /* the end of 2037, after which it reads no date */
#else
#define LIBRARY_TIME_MAX INT64_MAX
#endif

#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>

typedef time_t library_time;

#undef time_t
