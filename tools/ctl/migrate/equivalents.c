/* The settings of nfs.conf that shardnfsd has too, and the kernel's defaults for them. */
#include <inttypes.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "tools/ctl/migrate/migration.h"

char *migration_set(struct migration *migration, const char *name, const char *value)
{
	const struct setting *setting = setting_named(name);
	char *problem = setting_apply(setting, &migration->settings, value);

	if (!problem)
		migration->settings.given |= UINT64_C(1) << (setting - setting_table);
	return problem;
}

static bool set(struct migration *migration, const struct nfs_conf_entry *from, const char *name,
		const char *value)
{
	char *problem = migration_set(migration, name, value);
	bool valid = !problem;

	if (problem)
		migration_report(migration, from, EXPORT_ERROR, "not carried over: %s", problem);
	free(problem);
	return valid;
}

static bool switch_of(struct migration *migration, const struct nfs_conf_entry *entry,
		      bool otherwise)
{
	uint64_t index;

	if (!entry)
		return otherwise;
	if (text_to_choice("0|1|f|t|false|true|n|y|no|yes|off|on", entry->value, &index))
		return index % 2;
	migration_report(migration, entry, EXPORT_WARNING,
			 "`%s` is neither yes nor no, so Linux ignores this line too",
			 entry->value);
	return otherwise;
}

/* Linux reads the leading digits, so 8k is 8 and not 8192. */
static bool carry_number(struct migration *migration, const struct nfs_conf_entry *entry,
			 const char *name)
{
	if (!entry)
		return false;

	const char *digits = entry->value + (entry->value[0] == '+');
	int length = (int)strspn(digits, "0123456789");
	char *number = length ? must_format("%.*s", length, digits) : must_strdup(entry->value);
	bool valid = set(migration, entry, name, number);

	if (valid && length && digits[length])
		migration_report(migration, entry, EXPORT_WARNING, "`%s` is taken as %s",
				 entry->value, number);
	free(number);
	return valid;
}

static void carry_threads(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *entry = nfs_conf_use(conf, "nfsd", "threads");

	if (carry_number(migration, entry, "threads"))
		migration_report(migration, entry, EXPORT_NOTE,
				 "without `threads`, shardnfsd sizes its thread pool to the load");
	else
		migration_report(
			migration, NULL, EXPORT_NOTE,
			"The thread pool follows the load. Linux has a fixed 8 or 16 threads.");
}

static void carry_times(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *grace = nfs_conf_use(conf, "nfsd", "grace-time");

	carry_number(migration, nfs_conf_use(conf, "nfsd", "lease-time"), "lease-seconds");
	if (carry_number(migration, grace, "grace-seconds"))
		migration_report(
			migration, grace, EXPORT_NOTE,
			"`grace-seconds` is for NFSv3 only: NFSv4's grace period is at most "
			"one lease");
	else
		migration_report(migration, NULL, EXPORT_NOTE,
				 "There is a grace period only after a reboot, and only if clients "
				 "held locks or open files. For NFSv3 it lasts 45 seconds.");
}

static void carry_port(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *entry = nfs_conf_use(conf, "nfsd", "port");

	if (!entry || strcmp(entry->value, "nfs") == 0)
		return;

	const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	uint64_t port = 0;

	if (!text_to_number(entry->value, &port) &&
	    !getaddrinfo(NULL, entry->value, &hints, &found)) {
		port = address_from_socket(found->ai_addr).port;
		freeaddrinfo(found);
	}

	char *number = must_format("%" PRIu64, port);

	/* To shardnfsd, 0 would mean any free port. */
	if (port)
		set(migration, entry, "port", number);
	else
		migration_report(migration, entry, EXPORT_ERROR,
				 "not carried over: `%s` is no port or service", entry->value);
	free(number);
}

static void bind_once(struct migration *migration, const struct nfs_conf_entry *entry,
		      const char *address)
{
	const struct text_list *bound = &migration->settings.bind;

	for (size_t i = 0; i < bound->count; i++)
		if (strcmp(bound->items[i], address) == 0)
			return;
	set(migration, entry, "bind", address);
}

static void carry_host(struct migration *migration, const struct nfs_conf_entry *entry,
		       const char *host)
{
	struct address address;
	struct addrinfo *found;

	if (address_parse(host, &address)) {
		bind_once(migration, entry, host);
		return;
	}

	int error =
		getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (error) {
		migration_report(migration, entry, EXPORT_ERROR,
				 "cannot resolve `%s` (%s): give its address to `bind`", host,
				 gai_strerror(error));
		return;
	}
	for (const struct addrinfo *each = found; each; each = each->ai_next) {
		address = address_from_socket(each->ai_addr);
		bind_once(migration, entry, address_show(&address).text);
	}
	freeaddrinfo(found);
	migration_report(migration, entry, EXPORT_NOTE,
			 "`bind` has the addresses that `%s` has now, and will not follow a change",
			 host);
}

