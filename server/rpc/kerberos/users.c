/* From principals to local users, and between ids and NFSv4's names. */
#include <krb5.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>

#include <nfsidmap.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/rpc/kerberos/internal.h"

enum {
	PASSWD_TEXT_MAX = 16 * 1024
};

static bool has_mapping;

/* The library notes its domain and its realms at their first use, and takes no lock to do so. */
static void use_mapping_once(void)
{
	char name[LOGIN_NAME_MAX + NFS4_MAX_DOMAIN_LEN];

	nfs4_uid_to_name(0, NULL, name, sizeof(name));
	nfs4_gss_princ_to_ids("krb5", "@", &(uid_t){ 0 }, &(gid_t){ 0 });
}

/* It reads idmapd.conf, and may ask DNS for this machine's domain. */
static void load_mapping(void)
{
	char domain[NFS4_MAX_DOMAIN_LEN];

	has_mapping = nfs4_init_name_mapping(NULL) == 0 &&
		      nfs4_get_default_domain(NULL, domain, sizeof(domain)) == 0;
	if (has_mapping)
		use_mapping_once();
	if (has_mapping)
		log_info("under Kerberos, NFSv4 names owners as USER@%s: clients need the same "
			 "Domain in idmapd.conf",
			 domain);
	else
		log_warning("libnfsidmap cannot start, so NFSv4 names owners by their numbers: "
			    "check idmapd.conf");
}

static bool can_map(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_mapping);
	return has_mapping;
}

bool kerberos_name_of_id(bool is_group, uint32_t id, char *name, size_t size)
{
	return can_map() &&
	       (is_group ? nfs4_gid_to_name : nfs4_uid_to_name)(id, NULL, name, size) == 0;
}

bool kerberos_id_of_name(bool is_group, const char *name, uint32_t *id)
{
	return can_map() && (is_group ? nfs4_name_to_gid : nfs4_name_to_uid)((char *)name, id) == 0;
}

/* This applies auth_to_local of krb5.conf, by which NAME@REALM is NAME in the default realm. */
static bool find_local_name(const char *principal, const char *realm, char name[LOGIN_NAME_MAX])
{
	krb5_context library;
	krb5_principal parsed = NULL;
	char *configured = NULL;

	if (krb5_init_context(&library) != 0)
		return false;
	if (krb5_get_default_realm(library, &configured) != 0)
		krb5_set_default_realm(library, realm);

	bool found = krb5_parse_name(library, principal, &parsed) == 0 &&
		     krb5_aname_to_localname(library, parsed, LOGIN_NAME_MAX, name) == 0;

	krb5_free_principal(library, parsed);
	krb5_free_default_realm(library, configured);
	krb5_free_context(library);
	return found;
}

bool user_of_principal(const char *principal, const char *realm, struct context_facts *facts)
{
	char name[LOGIN_NAME_MAX];
	char text[PASSWD_TEXT_MAX];
	struct passwd entry;
	struct passwd *user = NULL;

	if (can_map() &&
	    nfs4_gss_princ_to_ids("krb5", (char *)principal, &facts->uid, &facts->gid) == 0)
		return true;
	if (find_local_name(principal, realm, name) &&
	    getpwnam_r(name, &entry, text, sizeof(text), &user) != 0)
		user = NULL;
	facts->uid = user ? user->pw_uid : KERBEROS_NOBODY;
	facts->gid = user ? user->pw_gid : KERBEROS_NOBODY;
	return user != NULL;
}
