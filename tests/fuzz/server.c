#include "tests/fuzz/server.h"

#include <dirent.h>
#include <event2/thread.h>
#include <stdlib.h>
#include <string.h>

#include "fsal/posix/identity.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/mount_table.h"
#include "server/protocols/common/activity.h"
#include "server/protocols/nfs4/clients.h"
#include "server/protocols/portmap/portmap.h"
#include "server/rpc/kerberos/kerberos.h"
#include "tests/fuzz/sender.h"
#include "tests/fuzz/tree.h"

enum {
	FEW_BUCKETS = 4,
	FEW_DESCRIPTORS = 16,
	NFS_PORT = 2049,
	USES_MAX = 500,
};

struct daemon server;

static bool running;
static unsigned descriptors_before;

static unsigned open_descriptors(void)
{
	DIR *directory = must(opendir("/proc/self/fd"));
	unsigned count = 0;

	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static void choose_settings(struct settings *settings, unsigned options)
{
	settings_init(settings);
	settings->exports = must_strdup(TREE_EXPORTS);
	settings->state_dir = must_strdup(TREE_STATE);
	settings->portmap = PORTMAP_OFF;
	settings->delegations = DELEGATIONS_ON;
	/* Scanning a table of the default size would take most of an input's time. */
	settings->drc_hash_size = options & SERVER_SMALL_CACHE ? SETTING_AUTO : FEW_BUCKETS;
	if (options & SERVER_SMALL_TRANSFERS)
		settings->max_xfer = setting_named("max-xfer")->least;
	if (options & SERVER_SMALL_CACHE)
		settings->drc_max_bytes = DRC_BYTES_MIN;
	if (options & SERVER_CACHES_ALL)
		settings->drc_scope = SCOPE_ALL;
	if (options & SERVER_SINGLE_MUTEX)
		settings->drc = CHOOSE_SINGLE;
}

/* Without a boot id there is no journal. */
static bool start_cache_as(unsigned options)
{
	char first = server.boot_id[0];

	if (!(options & SERVER_SAVES_REPLIES))
		server.boot_id[0] = '\0';

	bool started = daemon_start_cache(&server);

	server.boot_id[0] = first;
	return started;
}

/* Beside the other programs, as there are no ports to tell them apart. */
static void offer_portmapper(void)
{
	server.registry = registry_new();
	rpc_offer(&server.service, &portmap_program_v4, server.registry);
	rpc_offer(&server.service, &portmap_program_v3, server.registry);
	rpc_offer(&server.service, &portmap_program_v2, server.registry);
	for (const struct registry_transport *each = registry_transports;
	     each < registry_transports + REGISTRY_TRANSPORTS; each++)
		registry_set(server.registry,
			     &(struct registration){ NFS_PROGRAM, 3, each, NFS_PORT, BY_DAEMON });
}

static void serve_exports(void)
{
	struct loaded loaded;

	ensure(daemon_load_exports(&server.settings, &loaded) == EXIT_DONE &&
	       !loaded.diagnostics.errors);
	ensure(daemon_install_exports(&server, &loaded));
	daemon_clear_loaded(&loaded);
}

static struct net_limits limits_of(const struct settings *settings)
{
	return (struct net_limits){ settings->max_buffered, (unsigned)settings->max_connections,
				    (unsigned)settings->idle_seconds,
				    (unsigned)settings->stall_seconds };
}

bool server_start(unsigned options)
{
	mount_table_find("/"); /* it keeps a descriptor for good */
	descriptors_before = open_descriptors();
	running = true;
	server = (struct daemon){ .started = clock_now(), .pool = pool_new() };
	choose_settings(&server.settings, options);
	log_set_level(LOG_LEVEL_ERROR);
	evthread_use_pthreads();
	server.net = net_new(server.pool, limits_of(&server.settings));
	daemon_prepare_files(&server);
	ensure(daemon_open_state_dir(&server));
	if (options & SERVER_FEW_DESCRIPTORS)
		server.open_files = FEW_DESCRIPTORS;
	if (!daemon_start_files(&server) || !start_cache_as(options) ||
	    !daemon_start_operations(&server) || !daemon_start_keys(&server))
		return false;
	((struct posix_backend *)server.backend)->always_map = options & SERVER_MAPS;
	server.lockd.sender = &stub_sender;
	server.nfs4->config.sender = &stub_sender;
	ensure(daemon_offer_services(&server));
	offer_portmapper();
	serve_exports();
	daemon_restore_state(&server);
	kerberos_restore(server.kerberos);
	server.state_disk = must(disk_space_start(server.state_dir.fd));
	ensure(state_start(server.state));
	return true;
}

/* The table is the process's, and points into the server that has stopped. */
static void forget_activity(void)
{
	struct activity *all = activity_list();

	for (const struct activity *each = all; each->export_path; each++)
		activity_forget(&each->client, NULL);
	free(all);
}

void server_stop(void)
{
	if (!running)
		return;
	running = false;
	daemon_stop(&server);
	forget_activity();
	sender_forget();
	settings_clear(&server.settings);
	identity_act_as_self();
	ensure(open_descriptors() <= descriptors_before);
}

void server_discard(void)
{
	server_stop();
	empty_directory(TREE_STATE);
}

void server_keep_running(void)
{
	static unsigned uses;

	if (++uses % USES_MAX == 0)
		server_discard();
	if (!running)
		ensure(server_start(SERVER_FEW_DESCRIPTORS));
}

static struct ops_request request_from_ash(void)
{
	static struct address ash;

	address_parse("203.0.113.1", &ash);
	return (struct ops_request){ server.ops, .caller = { &ash, .flavor = EXPORT_AUTH_SYS } };
}

static enum fsal_error verify(const struct handle *handle, struct ops_object *object)
{
	struct ops_request request = request_from_ash();

	ops_object_init(object, (struct ops_bytes){ handle->bytes, handle->length });
	return ops_verify(&request, object, EXPORT_TO_READ);
}

bool server_look_up(char *path, struct found_file *found)
{
	struct ops_request request = request_from_ash();
	char *name = strrchr(path, '/');
	struct ops_object directory;
	struct ops_object file;

	if (!name)
		return false;
	*name++ = '\0';
	ops_object_init(&directory, (struct ops_bytes){ 0 });
	ops_object_init(&file, (struct ops_bytes){ 0 });

	bool there =
		!ops_mount(&request, (struct ops_bytes){ path, strlen(path) }, &directory) &&
		!ops_verify(&request, &directory, EXPORT_TO_READ) &&
		!ops_lookup(&request, &directory, (struct ops_bytes){ name, strlen(name) }, &file);

	if (there)
		*found = (struct found_file){ file.handle, file.file.attr };
	ops_object_release(&file);
	ops_object_release(&directory);
	return there;
}

enum fsal_error server_open(const struct handle *handle, struct fsal_attr *attr)
{
	struct ops_object object;
	enum fsal_error error = verify(handle, &object);

	if (!error)
		*attr = object.file.attr;
	ops_object_release(&object);
	return error;
}

void server_read_change(const struct handle *handle)
{
	struct ops_request request = request_from_ash();
	struct ops_object object;
	uint64_t change;

	if (!verify(handle, &object))
		ensure(!ops_change_attribute(&request, &object, &change));
	ops_object_release(&object);
}

bool server_finish_reclaiming(void)
{
	struct lease_identity identity = { { 1, 2 }, *request_from_ash().caller.address, 1, "ash" };
	struct lease *lease = must(lease_new(server.state, &identity));

	lease_confirm(lease);

	bool might_reclaim = lease_phase(lease) == LEASE_MAY_RECLAIM;

	lease_complete_reclaim(lease);
	lease_release(lease);
	return might_reclaim;
}

enum lock_status server_lock(const struct handle *handle)
{
	struct ops_request request = request_from_ash();
	struct lock_request lock = {
		.client = { *request.caller.address, address_loopback(true, 0), "ash\033" },
		.monitored = true,
		.lock = { .type = FSAL_SHARED, .last = 9 },
	};
	enum lock_status status = LOCK_FAILED;
	struct ops_object object;

	if (!verify(handle, &object) &&
	    !ops_prepare_lock(&request, &object, OPS_TO_LOCK_SHARED, &lock))
		status = locks_lock(server.state, &lock, NULL);
	ops_object_release(&object);
	return status;
}
