/*
 * The box tests' fixture, on the daemon that can be given faults. The private /etc has the keytab
 * of SERVICE, an idmapd.conf for DOMAIN, and no krb5.conf. Its users are root, alice and bob, and
 * alice is also in the group staff.
 */
#pragma once

#include <string.h>

#include "tests/kerberos/realm.h"
#include "tests/support/box/causes.h"
#include "tests/support/faulty/faulty.h"
#include "tests/support/state/clients.h"
#include "tests/support/wire/retry.h"

#define DOMAIN "example.test"
#define KEYTAB "/etc/krb5.keytab"
#define ANY_FLAVOR " *(sec=sys:krb5:krb5i:krb5p,rw,insecure)\n"

/* For a loop test whose index is an enum gss_service. */
#define add_test_of_each_service(tests, test) tcase_add_loop_test(tests, test, KRB5, KRB5P + 1)

/* Replaces KEYTAB in one step. */
void install_keytab(const char *source);

void append_to(const char *path, const char *text);

/* Serves SRV to any flavor, mounts `root` with AUTH_SYS, and makes `file`. */
void serve_any_flavor(const char *const *flags);

/* Makes `client` call under a new context. */
struct gss_context *log_in(const char *principal, enum gss_service service);

/* A new connection under a new context. */
struct client dial_as(const char *principal, enum gss_service service);

/* The auth_stat that a call through `client` is refused with, or 0 if it is accepted. */
uint32_t auth_error_of(struct call call);

/* Sends it on a new connection, asserts that it gets no reply, and returns the connection. */
struct client expect_dropped(struct xdr message, bool udp);

int64_t gss_statistic(const char *name);

void add_call_tests(TCase *tests);
void add_context_tests(TCase *tests);
void add_export_tests(TCase *tests);
void add_keytab_tests(TCase *tests);
void add_retry_tests(TCase *tests);
void add_state_tests(TCase *tests);
void add_user_tests(TCase *tests);
void add_window_tests(TCase *tests);
