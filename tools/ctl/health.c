/* shardnfsctl health: whether the daemon answers, for a container's health check. */
#include <errno.h>
#include <rpc/rpc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/disks.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"
#include "tools/ctl/snapshot.h"

enum {
	NFS_PROGRAM = 100003,
	STEP_SECONDS = 5, /* for the control socket, for connecting, and for the call */
	UDP_RETRY_MS = 1000,
};

struct endpoint {
	struct address address;
	const char *transport;
	int version;
};

static bool read_endpoint(json_t *answer, struct endpoint *endpoint)
{
	const char *address;
	json_int_t scope;
	int port;

	if (json_unpack(answer, "{s:{s:s, s:I, s:i, s:s, s:i}}", "endpoint", "address", &address,
			"scope", &scope, "port", &port, "transport", &endpoint->transport,
			"version", &endpoint->version) != 0 ||
	    !address_parse(address, &endpoint->address))
		return false;
	endpoint->address.scope = (uint32_t)scope;
	endpoint->address.port = (uint16_t)port;
	return true;
}

/* xdr_void() is declared without the parameters with which it is called. */
static bool_t no_data(XDR *xdr, ...)
{
	(void)xdr;
	return TRUE;
}

/* Returns NULL if the NULL procedure is answered, or else a constant text that says why not. */
static const char *call_null(int fd, const struct endpoint *endpoint, bool tcp)
{
	const struct timeval limit = { .tv_sec = STEP_SECONDS };
	struct timeval retry = timeval_for_library(UDP_RETRY_MS);
	union socket_address to;
	socklen_t length = address_to_socket(&endpoint->address, &to);
	const struct netbuf server = { length, length, &to };
	rpcvers_t version = (rpcvers_t)endpoint->version;

	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) != 0 ||
	    connect(fd, &to.any, length) != 0)
		return strerror(errno == EINPROGRESS ? ETIMEDOUT : errno);

	CLIENT *client = tcp ? clnt_vc_create(fd, &server, NFS_PROGRAM, version, 0, 0)
			     : clnt_dg_create(fd, &server, NFS_PROGRAM, version, 0, 0);

	if (!client)
		return clnt_sperrno(rpc_createerr.cf_stat);
	if (!tcp)
		clnt_control(client, CLSET_RETRY_TIMEOUT, (char *)&retry);

	enum clnt_stat status = clnt_call(client, NULLPROC, no_data, NULL, no_data, NULL,
					  timeval_for_library(STEP_SECONDS * 1000));

	clnt_destroy(client);
	return status == RPC_SUCCESS ? NULL : clnt_sperrno(status);
}

/* These two return NULL if all is well, or else the cause, for the caller to free. */
static char *check_port(const struct endpoint *endpoint)
{
	bool tcp = strcmp(endpoint->transport, "tcp") == 0;
	int fd = socket(address_is_v4(&endpoint->address) ? AF_INET : AF_INET6,
			(tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
	const char *failure = fd < 0 ? strerror(errno) : call_null(fd, endpoint, tcp);

	if (fd >= 0)
		close(fd);
	if (!failure)
		return NULL;
	return must_format("NFS does not answer on %s port %u of %s: %s", tcp ? "TCP" : "UDP",
			   endpoint->address.port, address_show(&endpoint->address).text, failure);
}

static char *check_daemon(const char *state_dir, json_t **answer)
{
	struct endpoint endpoint;

	*answer = query_within(state_dir, (const char *[]){ "health" }, 1, STEP_SECONDS);
	if (!*answer && errno == ENODATA)
		return must_format("the daemon gave no answer on its control socket within %d s",
				   STEP_SECONDS);
	if (!*answer)
		return must_format("no daemon answers on the control socket: %s", strerror(errno));

	const char *error = json_string_value(json_object_get(*answer, "error"));

	if (error && !json_object_get(*answer, "misuse"))
		return must_format("%.*s", (int)strcspn(error, "\n"), error);
	if (!read_endpoint(*answer, &endpoint))
		return must_strdup("the daemon does not tell its port: it may be of an older "
				   "release, so restart it");
	return check_port(&endpoint);
}

/*
 * Such a disk does not make the daemon unhealthy. A restart would not bring the disk back, and
 * would interrupt the clients of all the others.
 */
static json_t *disk_warnings(json_t *answer)
{
	json_t *warnings = must(json_array());
	const char *mount_point;
	json_t *disk;

	json_object_foreach (snapshot_find(answer, "stats.disks"), mount_point, disk) {
		char *trouble = disk_trouble(mount_point, disk);

		if (trouble)
			json_array_append_new(warnings, json_string(trouble));
		free(trouble);
	}
	return warnings;
}

int ctl_health(const struct invocation *invocation)
{
	json_t *answer;
	char *cause = check_daemon(invocation->state_dir, &answer);
	json_t *warnings = disk_warnings(answer);
	json_t *report = must(json_pack("{s:b, s:s?, s:o}", "healthy", !cause, "cause", cause,
					"warnings", warnings));
	int status = cause ? EXIT_FAILURE : EXIT_SUCCESS;

	if (invocation->json) {
		show_json(report);
	} else {
		if (cause)
			printf("unhealthy: %s\n", cause);
		else
			puts("healthy");
		for (size_t i = 0; i < json_array_size(warnings); i++)
			printf("warning: %s\n", json_string_value(json_array_get(warnings, i)));
	}
	json_decref(report);
	json_decref(answer);
	free(cause);
	return status;
}
