/*
 * The daemon's state, and the steps that start and stop it. main.c calls them in order, on the main
 * thread. A step that fails has logged why.
 */
#pragma once

#include "server/base/disk_space.h"
#include "server/base/settings.h"
#include "server/base/state_dir.h"
#include "server/daemon/heartbeat.h"
#include "server/daemon/side_thread.h"
#include "server/net/net.h"
#include "server/protocols/mount/mount.h"
#include "server/protocols/nfs4/nfs4.h"
#include "server/protocols/nlm/nlm.h"
#include "server/protocols/portmap/registry.h"
#include "server/rpc/kerberos/kerberos.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_MISUSED = 2,
};

enum discovery {
	UNDISCOVERABLE,
	BY_OWN_PORTMAPPER,
	BY_RPCBIND,
};

/* The exports from the command line or the exports file, parsed but not yet in force. */
struct loaded {
	struct timespec began; /* when the reading began, or zeros if the files were not read */
	struct export_table *source; /* as it was read, before its links were followed */
	struct export_table *table;
	struct export_aliases *aliases;
	struct export_diagnostics diagnostics;
};

/* What `shardnfsctl restart` needs. */
struct restart {
	char **arguments;
	char *program; /* the path by which the daemon was started, where an upgrade puts the next
			*/
	_Atomic bool is_under_way;
	char *known_mistakes; /* those in the exports in force; guarded by `reload_lock` */
};

enum standby_outcome {
	STANDBY_WAITS,
	STANDBY_HAS_LOCK,
	STANDBY_HAS_FAILED,
};

/* What a daemon needs to share its state directory with one on another machine. */
struct failover {
	bool is_shared;
	bool is_standby;
	bool has_record; /* the file `active` is its own */
	bool is_fenced;
	bool has_succeeded; /* it has taken over, and not just been started again */
	bool follows_failure; /* it has taken over from a daemon that did not hand over */
	bool has_restored; /* what clients hold */
	_Atomic bool is_handing_over;
	struct heartbeat heartbeat;
	struct side_thread thread; /* beats, and in a standby also tries the lock */
	struct side_thread flusher;
	struct silent_port *silent_ports; /* NULL unless it is leaving to a standby */

	/* These are a standby's. Its thread also has `state_dir` to itself. */
	void (*on_outcome)(void *context);
	void *context;
	_Atomic enum standby_outcome outcome;
	uint64_t next_attempt;
	bool has_given_way;
};

struct daemon {
	struct settings settings; /* only the live ones change while serving */
	uint64_t started;
	struct state_dir state_dir;
	struct disk_space_monitor *state_disk;
	struct failover failover;
	char boot_id[DRC_BOOT_ID_SIZE + 1]; /* empty if it cannot be read; see also takeover.c */
	unsigned open_files; /* the limit */
	struct fsal_backend *backend;
	struct exports *exports;
	struct audit *audit;
	struct handles *handles;
	struct state *state;
	struct ops *ops;
	struct drc *drc;
	struct store *store;
	uint32_t earlier_mark; /* of the last run: see store_mark() */
	struct pool *pool;
	struct net *net;
	struct keys *keys;
	struct kerberos *kerberos;
	struct mountd mountd;
	struct lockd lockd;
	struct nfs4_server *nfs4;
	struct rpc_service service;
	struct address *addresses;
	struct net_port port;

	enum discovery discovery;
	bool locks_discoverable;
	struct registry *registry;
	struct registrations registrations;
	struct rpc_service portmapper;

	bool saving_replies;
	bool saving_state;
	struct restart restart;
	struct stop_timer *stop_timer;

	/* Reloads may run side by side, so that one that hangs on a disk stops no later one. */
	_Atomic uint64_t reloads_begun;
	pthread_mutex_t reload_lock; /* guards these two, `audit` and the order of the exports */
	uint64_t newest_reload; /* the number of the one whose exports are in force */
	struct export_table *exports_source; /* what that one has read */

	/* These are taken in this order. Only the first is held while waiting for a disk. */
	pthread_mutex_t settings_file_lock; /* guards the settings file and `last_read` */
	pthread_mutex_t settings_lock; /* guards the live ones among `settings` */
	struct settings last_read; /* the live settings that the file had when it was last read */
};

/* Idle files, locks, connections and running calls each get a quarter of the descriptors. */
static inline unsigned descriptor_share(const struct daemon *daemon)
{
	return daemon->open_files / 4;
}

static inline bool serves_locks(const struct daemon *daemon)
{
	return daemon->settings.locks != LOCKS_OFF;
}

