#include "tools/bench/client/sessions.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/client/calls.h"

/* It is no failure of the run, as a server may serve a path in version 3 and not in 4. */
static bool refuse(const struct builtin *self, uint32_t status, char why[REASON_SIZE])
{
	bool denied = status == NFS4ERR_ACCESS || status == NFS4ERR_PERM;

	snprintf(why, REASON_SIZE, "the server refuses to mount the path with NFSv%s: %s",
		 trial_version_name(self->version),
		 denied ? "the export must admit this client, and its port (`insecure`)"
			: nfs_status_text(status));
	return false;
}

/*
 * Every mount of a target has the same name and a new verifier. To the server that is a client
 * which has rebooted, so the mount that cleans up after a failure also frees the opens that were
 * left.
 */
static bool get_client_id(struct builtin *self, struct response *response, char why[REASON_SIZE])
{
	struct request request = { REQUEST_EXCHANGE_ID, .name = self->client.target->directory };

	arc4random_buf(&request.verifier, sizeof(request.verifier));

	const char *rejection = calls_try(self, self->connections, request, response);

	if (!rejection && response->status == NFS4ERR_MINOR_VERS_MISMATCH)
		rejection = "it does not serve that minor version";
	if (rejection) {
		snprintf(why, REASON_SIZE, "the server takes no NFSv%s: %s",
			 trial_version_name(self->version), rejection);
		return false;
	}
	return !response->status || refuse(self, response->status, why);
}

static bool create_session(struct builtin *self, struct connection *connection, uint32_t sequence,
			   char why[REASON_SIZE])
{
	uint32_t slots = (uint32_t)self->client.trial->in_flight;
	struct request request = { REQUEST_CREATE_SESSION, .offset = sequence, .length = slots };
	struct session *session = &connection->session;
	struct response response = { 0 };
	const char *rejection = calls_try(self, connection, request, &response);

	if (rejection || response.status) {
		snprintf(why, REASON_SIZE, "the server gives no session to connection %td: %s",
			 connection - self->connections + 1,
			 rejection ? rejection : nfs_status_text(response.status));
		return false;
	}
	session->id = response.session.id;
	session->slots = slots;
	session->sequences = must_calloc(slots, sizeof(*session->sequences));
	builtin_limit_sizes(self, &response);
	if (response.session.slots < slots)
		snprintf(why, REASON_SIZE,
			 "a session of NFSv%s has at most %u calls in flight here",
			 trial_version_name(self->version), response.session.slots);
	return response.session.slots >= slots;
}

static bool find_root(struct builtin *self, char why[REASON_SIZE])
{
	const char *rest = self->client.target->export_path;
	struct response response = { 0 };
	char name[NAME_MAX + 1];
	const char *rejection = calls_try(self, self->connections,
					  (struct request){ .kind = REQUEST_ROOT }, &response);

	while (!rejection && !response.status && *(rest += strspn(rest, "/"))) {
		struct span component = { rest, (uint32_t)strcspn(rest, "/") };

		if (!span_to_text(component, name, sizeof(name)))
			return refuse(self, NFS4ERR_NAMETOOLONG, why);
		rest += component.length;
		self->root = response.file;
		rejection = calls_try(self, self->connections,
				      (struct request){ REQUEST_LOOKUP, &self->root, .name = name },
				      &response);
	}
	self->root = response.file;
	if (rejection || response.status)
		return refuse(self, rejection ? NFS4ERR_ACCESS : response.status, why);
	return true;
}

bool sessions_begin(struct builtin *self, char why[REASON_SIZE])
{
	struct response identity = { 0 };

	if (!get_client_id(self, &identity, why))
		return false;
	for (unsigned i = 0; i < self->client.trial->connections; i++) {
		self->connections[i].session.clientid = identity.session.clientid;
		if (!create_session(self, &self->connections[i], identity.first_sequence + i, why))
			return false;
	}
	calls_make(self, self->connections, (struct request){ .kind = REQUEST_RECLAIM_COMPLETE },
		   &(struct response){ 0 });
	return find_root(self, why);
}

void sessions_end(struct builtin *self)
{
	bool is_confirmed = self->connections[0].session.sequences != NULL;

	for (struct connection *each = self->connections;
	     each < self->connections + self->client.trial->connections; each++) {
		if (each->session.sequences)
			calls_make(self, each, (struct request){ .kind = REQUEST_DESTROY_SESSION },
				   &(struct response){ 0 });
		free(each->session.sequences);
		each->session.sequences = NULL;
	}
	if (is_confirmed)
		calls_make(self, self->connections,
			   (struct request){ .kind = REQUEST_DESTROY_CLIENTID },
			   &(struct response){ 0 });
}
