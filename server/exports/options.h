/* The options of exports(5), as they apply to a call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum export_flavor {
	EXPORT_AUTH_NONE,
	EXPORT_AUTH_SYS,
	EXPORT_KRB5,
	EXPORT_KRB5I,
	EXPORT_KRB5P,
	EXPORT_FLAVORS,
};

static inline bool export_is_kerberos(enum export_flavor flavor)
{
	return flavor >= EXPORT_KRB5;
}

/* The choices of xprtsec=. */
enum export_transport {
	EXPORT_CLEAR,
	EXPORT_TLS,
	EXPORT_MTLS, /* the client has shown a certificate */
	EXPORT_TRANSPORTS,
};

/* As sec= and xprtsec= spell them. */
extern const char *const export_flavor_names[EXPORT_FLAVORS];
extern const char *const export_transport_names[EXPORT_TRANSPORTS];

/* The options that can differ between the flavors of a sec= list. */
struct export_rights {
	bool allowed;
	bool writable;
	bool root_squash;
	bool all_squash;
};

enum {
	EXPORT_FSID_MAX = 33,
	EXPORT_ANY_TRANSPORT = (1 << EXPORT_TRANSPORTS) - 1,
};

/* Holds no pointers, so that a call can keep a copy while the table is replaced. */
struct export_options {
	struct export_rights rights[EXPORT_FLAVORS];
	uint8_t flavors[EXPORT_FLAVORS]; /* those that are allowed, in the order in which they are
					    offered */
	uint8_t flavor_count;
	uint8_t transports; /* a bit for each that is allowed */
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
};

/* The fsid= that identifies the export's filesystem, or "". */
static inline const char *export_own_fsid(const struct export_options *options)
{
	return options->fsid_is_taken ? "" : options->fsid;
}

static inline bool export_allows_transport(const struct export_options *options,
					   enum export_transport transport)
{
	return options->transports >> transport & 1;
}

static inline bool export_needs_kerberos(const struct export_options *options)
{
	return !options->rights[EXPORT_AUTH_SYS].allowed &&
	       !options->rights[EXPORT_AUTH_NONE].allowed;
}

/* The flavor that describes a rule to its owner: AUTH_SYS if that is allowed, or else the first. */
static inline enum export_flavor export_usual_flavor(const struct export_options *options)
{
	return options->rights[EXPORT_AUTH_SYS].allowed ? EXPORT_AUTH_SYS : options->flavors[0];
}

static inline const struct export_rights *export_usual_rights(const struct export_options *options)
{
	return &options->rights[export_usual_flavor(options)];
}
