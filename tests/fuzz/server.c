#include "tests/fuzz/server.h"

#include <dirent.h>
#include <string.h>

#include "fsal/posix/internal.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/protocols/portmap/portmap.h"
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

	bool started = start_cache(&server);

	server.boot_id[0] = first;
	return started;
}

/* Beside the other programs, as there are no ports to tell them apart. */
static void offer_portmapper(void)
{
	server.registry = registry_new();
	rpc_offer(&server.service, &portmap4_program, server.registry);
	rpc_offer(&server.service, &portmap3_program, server.registry);
	rpc_offer(&server.service, &portmap2_program, server.registry);
	for (const struct registry_transport *each = registry_transports;
	     each < registry_transports + REGISTRY_TRANSPORTS; each++)
		registry_set(server.registry,
			     &(struct registration){ NFS_PROGRAM, 3, each, NFS_PORT, BY_DAEMON });
}

static void serve_exports(void)
{
	struct loaded loaded;

	ensure(load_exports(&server.settings, &loaded) == EXIT_DONE && !loaded.diagnostics.errors);
	ensure(install_exports(&server, &loaded));
	loaded_clear(&loaded);
}

bool server_start(unsigned options)
{
	descriptors_before = open_descriptors();
	running = true;
	server = (struct daemon){ .started = clock_now(), .pool = pool_new() };
	choose_settings(&server.settings, options);
	log_set_level(LOG_LEVEL_ERROR);
	server.net = net_new(server.pool, (struct net_limits){ 0 });
	ensure(open_state(&server));
	if (options & SERVER_FEW_DESCRIPTORS)
		server.open_files = FEW_DESCRIPTORS;
	if (!start_files(&server) || !start_cache_as(options) || !prepare_locks(&server))
		return false;
	((struct posix_backend *)server.backend)->always_map = options & SERVER_MAPS;
	server.lockd.sender = &stub_sender;
	ensure(offer_services(&server));
	offer_portmapper();
	serve_exports();
	ensure(locks_start(server.lockd.locks));
	return true;
}

void server_stop(void)
{
	if (!running)
		return;
	running = false;
	stop_daemon(&server);
	sender_forget();
	settings_clear(&server.settings);
	act_as_self();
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

static void begin(struct ops_request *request)
{
	static struct address ash;

	address_parse("203.0.113.1", &ash);
	ops_begin(request, server.ops, &(struct caller){ &ash, .flavor = EXPORT_AUTH_SYS });
}

static enum fsal_error begin_with(struct ops_request *request, const struct handle *handle)
{
	begin(request);
	return ops_open(request, (struct ops_bytes){ handle->bytes, handle->length }, TO_READ);
}

bool server_look_up(char *path, struct ops_found *found)
{
	char *name = strrchr(path, '/');
	struct ops_request request;
	struct handle directory;

	if (!name)
		return false;
	*name++ = '\0';
	begin(&request);

	bool mounted = !ops_mount(&request, (struct ops_bytes){ path, strlen(path) }, &directory);

	ops_end(&request);
	if (!mounted)
		return false;

	bool there = !begin_with(&request, &directory) &&
		     !ops_lookup(&request, (struct ops_bytes){ name, strlen(name) }, found);

	ops_end(&request);
	return there;
}

enum fsal_error server_open(const struct handle *handle, struct fsal_attr *attr)
{
	struct ops_request request;
	enum fsal_error error = begin_with(&request, handle);

	*attr = request.object.file.attr;
	ops_end(&request);
	return error;
}

enum lock_status server_lock(const struct handle *handle)
{
	struct ops_request request;
	enum lock_status status = LOCK_FAILED;

	if (!begin_with(&request, handle)) {
		struct lock_request lock = {
			.client = { *request.caller.address, address_loopback(true, 0), "ash\033" },
			.monitored = true,
			.place = &request.object.grant.place,
			.file = &request.object.file,
			.lock = { .type = FSAL_SHARED, .last = 9 },
		};

		status = locks_lock(server.lockd.locks, &lock, NULL);
	}
	ops_end(&request);
	return status;
}
