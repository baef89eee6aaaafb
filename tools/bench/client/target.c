#include "tools/bench/client/target.h"

#include <mntent.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"
#include "server/base/universal.h"
#include "server/xdr/mount.h"
#include "server/xdr/portmap.h"
#include "tools/bench/common/fail.h"

#define SCHEME "nfs://"

enum {
	NFS_PORT = 2049,
	PORTMAPPER_SECONDS = 3,
};

/* IPv4 first, as more servers listen there. */
static struct address resolve(const char *host)
{
	struct addrinfo *found;
	int error =
		getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (error)
		fail("cannot find the host \"%s\": %s", host, gai_strerror(error));

	const struct addrinfo *chosen = found;

	for (const struct addrinfo *each = found; chosen->ai_family != AF_INET && each->ai_next;) {
		each = each->ai_next;
		chosen = each->ai_family == AF_INET ? each : chosen;
	}

	struct address address = address_from_socket(chosen->ai_addr);

	freeaddrinfo(found);
	return address;
}

static uint16_t read_port(const char *text)
{
	uint64_t port;

	if (!text_to_number(text, &port) || port < 1 || port > UINT16_MAX)
		fail_usage("\"%s\" is no port: give 1 to 65535", text);
	return (uint16_t)port;
}

static void read_query(struct target *target, char *query)
{
	for (char *item; (item = strsep(&query, "&"));) {
		const char *name = strsep(&item, "=");

		if (item && strcmp(name, "nfsport") == 0)
			target->server.port = read_port(item);
		else if (item && strcmp(name, "mountport") == 0)
			target->mount_port = read_port(item);
		else
			fail_usage("a URL takes nfsport=N and mountport=N, not \"%s\"", name);
	}
}

static void read_authority(struct target *target, char *authority)
{
	char *bracket = authority[0] == '[' ? strchr(authority, ']') : NULL;
	char *colon = strchr(bracket ? bracket : authority, ':');
	uint16_t port = colon ? read_port(colon + 1) : 0;

	if (colon)
		*colon = '\0';
	if (bracket)
		*bracket = '\0';
	target->server = resolve(authority + (bracket != NULL));
	target->server.port = port;
	target->wants_reserved_port = geteuid() == 0;
}

void target_read_url(struct target *target, const char *url)
{
	const char *path = strncmp(url, SCHEME, strlen(SCHEME)) == 0
				   ? strchr(url + strlen(SCHEME), '/')
				   : NULL;

	if (!path || path == url + strlen(SCHEME))
		fail_usage("\"%s\" is no URL: write nfs://HOST/PATH, or --dir PATH for a directory",
			   url);

	char *authority =
		must_format("%.*s", (int)(path - url - strlen(SCHEME)), url + strlen(SCHEME));

	read_authority(target, authority);
	free(authority);
	target->export_path = must_strdup(path);

	char *query = strrchr(target->export_path, '?');

	if (query && strchr(query, '=')) {
		*query = '\0';
		read_query(target, query + 1);
	}
	if (strlen(target->export_path) > MNTPATHLEN)
		fail_usage("the URL's path is longer than the %d bytes that MOUNT carries",
			   MNTPATHLEN);
}

static uint16_t port_option(const struct mntent *mount, const char *name)
{
	const char *option = hasmntopt(mount, name);

	return option ? (uint16_t)strtoul(option + strlen(name) + 1, NULL, 10) : 0;
}

static void take_mount(struct target *target, const struct mntent *mount, const char *rest)
{
	const char *option = hasmntopt(mount, "addr");
	const char *exported = strstr(mount->mnt_fsname, ":/");
	bool is_nfs = strcmp(mount->mnt_type, "nfs") == 0 || strcmp(mount->mnt_type, "nfs4") == 0;

	free(target->export_path);
	target->export_path = NULL;
	if (!is_nfs || !option || !exported)
		return;
	option += strlen("addr=");

	char *host = must_format("%.*s", (int)strcspn(option, ","), option);

	target->server = resolve(host);
	target->server.port = port_option(mount, "port");
	target->mount_port = port_option(mount, "mountport");
	target->wants_reserved_port = geteuid() == 0;
	target->export_path = must_format("%s/%s", exported + 1, rest);
	path_tidy(target->export_path);
	free(host);
}

/* Of the mounts that contain the path, the last one listed hides the others. */
void target_read_mount(struct target *target, const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[4 * PATH_MAX];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof(text)))
		if (path_under(mount.mnt_dir, path))
			take_mount(target, &mount, path_under(mount.mnt_dir, path));
	if (mounts)
		endmntent(mounts);
	if (!target->export_path)
		fail("%s is on no NFS mount, so there is nothing to mount afresh", path);
}

/* False if there is no portmapper. */
static bool call_portmapper(const struct target *target, struct procedure wanted, bool tcp,
			    uint16_t *port)
{
	struct rpc_socket sock = { target->server, tcp, false, .fd = -1 };
	bool v4 = address_is_v4(&target->server);
	struct universal_address told = { { "", 0 } };
	struct reply_header header;
	struct address address = { 0 };
	struct message message;
	uint32_t number = 0;
	XDR xdr;

	sock.server.port = PMAPPORT;
	message_begin(&message, &xdr, arc4random(),
		      (struct procedure){ PMAPPROG, v4 ? PMAPVERS : RPCBVERS, PMAPPROC_GETPORT });
	if (v4)
		xdr_mapping(&xdr, &(struct mapping){ wanted.program, wanted.version,
						     tcp ? IPPROTO_TCP : IPPROTO_UDP, 0 });
	else
		xdr_binding(&xdr, &(struct binding){ wanted.program, wanted.version,
						     .netid = span_of(tcp ? "tcp6" : "udp6") });
	message_end(&message, &xdr);

	bool answered = rpc_socket_open(&sock) &&
			rpc_socket_call(&sock, &message, PORTMAPPER_SECONDS, &header, &xdr) &&
			!message_reply_error(&header);

	if (answered && v4)
		xdr_uint32_t(&xdr, &number);
	else if (answered && xdr_universal_address(&xdr, &told) &&
		 universal_parse(told.text.data, told.text.length, &address))
		number = address.port;
	rpc_socket_close(&sock);
	*port = (uint16_t)number;
	return answered;
}

/* The URL's port is used for MOUNT too, because shardnfsd serves both on one port. */
bool target_locate(const struct target *target, struct procedure program, bool tcp,
		   struct address *address, char why[REASON_SIZE])
{
	*address = target->server;
	if (program.program == MOUNT_PROGRAM && target->mount_port)
		address->port = target->mount_port;
	if (!address->port && !call_portmapper(target, program, tcp, &address->port))
		address->port = NFS_PORT;
	if (!address->port)
		snprintf(why, REASON_SIZE, "the server does not offer %s version %u over %s",
			 program.program == NFS_PROGRAM ? "NFS" : "MOUNT", program.version,
			 tcp ? "TCP" : "UDP");
	return address->port != 0;
}
