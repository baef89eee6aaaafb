/* The certificates in force, which a reload replaces. Any thread may call anything here. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "server/net/tls/tls.h"

/* All zeros has no keys. */
struct keyring {
	_Atomic unsigned serial; /* changes with the keys */
	pthread_mutex_t lock; /* a leaf: guards the keys */
	struct tls_keys *keys;
};

/* Takes the caller's reference. `keys` may be NULL. */
static inline void keyring_set(struct keyring *keyring, struct tls_keys *keys)
{
	pthread_mutex_lock(&keyring->lock);

	struct tls_keys *former = keyring->keys;

	keyring->keys = keys;
	keyring->serial++;
	pthread_mutex_unlock(&keyring->lock);
	tls_keys_release(former);
}

/* Returns NULL, or keys to release. */
static inline struct tls_keys *keyring_get(struct keyring *keyring)
{
	pthread_mutex_lock(&keyring->lock);

	struct tls_keys *keys = tls_keys_hold(keyring->keys);

	pthread_mutex_unlock(&keyring->lock);
	return keys;
}
