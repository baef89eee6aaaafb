/* The options of exports(5), as they apply to a call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum export_flavor {
	EXPORT_AUTH_NONE,
	EXPORT_AUTH_SYS,
	EXPORT_FLAVORS,
};

/* The options that can differ between the flavors of a sec= list. */
struct export_rights {
	bool allowed; /* also false if the rule requires Kerberos or TLS */
	bool writable;
	bool root_squash;
	bool all_squash;
};

enum {
	EXPORT_FSID_MAX = 33,
	EXPORT_UNMET_MAX = sizeof("sec=krb5:krb5i:krb5p"),
};

/* Holds no pointers, so that a call can keep a copy while the table is replaced. */
struct export_options {
	struct export_rights rights[EXPORT_FLAVORS];
	uint32_t anonuid;
	uint32_t anongid;
	bool secure;
	bool async;
	bool crossmnt;
	bool nohide;
	bool nordirplus;
	bool insecure_locks;
	bool no_acl;
	bool fsid_is_taken; /* an earlier export has the same `fsid`, and keeps it */
	char fsid[EXPORT_FSID_MAX]; /* empty, a decimal number, or a UUID as 32 hex digits */
	char unmet[EXPORT_UNMET_MAX]; /* the sec= or xprtsec= that denies every flavor, or empty */
};

/* The fsid= that identifies the export's filesystem, or "". */
static inline const char *export_own_fsid(const struct export_options *options)
{
	return options->fsid_is_taken ? "" : options->fsid;
}

/* The rights that describe a rule to its owner: those of AUTH_SYS, if that is allowed. */
static inline const struct export_rights *export_usual_rights(const struct export_options *options)
{
	bool sys = options->rights[EXPORT_AUTH_SYS].allowed;

	return &options->rights[sys ? EXPORT_AUTH_SYS : EXPORT_AUTH_NONE];
}
