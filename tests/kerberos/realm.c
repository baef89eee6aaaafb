#include "tests/kerberos/realm.h"

#include <fcntl.h>
#include <gssapi/gssapi_krb5.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/wire/basics.h"
#include "tests/support/wire/program.h"

#define must_krb5(call) \
	do { \
		krb5_error_code krb5_result = (call); \
		require(!krb5_result, "%s: %s", #call, krb5_get_error_message(NULL, krb5_result)); \
	} while (0)

static char directory[PATH_MAX];
static int kdc_network;

static const char *script(void)
{
	return keep_text("%s/tests/support/shell/kdc.sh", getenv("SHARDNFS_SOURCE"));
}

static int open_network(void)
{
	int network = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	must(network);
	return network;
}

const char *keytab_of(const char *principal)
{
	char *name = keep_text("%s", principal);
	char *slash = strchr(name, '/');

	if (slash)
		*slash = '_';
	return keep_text("%s/%s.keytab", directory, name);
}

void realm_start(void)
{
	scratch_directory(directory);
	kdc_network = open_network();
	program_run(WORDS(script(), "start", directory, "88", SERVICE, REKEYED_SERVICE,
			  "host/server.test", "nfs/client.test", "nfs/other.test", "alice",
			  "alice/admin", "bob", "root", "stranger"));
	program_run(WORDS(script(), "rekey", directory, REKEYED_SERVICE, keytab_of("newer")));
	program_run(WORDS("bash", "-c", keep_text("\"$0\" add \"$1\" user{0..%d}", CROWD - 1),
			  script(), directory));
}

void realm_stop(void)
{
	program_run(WORDS(script(), "stop", directory));
}

/* The variable is not left set, as the daemon would inherit it. */
static krb5_context new_library_context(void)
{
	krb5_context library;

	must(setenv("KRB5_CONFIG", keep_text("%s/krb5.conf", directory), 1));
	must_krb5(krb5_init_context(&library));
	must(unsetenv("KRB5_CONFIG"));
	return library;
}

/* It asks for the service's ticket directly, so that the cache needs no other. */
static krb5_creds ask_kdc(krb5_context library, struct ticket_request request)
{
	int own_network = open_network();
	krb5_get_init_creds_opt *options;
	krb5_principal principal;
	krb5_keytab keytab;
	krb5_creds credentials;

	must_krb5(krb5_parse_name(library, request.principal, &principal));
	must_krb5(krb5_kt_resolve(library, keytab_of(request.principal), &keytab));
	must_krb5(krb5_get_init_creds_opt_alloc(library, &options));
	krb5_get_init_creds_opt_set_tkt_life(options, request.seconds ? request.seconds : 3600);
	must(setns(kdc_network, CLONE_NEWNET));
	must_krb5(krb5_get_init_creds_keytab(library, &credentials, principal, keytab, 0,
					     request.service, options));
	must(setns(own_network, CLONE_NEWNET));
	close(own_network);
	krb5_get_init_creds_opt_free(library, options);
	krb5_kt_close(library, keytab);
	krb5_free_principal(library, principal);
	return credentials;
}

struct ticket get_ticket(struct ticket_request request)
{
	struct ticket *ticket = keep(sizeof(*ticket));
	krb5_context library = new_library_context();
	krb5_ccache cache;
	OM_uint32 minor;

	request.service = request.service ? request.service : SERVICE;
	ticket->service = keep_text("%s@" REALM, request.service);

	krb5_creds credentials = ask_kdc(library, request);

	/* Else the client itself would refuse a ticket from its future. */
	credentials.times.starttime = credentials.times.authtime - abs(request.clock_offset);

	/* A cache remembers the offset, and GSS-API then adds it to the time in each token. */
	must_krb5(
		krb5_set_real_time(library, (krb5_timestamp)time(NULL) + request.clock_offset, 0));
	must_krb5(krb5_cc_new_unique(library, "MEMORY", NULL, &cache));
	must_krb5(krb5_cc_initialize(library, cache, credentials.client));
	must_krb5(krb5_cc_store_cred(library, cache, &credentials));
	require(!gss_krb5_import_cred(&minor, cache, NULL, NULL, &ticket->credential),
		"cannot use the ticket: %d", (int)minor);
	krb5_cc_close(library, cache);
	krb5_free_cred_contents(library, &credentials);
	krb5_free_context(library);
	return *ticket;
}
