#include "server/protocols/portmap/rpcbind.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/xdr/portmap.h"

static const struct timeval timeout = { .tv_sec = 2 };

/*
 * Connects by address and port, as DNS and /etc/services may be missing. Returns NULL on failure.
 */
static CLIENT *connect_to(const struct address *address, bool stream, uint32_t program,
			  uint32_t version)
{
	union socket_address name;
	socklen_t length = address_to_socket(address, &name);
	struct netbuf server = { length, length, &name };
	int fd = socket(name.any.sa_family, (stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
	CLIENT *client = NULL;

	if (fd < 0)
		return NULL;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (connect(fd, &name.any, length) == 0)
		client = (stream ? clnt_vc_create : clnt_dg_create)(fd, &server, program, version,
								    0, 0);
	if (client)
		clnt_control(client, CLSET_FD_CLOSE, NULL);
	else
		close(fd);
	return client;
}

static bool call(const struct address *address, bool stream, uint32_t program, uint32_t version,
		 uint32_t procedure, xdrproc_t decode, void *result)
{
	CLIENT *client = connect_to(address, stream, program, version);

	if (!client)
		return false;

	enum clnt_stat stat =
		clnt_call(client, procedure, (xdrproc_t)(void (*)(void))xdr_void, NULL, decode,
			  result, timeval_for_library((uint32_t)timeout.tv_sec * 1000));

	clnt_destroy(client);
	return stat == RPC_SUCCESS;
}

static bool answers(const struct address *address, bool stream, uint32_t program, uint32_t version)
{
	return call(address, stream, program, version, NULLPROC,
		    (xdrproc_t)(void (*)(void))xdr_void, NULL);
}

bool rpcbind_is_running(void)
{
	struct address address = address_loopback(true, PMAPPORT);

	return answers(&address, true, PMAPPROG, PMAPVERS);
}

static bool read_entries(rpcblist_ptr *entries)
{
	struct address address = address_loopback(true, PMAPPORT);

	*entries = NULL;
	return call(&address, true, PMAPPROG, RPCBVERS, RPCBPROC_DUMP, (xdrproc_t)xdr_rpcblist_ptr,
		    entries);
}

static void free_entries(rpcblist_ptr entries)
{
	xdr_free((xdrproc_t)xdr_rpcblist_ptr, &entries);
}

/* Finds the address that is registered for the same program, version and netid as `ours`. */
static bool find_entry(rpcblist_ptr entries, const struct registration *ours,
		       struct address *address)
{
	for (; entries; entries = entries->rpcb_next) {
		const struct rpcb *entry = &entries->rpcb_map;

		if (entry->r_prog == ours->program && entry->r_vers == ours->version &&
		    strcmp(entry->r_netid, ours->transport->netid) == 0 &&
		    universal_parse(entry->r_addr, strlen(entry->r_addr), address))
			return true;
	}
	return false;
}

/* Detects a server that is bound to another local address, and so does not answer on loopback. */
static bool port_is_taken(const struct registration *ours, uint16_t port)
{
	union socket_address name;
	struct address any = address_any(ours->transport->v4, port);
	socklen_t length = address_to_socket(&any, &name);
	int fd = socket(name.any.sa_family,
			(ours->transport->stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
	const int on = 1;

	if (fd < 0)
		return false;
	if (ours->transport->stream)
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));

	bool taken = bind(fd, &name.any, length) != 0 && errno == EADDRINUSE;

	close(fd);
	return taken;
}

static bool other_server_is_alive(const struct registration *ours, uint16_t port)
{
	struct address address = address_loopback(ours->transport->v4, port);

	return port != ours->port &&
	       (port_is_taken(ours, port) ||
		answers(&address, ours->transport->stream, ours->program, ours->version));
}

static char *find_running_server(rpcblist_ptr entries, const struct registrations *ours)
{
	struct address address;

	for (size_t i = 0; i < ours->count; i++)
		if (find_entry(entries, &ours->items[i], &address) &&
		    other_server_is_alive(&ours->items[i], address.port))
			return must_format("another server is registered with rpcbind for program "
					   "%u, and still runs on port %u",
					   ours->items[i].program, address.port);
	return NULL;
}

/* Removes any entry for the same service, and then registers `ours` if `add` is set. */
static bool replace_entry(const struct registration *ours, bool add)
{
	struct netconfig *config = getnetconfigent(ours->transport->netid);
	struct netbuf *address =
		config ? uaddr2taddr(config, registry_universal_address(ours).text) : NULL;
	bool done = address != NULL;

	if (address) {
		rpcb_unset(ours->program, ours->version, config);
		done = !add || rpcb_set(ours->program, ours->version, config, address);
		free(address->buf);
		free(address);
	}
	if (config)
		freenetconfigent(config);
	return done;
}

static bool is_from_last_daemon(const struct registration *entry)
{
	return handover_has_port(entry->port, entry->transport->stream ? SOCK_STREAM : SOCK_DGRAM);
}

/* Replacing it would leave a gap just when clients reconnect, and ask for the port. */
static bool is_still_right(rpcblist_ptr entries, const struct registration *ours)
{
	struct address address;

	return find_entry(entries, ours, &address) && address.port == ours->port &&
	       is_from_last_daemon(ours);
}

static bool is_among(const struct registration *entry, const struct registrations *ours)
{
	for (const struct registration *each = ours->items; each < ours->items + ours->count;
	     each++)
		if (each->program == entry->program && each->version == entry->version &&
		    each->transport == entry->transport && each->port == entry->port)
			return true;
	return false;
}

static void remove_if_outdated(const struct rpcb *listed, const struct registrations *ours)
{
	const struct registry_transport *transport =
		registry_transport_named(listed->r_netid, strlen(listed->r_netid));
	struct address address;

	if (!transport || !universal_parse(listed->r_addr, strlen(listed->r_addr), &address))
		return;

	struct registration entry = { listed->r_prog, listed->r_vers, transport, address.port,
				      BY_DAEMON };

	if (is_from_last_daemon(&entry) && !is_among(&entry, ours))
		replace_entry(&entry, false);
}

void rpcbind_remove_outdated(const struct registrations *ours)
{
	rpcblist_ptr entries;

	if (!read_entries(&entries))
		return;
	for (rpcblist_ptr each = entries; each; each = each->rpcb_next)
		remove_if_outdated(&each->rpcb_map, ours);
	free_entries(entries);
}

char *rpcbind_register(const struct registrations *ours, bool take_over)
{
	rpcblist_ptr entries;

	if (!read_entries(&entries))
		return must_strdup("rpcbind does not answer on 127.0.0.1");

	char *cause = take_over ? NULL : find_running_server(entries, ours);

	for (size_t i = 0; !cause && i < ours->count; i++) {
		if (!is_still_right(entries, &ours->items[i]) &&
		    !replace_entry(&ours->items[i], true)) {
			cause = must_format("rpcbind refuses to register program %u, perhaps for "
					    "an entry that another user left",
					    ours->items[i].program);
			rpcbind_unregister(ours);
		}
	}
	free_entries(entries);
	return cause;
}

void rpcbind_unregister(const struct registrations *ours)
{
	struct address address;
	rpcblist_ptr entries;

	if (!read_entries(&entries))
		return;
	for (size_t i = 0; i < ours->count; i++)
		if (find_entry(entries, &ours->items[i], &address) &&
		    address.port == ours->items[i].port)
			replace_entry(&ours->items[i], false);
	free_entries(entries);
}