/* loading.c */
enum exit_status daemon_load_exports(const struct settings *settings, struct loaded *loaded);
void daemon_clear_loaded(struct loaded *loaded);
enum exit_status daemon_check_only(const struct settings *settings, struct loaded *loaded);

/*
 * Moves the table out of `loaded`, puts it in force and logs what is served. Returns false if a
 * directory that was named on the command line cannot be served.
 */
bool daemon_install_exports(struct daemon *daemon, struct loaded *loaded);

/*
 * Writes the diagnostics and the outcome to `out`. If there is any error, the former exports stay
 * in force. It touches the exported disks, so it must not run on the main thread.
 */
bool daemon_reload_exports(struct daemon *daemon, FILE *out);

/* What shardnfs-exportfs asks for. Each also applies the changes that it has stored. */
enum exports_change {
	EXPORTS_KEEP_FILES, /* as they were last read */
	EXPORTS_ADD_FILES, /* read them, and keep the rules that are no longer there */
	EXPORTS_REREAD_FILES,
};

/* Like a reload, but a line with an error is only left out. */
void daemon_change_exports(struct daemon *daemon, enum exports_change change);

/* Call it once the control socket is open, as shardnfs-exportfs could not say anything before. */
void daemon_catch_up_with_exportfs(struct daemon *daemon, const struct loaded *loaded);

/* The exports file's absolute path, to free, or NULL if directories are served instead. */
char *daemon_exports_file(const struct settings *settings);

/* live_settings.c. Any thread may call all but the first. They write what happened to `out`. */
bool daemon_read_settings(struct daemon *daemon);

/* A copy of the settings in force, which borrows their text and lists. */
struct settings daemon_settings(struct daemon *daemon);

/* Gives a live setting the value that it has in `values`. */
bool daemon_change_setting(struct daemon *daemon, const struct setting *setting,
			   const struct settings *values, FILE *out);

/* These two wait for a disk. A file with a mistake is not changed, and changes no setting. */
bool daemon_save_setting(struct daemon *daemon, const struct setting *setting,
			 const struct settings *values, FILE *out);
bool daemon_reload_settings(struct daemon *daemon, FILE *out);

/*
 * keys.c: the certificates and the keytab
 */

/* Call it after daemon_open_port(), daemon_start_files() and daemon_start_cache(). */
bool daemon_start_keys(struct daemon *daemon);

/* Restores the Kerberos contexts, and starts a thread that reloads the files when they change. */
bool daemon_watch_keys(struct daemon *daemon);
void daemon_stop_keys(struct daemon *daemon);

/* It waits for a disk. `out` may be NULL, and gets nothing unless TLS or Kerberos is in use. */
bool daemon_reload_keys(struct daemon *daemon, FILE *out);

/* For a trial. It only reads them, and logs what is wrong. */
bool daemon_can_read_keys(const struct settings *settings);

/* 0 if TLS is not offered. */
time_t daemon_certificate_expiry(const struct daemon *daemon);

/* audit.c: looks the table's host names up in the background, and warns of unknown ones. */
void audit_start(struct daemon *daemon);
void audit_stop(struct daemon *daemon);

/* files.c */
void daemon_prepare_files(struct daemon *daemon);
bool daemon_open_state_dir(struct daemon *daemon);
bool daemon_start_files(struct daemon *daemon);

/*
 * standby.c
 */

/* Makes the first attempt to lock the state directory. */
enum standby_outcome daemon_try_state_dir(struct daemon *daemon);

/* Starts a thread that goes on trying, and calls back when it ends. */
bool daemon_start_standby(struct daemon *daemon, void (*on_outcome)(void *context), void *context);

/*
 * takeover.c. On a local state directory, these do nothing.
 */

/* Call it with the directory locked, before anything reads the clock. It may take seconds. */
bool daemon_take_over(struct daemon *daemon);

/* Call it before anything else is written there. See base/fence.h. */
bool daemon_start_fence(struct daemon *daemon);

/* Call it last, but with the directory still locked. Any machine can then go on from here. */
void daemon_release(struct daemon *daemon);

/* For a restart that finds its lock gone. It exits, and the next start trusts nothing unsynced. */
void daemon_lose_state_dir(const struct daemon *daemon);

/* Whether the last daemon ended without that, and what it had not synced cannot be trusted here. */
bool daemon_follows_failure(const struct state_dir *state_dir);

/*
 * failover.c
 */

/* For the first seconds after a takeover, a thread spares each file a wait for Ceph. */
bool daemon_start_flusher(struct daemon *daemon);

/* Starts the active daemon's thread. Call it once that serves. */
bool daemon_start_heartbeat(struct daemon *daemon);

