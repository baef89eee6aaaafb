/*
 * A name service and a clock in memory.
 *
 *   ash.home.test        203.0.113.1 and 2001:db8:a::1, also known as "ash"
 *   elm2.home.test       203.0.113.2
 *   elm33.home.test      203.0.113.3
 *   oak.barn.home.test   198.51.100.4
 *   ash.elsewhere.test   198.51.100.5
 *   198.51.100.6 claims to be ash.home.test; no other address has a name.
 *
 *   @staff   ash.home.test, 198.51.100.77
 *   @all     ash.home.test, elm2.home.test
 *   @short   ash
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct mock_resolver {
	atomic_uint lookups;
	atomic_uint seconds;
	atomic_bool down; /* no server answers */
	atomic_bool emptied; /* the server answers that it knows no host */
};

extern struct mock_resolver mock;

/* Starts afresh, with an empty cache. */
void mock_resolver_install(void);

/* Makes the next look-up of a host hang until it is released. */
void mock_hold_next_lookup(void);
void mock_await_held_lookup(void);
void mock_release_lookup(void);
