/* The protocols' constants, from libnfs, so that they cannot share a mistake with the daemon's. */
#pragma once

#include <stdint.h>
#include <sys/time.h>

/* The other headers of libnfs need this one first. */
#include <nfsc/libnfs.h>

#include <nfsc/libnfs-raw-mount.h>
#include <nfsc/libnfs-raw-nfs.h>
#include <nfsc/libnfs-raw-portmap.h>
#include <nfsc/libnfs-raw.h>

/* auth_stat, from RFC 5531 */
enum {
	BAD_CREDENTIAL = 1,
	REJECTED_CREDENTIAL = 2,
	BAD_VERIFIER = 3,
	TOO_WEAK = 5,
};
