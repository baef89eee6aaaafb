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

/* Flavors, and the pseudo-flavors of RFC 2623 */
enum {
	FLAVOR_RPCSEC_GSS = 6,
	FLAVOR_TLS = 7,
	FLAVOR_KRB5 = 390003,
	FLAVOR_KRB5I,
	FLAVOR_KRB5P,
};

/* auth_stat, from RFC 5531 */
enum {
	BAD_CREDENTIAL = 1,
	REJECTED_CREDENTIAL = 2,
	BAD_VERIFIER = 3,
	TOO_WEAK = 5,
};
