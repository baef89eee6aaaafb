/*
 * Putting the certificates and the keytab in force: at the start, at a reload, and when they
 * change.
 */
#include <semaphore.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/daemon/daemon.h"
#include "server/daemon/key_files.h"

enum {
	POLL_SECONDS = 2,
	REMINDER_SECONDS = 24 * 60 * 60, /* between warnings of a coming expiry */
};

struct keys {
	struct daemon *daemon;
	pthread_t watcher;
	bool is_watched;
	sem_t stopping;
	_Atomic time_t expiry;

	pthread_mutex_t lock; /* guards all below, and is held while the files are read */
	struct tls_keys *tls;
	bool has_own_revocations;
	bool has_keytab;
	uint64_t stamp;
	uint64_t read_at;
};

/* Files with a mistake leave the former ones in force. */
static void put_in_force(struct keys *keys, const struct loaded_keys *loaded)
{
	struct daemon *daemon = keys->daemon;

	if (!loaded->has_tls_mistake) {
		tls_keys_release(keys->tls);
		keys->tls = tls_keys_hold(loaded->tls);
		keys->has_own_revocations = loaded->has_own_revocations;
		keys->expiry = keys->tls ? tls_keys_expiry(keys->tls) : 0;
		net_set_tls(daemon->net, tls_keys_hold(keys->tls));
	}
	/* While a keytab is being replaced, the contexts that are established must go on. */
	keys->has_keytab |= loaded->has_keytab;
	kerberos_set_ready(daemon->kerberos, keys->has_keytab);
	exports_set_protections(daemon->exports,
				key_files_protections(keys->tls, keys->has_keytab));
}

/* Needs the lock. The caller clears the result. */
static struct loaded_keys load(struct keys *keys, FILE *out)
{
	const struct settings *settings = &keys->daemon->settings;
	bool had_tls = keys->tls != NULL;
	bool had_revocations = keys->has_own_revocations;

	keys->stamp = key_files_stamp(settings);
	keys->read_at = clock_now();

	struct loaded_keys loaded = key_files_read(settings);

	put_in_force(keys, &loaded);
	for (size_t i = 0; i < loaded.report.facts.count; i++)
		log_info("%s", loaded.report.facts.items[i]);
	if (had_tls && loaded.has_tls_mistake)
		text_list_add(&loaded.report.errors,
			      "not reloaded: the former certificates stay in force");
	else if (had_tls && !loaded.tls)
		text_list_add(&loaded.report.warnings,
			      "TLS is no longer offered, since its certificate has gone");
	if (had_revocations && !keys->has_own_revocations && keys->tls)
		text_list_add(&loaded.report.warnings,
			      "the list of `shardnfsctl tls revoke` has gone, so those "
			      "certificates are valid again");
	if (keys->has_keytab && !loaded.has_keytab)
		text_list_add_format(&loaded.report.warnings,
				     "no new Kerberos context can be made, since no nfs/ key can "
				     "be read from %s",
				     keytab_of(settings));
	key_report_log(&loaded.report, out);
	return loaded;
}

bool daemon_reload_keys(struct daemon *daemon, FILE *out)
{
	struct keys *keys = daemon->keys;

	fsal_act_as_self(daemon->backend);
	if (out && !key_files_answer(&daemon->settings)) {
		fputs("error: the certificates and the keytab are not reloaded, since their disk "
		      "does not answer\n",
		      out);
		return false;
	}
	pthread_mutex_lock(&keys->lock);

	struct loaded_keys loaded = load(keys, out);
	bool is_reloaded = !loaded.has_tls_mistake && !loaded.has_keytab_mistake;

	pthread_mutex_unlock(&keys->lock);
	if (out && loaded.tls)
		fputs("the certificates are reloaded\n", out);
	loaded_keys_clear(&loaded);
	return is_reloaded;
}

/*
 * A certificate and its key are replaced one after the other, so a change must have settled first.
 */
static bool is_due(struct keys *keys, uint64_t *last_seen)
{
	uint64_t stamp = key_files_stamp(&keys->daemon->settings);
	bool has_settled = stamp == *last_seen;

	*last_seen = stamp;
	pthread_mutex_lock(&keys->lock);

	bool due = stamp != keys->stamp ? has_settled
					: keys->tls && clock_now() - keys->read_at >=
							       REMINDER_SECONDS * NS_PER_SECOND;

	pthread_mutex_unlock(&keys->lock);
	return due;
}

static void *watch(void *argument)
{
	struct keys *keys = argument;
	uint64_t last_seen = 0;

	pthread_setname_np(pthread_self(), "keys");
	for (;;) {
		struct timespec until =
			wait_deadline(CLOCK_MONOTONIC, POLL_SECONDS * NS_PER_SECOND);

		if (sem_clockwait(&keys->stopping, CLOCK_MONOTONIC, &until) == 0)
			return NULL;
		if (is_due(keys, &last_seen))
			daemon_reload_keys(keys->daemon, NULL);
		kerberos_expire(keys->daemon->kerberos);
	}
}

static void act_as_self(void *backend)
{
	fsal_act_as_self(backend);
}

/*
 * A mistake in the files of `shardnfsctl tls` must not keep the exports that need none from being
 * served.
 */
bool daemon_start_keys(struct daemon *daemon)
{
	const struct settings *settings = &daemon->settings;
	struct keys *keys = must_malloc(sizeof(*keys));

	*keys = (struct keys){ daemon, .lock = PTHREAD_MUTEX_INITIALIZER };
	sem_init(&keys->stopping, 0, 0);
	daemon->keys = keys;
	daemon->kerberos = kerberos_new(&(struct kerberos_config){
		keytab_of(settings), daemon->store, act_as_self, daemon->backend });
	kerberos_offer(daemon->kerberos, &daemon->service);

	struct loaded_keys loaded = load(keys, NULL);
	bool names_tls_files =
		settings->tls_cert || settings->tls_key || settings->tls_ca || settings->tls_crl;
	bool may_serve = !(loaded.has_tls_mistake && names_tls_files) && !loaded.has_keytab_mistake;

	loaded_keys_clear(&loaded);
	return may_serve;
}

bool daemon_watch_keys(struct daemon *daemon)
{
	struct keys *keys = daemon->keys;

	kerberos_restore(daemon->kerberos);
	fsal_act_as_self(daemon->backend); /* the thread inherits this identity */
	keys->is_watched = pthread_create(&keys->watcher, NULL, watch, keys) == 0;
	return keys->is_watched;
}

void daemon_stop_keys(struct daemon *daemon)
{
	struct keys *keys = daemon->keys;

	if (!keys)
		return;
	sem_post(&keys->stopping);
	if (keys->is_watched)
		pthread_join(keys->watcher, NULL);
	tls_keys_release(keys->tls);
	free(keys);
}

time_t daemon_certificate_expiry(const struct daemon *daemon)
{
	return daemon->keys->expiry;
}

bool daemon_can_read_keys(const struct settings *settings)
{
	struct loaded_keys loaded = key_files_read(settings);
	bool can = !loaded.has_tls_mistake && !loaded.has_keytab_mistake;

	if (!can)
		key_report_log(&loaded.report, NULL);
	loaded_keys_clear(&loaded);
	return can;
}