/* Any thread may call these two. The role is "active", "paused" or "standby". */
const char *daemon_role(const struct daemon *daemon);
bool daemon_has_peer(const struct daemon *daemon);

/* exit.c: no reply leaves after either of these, which any thread may call. */
void daemon_give_up_sockets(unsigned open_files);
_Noreturn void daemon_exit_at_once(unsigned open_files, enum exit_status status);

/* container.c: this is about the kind of container that is replaced, and not upgraded. */
bool daemon_is_in_container(void);
void daemon_warn_of_temporary_state(const struct state_dir *state_dir);

/* allocator.c: call it once a second. */
void daemon_tick_allocator(void);

/* cache.c */
/* It also opens the live state. */
bool daemon_start_cache(struct daemon *daemon);
bool daemon_tune_cache(struct daemon *daemon, const struct settings *settings);
void daemon_tick_cache(struct daemon *daemon);

/* operations.c: call it after daemon_open_port() and daemon_start_files(). */
bool daemon_start_operations(struct daemon *daemon);

/* Restores what clients held. Call it once the exports are in force, and before state_start(). */
void daemon_restore_state(struct daemon *daemon);

/* ports.c */
bool daemon_open_port(struct daemon *daemon);
bool daemon_offer_services(struct daemon *daemon);

/* For a standby, whose owner should not learn at a takeover that another server has the port. */
bool daemon_check_port_for_takeover(struct daemon *daemon);

/* discovery.c: register only after the RPC programs have been offered. */
bool daemon_register_ports(struct daemon *daemon);
void daemon_unregister_ports(struct daemon *daemon);

/* privileges.c: call it before any thread starts, because capabilities are per thread. */
bool daemon_drop_privileges(void);

/* Lets a program that this thread runs keep the daemon's capabilities, even if it is not root. */
void daemon_pass_privileges(void);

/*
 * trial.c: before a restart, the installed program is run as a child that only prepares to serve.
 */

/*
 * Returns NULL if it has got that far, or else why not, for the caller to free. It takes a while.
 */
char *daemon_try_program(struct daemon *daemon);

bool daemon_is_on_trial(void);

/* Returns a line FILE:LINE for each error in the exports, for the caller to free. */
char *daemon_list_mistakes(const struct loaded *loaded);

/* For that child. `loaded` are its exports. */
_Noreturn void daemon_end_trial(const struct loaded *loaded, bool can_start);

/*
 * restart.c
 */

/* Call it first of all. It takes in what the last daemon has handed over. */
void daemon_init_restart(struct daemon *daemon, char **arguments);

/*
 * Returns NULL if the restart may go ahead, or else why not, for the caller to free. It may block.
 */
char *daemon_prepare_restart(struct daemon *daemon);

/* NULL, or which disk keeps a thread waiting, for the caller to free. It may block. */
char *daemon_check_disks(const struct daemon *daemon);

/* NULL, or why the settings and exports could not be read at a restart, for the caller to free. */
char *daemon_check_files_last(const struct daemon *daemon);

/* Replaces this process. The next daemon answers on the connection `asker`, unless that is -1. */
_Noreturn void daemon_restart(struct daemon *daemon, int asker);

/* Whether the last program in this process has stopped serving, so that a standby takes over. */
bool daemon_has_handed_over(void);

/* Whether it was serving from a shared state directory, which has thus stayed locked. */
bool daemon_was_active(void);

/* If this daemon is the former one come back: the path of its settings as they were, to free. */
char *daemon_former_settings(void);

/* After a start that has failed: if it was a restart, this goes back to the former program. */
void daemon_undo_restart(struct daemon *daemon);

/*
 * Once the daemon serves: returns the connection that has asked for the restart, or -1. *failure is
 * NULL, or says why the former program is running again, for the caller to free.
 */
int daemon_end_restart(char **failure);

/* stop.c. From now on, the process exits after STOP_SECONDS even if a disk keeps it waiting. */
enum {
	STOP_SECONDS = 8
};

void daemon_limit_stopping(struct daemon *daemon, enum exit_status status);

/* Call it before the control socket is closed, since keepalived then takes the address away. */
void daemon_leave_to_standby(struct daemon *daemon);

/* Stops whatever has been started, so it also cleans up after a failed start. */
void daemon_stop(struct daemon *daemon);

/* systemd.c: does nothing unless a service manager has asked for notifications. */
void daemon_notify_systemd(const char *message);

/* Prints the lines of a unit file that start the daemon after the mounts of these exports. */
void daemon_print_unit_order(const struct export_table *table);

/* announce.c */
void announce_exports(struct daemon *daemon, bool *all_usable);
void announce_ready(struct daemon *daemon);
