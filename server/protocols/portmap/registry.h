/*
 * The portmapper's table of which RPC program listens on which port. Any thread may call these
 * functions, and none waits for I/O.
 */
#pragma once

#include <stddef.h>

#include "server/base/universal.h"

/* A protocol and an address family, named by a netid of RFC 5665. */
struct registry_transport {
	const char *netid;
	bool stream;
	bool v4;
};

enum {
	REGISTRY_TRANSPORTS = 4
};

extern const struct registry_transport registry_transports[REGISTRY_TRANSPORTS];

const struct registry_transport *registry_transport_of(bool stream, bool v4);

/* Returns NULL if the netid is not tcp, udp, tcp6 or udp6. */
const struct registry_transport *registry_transport_named(const char *netid, size_t length);

struct registration {
	uint32_t program;
	uint32_t version;
	const struct registry_transport *transport;
	uint16_t port;
	enum {
		BY_DAEMON,
		BY_ROOT,
		BY_ANYONE
	} owner; /* an owner may remove its own entries and those of the owners listed after it */
};

enum {
	REGISTRATIONS_MAX = 256
};

struct registrations {
	struct registration items[REGISTRATIONS_MAX];
	size_t count;
};

struct registry;

struct registry *registry_new(void);
void registry_free(struct registry *registry);

/* Returns false if the same service is registered on another port, or the registry is full. */
bool registry_set(struct registry *registry, const struct registration *wanted);

/* A NULL transport means all transports. Returns false if nothing was removed. */
bool registry_unset(struct registry *registry, const struct registration *unwanted);

/*
 * Returns the port, or 0. Unless `exact` is set, it falls back to another version of the program,
 * whose server will tell the client which versions it supports.
 */
uint16_t registry_port(struct registry *registry, uint32_t program, uint32_t version,
		       const struct registry_transport *transport, bool exact);

void registry_copy(struct registry *registry, struct registrations *copy);

/* Returns the wildcard address with the registration's port. */
struct universal_text registry_universal_address(const struct registration *registration);
