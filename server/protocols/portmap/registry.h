/* Which program listens where. Any thread may call anything here, and nothing blocks. */
#pragma once

#include <stddef.h>

#include "server/base/universal.h"

/* A netid of RFC 5665. */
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

/* NULL if it is none of ours. */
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
	} owner; /* each may remove what those after it set */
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

/* False if the place is taken by another port, or the registry is full. */
bool registry_set(struct registry *registry, const struct registration *wanted);

/* For every transport if that is NULL. False if nothing was removed. */
bool registry_unset(struct registry *registry, const struct registration *unwanted);

/* 0 if there is none. Unless `exact`, another version will do: its server tells the right range. */
uint16_t registry_port(struct registry *registry, uint32_t program, uint32_t version,
		       const struct registry_transport *transport, bool exact);

void registry_copy(struct registry *registry, struct registrations *copy);

struct universal_text registry_universal_address(const struct registration *registration);