static void carry_hosts(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *entry = nfs_conf_use(conf, "nfsd", "host");

	if (!entry)
		return;

	char *list = must_strdup(entry->value);

	for (char *rest = list, *host; (host = strsep(&rest, ", \t"));)
		if (host[0])
			carry_host(migration, entry, host);
	free(list);
	/* Without any `bind`, the daemon would listen where the owner did not want it to. */
	if (!migration->settings.bind.count)
		bind_once(migration, entry, "127.0.0.1");
}

static void carry_versions(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *entry = nfs_conf_use(conf, "nfsd", "vers4");
	bool four = switch_of(migration, entry, true);
	const struct {
		const char *key;
		bool otherwise;
	} versions[] = { { "vers2", false },
			 { "vers3", true },
			 { "vers4.0", four },
			 { "vers4.1", four },
			 { "vers4.2", four } };
	char list[sizeof(",2,3,4.0,4.1,4.2")] = "";
	size_t used = 0;

	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (switch_of(migration, nfs_conf_use(conf, "nfsd", versions[i].key),
			      versions[i].otherwise))
			used += (size_t)snprintf(list + used, sizeof(list) - used, ",%s",
						 versions[i].key + strlen("vers"));
	if (!used)
		migration_report(migration, entry, EXPORT_ERROR,
				 "every version of NFS is off, so Linux's defaults are taken");
	set(migration, entry, "nfs-versions", used ? list + 1 : "3,4");
}

/* On Linux `udp` concerns only NFS itself. Here it also concerns the status monitor. */
static void carry_transports(struct migration *migration, struct nfs_conf *conf)
{
	const struct nfs_conf_entry *tcp_entry = nfs_conf_use(conf, "nfsd", "tcp");
	const struct nfs_conf_entry *udp_entry = nfs_conf_use(conf, "nfsd", "udp");
	bool tcp = switch_of(migration, tcp_entry, true);
	bool udp = switch_of(migration, udp_entry, false);
	bool monitors = serves_nfs_version(&migration->settings, 2) ||
			serves_nfs_version(&migration->settings, 3);

	if (!tcp && (!udp || !monitors)) {
		migration_report(migration, tcp_entry, EXPORT_ERROR,
				 "not carried over: without TCP, nothing would be served");
		tcp = true;
	}
	if (!udp && monitors && udp_entry) {
		migration_report(
			migration, udp_entry, EXPORT_WARNING,
			"an NFSv3 client reports its restart over UDP, so its old locks will "
			"stay until `shardnfsctl locks clear`: `udp = yes` avoids that");
	} else if (!udp && monitors) {
		migration_report(
			migration, NULL, EXPORT_NOTE,
			"NFS is also served over UDP, which Linux does not do by default. "
			"`udp = no` ends that, but then the locks of an NFSv3 client outlive "
			"its restart.");
		udp = true;
	}
	set(migration, tcp_entry, "tcp", tcp ? "yes" : "no");
	set(migration, udp_entry, "udp", udp ? "yes" : "no");
}

static void carry_groups(struct migration *migration, struct nfs_conf *conf)
{
	/* exportd takes the place of mountd on a server that has only NFSv4. */
	bool by_exportd = switch_of(migration, nfs_conf_use(conf, "exportd", "manage-gids"), false);

	if (switch_of(migration, nfs_conf_use(conf, "mountd", "manage-gids"), by_exportd))
		set(migration, NULL, "manage-gids", "yes");
}

static void carry_debug(struct migration *migration, struct nfs_conf *conf)
{
	static const char *const sections[] = { "nfsd", "mountd", "exportd", "statd" };
	uint64_t index;

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct nfs_conf_entry *entry = nfs_conf_use(conf, sections[i], "debug");

		if (entry && !text_to_choice("0|f|false|n|no|off", entry->value, &index))
			set(migration, entry, "log-level", "debug");
	}
}

void migration_carry_over(struct migration *migration, struct nfs_conf *conf)
{
	carry_groups(migration, conf);
	carry_threads(migration, conf);
	carry_versions(migration, conf);
	carry_transports(migration, conf);
	carry_port(migration, conf);
	carry_hosts(migration, conf);
	carry_times(migration, conf);
	carry_debug(migration, conf);
}
