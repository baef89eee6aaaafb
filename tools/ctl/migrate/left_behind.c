/* What the kernel's server has or does, and no setting of shardnfsd can match. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/ctl/migrate/migration.h"

#define ONE_PORT "MOUNT, NLM and NSM share the port of NFS, so no client may name this one"

/* The first row whose patterns match applies. One without a reason is not reported. */
static const struct {
	const char *section;
	const char *name;
	const char *value;
	enum export_severity severity;
	const char *reason;
} rows[] = {
	/* These are the client's, and stay in force for it. */
	{ "@(general|gssd|nfsrahead|sm-notify|environment)", "*", .value = "*" },
	{ "exports", "rootdir", .value = "+(/)" },
	{ "exports", "rootdir", "*", EXPORT_ERROR,
	  "the paths of the exports would be served from the real root: put this directory before "
	  "each, in the exports and on the clients" },
	{ "nfsd", "rdma", .value = "@(0|f|false|n|no|off)" },
	{ "nfsd", "rdma", "*", EXPORT_WARNING, "there is no RDMA, so clients must mount over TCP" },
	{ "nfsd", "rdma-port", .value = "*" },
	{ "@(mountd|statd|lockd)", "?(udp-)port", .value = "0" },
	{ "@(mountd|statd|lockd)", "?(udp-)port", "*", EXPORT_WARNING, ONE_PORT },
	{ "statd", "outgoing-port", "*", EXPORT_WARNING,
	  "a firewall cannot rely on the port from which clients are notified" },
	{ "*", "ha-callout", "*", EXPORT_WARNING, "no program is run when a client comes or goes" },
	{ "statd", "name", "*", EXPORT_WARNING, "clients are not notified under this name" },
	{ "*", "@(state-directory-path|storagedir)", "*", EXPORT_WARNING,
	  "the state is in /var/lib/shardnfs, unless `state-dir` names another directory of its "
	  "own" },
	{ "svcgssd", "principal", "*", EXPORT_NOTE, "every nfs/ key in the keytab is accepted" },
	{ "svcgssd", "*", "*", EXPORT_NOTE, "shardnfsd needs neither rpc.svcgssd nor gssproxy" },
	{ "@(nfsd|mountd|exportd|exportfs|exports|statd|lockd|nfsdcld|nfsdcltrack|reexport)", "*",
	  "*", EXPORT_NOTE, "shardnfsd has no such setting" },
	{ "*", "*", "*", EXPORT_NOTE, "the kernel's server does not read this section either" },
};

static const char *const always[] = {
	"File handles differ, so every client must unmount before the move, and mount again.",
	"All services share the port of NFS. A firewall needs only that, and 111 for NFSv3.",
	"NFSv4 clients get delegations only from Linux 6.19 on, or with `delegations = on`.",
	"Programs that run exportfs, as ZFS does, need the package shardnfs-exportfs.",
	"Owners travel as numbers, except under Kerberos. Only that reads /etc/idmapd.conf.",
	"A server that also mounts with NFSv3 has a second lock manager: see docs/locks.md.",
};

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void report_entry(struct migration *migration, const struct nfs_conf_entry *entry)
{
	size_t i = 0;

	while (i < COUNT_OF(rows) - 1 &&
	       !(matches(rows[i].section, entry->section) && matches(rows[i].name, entry->name) &&
		 matches(rows[i].value, entry->value)))
		i++;
	if (rows[i].reason)
		migration_report(migration, entry, rows[i].severity, "`[%s] %s` has no effect: %s",
				 entry->section, entry->name, rows[i].reason);
}

void migration_report_rest(struct migration *migration, const struct nfs_conf *conf)
{
	for (size_t i = 0; i < conf->count; i++)
		if (!conf->entries[i].used)
			report_entry(migration, &conf->entries[i]);
	for (size_t i = 0; i < COUNT_OF(always); i++)
		migration_report(migration, NULL, EXPORT_NOTE, "%s", always[i]);
}

/* Those that Debian ships, and one that the daemon meets by itself. */
static bool is_harmless(const struct nfs_conf_entry *entry)
{
	char *line = must_format("%s=%s", entry->name, entry->value);
	bool harmless = text_is_one_of(line, "RPCNFSDCOUNT=8 RPCNFSDPRIORITY=0 NEED_SVCGSSD=no "
					     "NEED_SVCGSSD=yes RPCMOUNTDOPTS=--manage-gids");

	free(line);
	return harmless;
}

char *migration_path_beside(const char *nfs_conf_path, const char *name)
{
	const char *slash = strrchr(nfs_conf_path, '/');

	return must_format("%.*s%s", slash ? (int)(slash - nfs_conf_path + 1) : 0, nfs_conf_path,
			   name);
}

bool migration_check_init_defaults(struct migration *migration, const char *nfs_conf_path)
{
	char *path = migration_path_beside(nfs_conf_path, "default/nfs-kernel-server");
	struct export_diagnostics shell_syntax = { 0 };
	struct nfs_conf conf = { 0 };
	bool readable = nfs_conf_read(&conf, path, true, "shell", &shell_syntax);

	for (size_t i = 0; i < conf.count; i++)
		if (!is_harmless(&conf.entries[i]))
			migration_report(migration, &conf.entries[i], EXPORT_WARNING,
					 "`%s=%s` is not carried over: under systemd, the kernel's "
					 "server does not read this file either",
					 conf.entries[i].name, conf.entries[i].value);
	export_diagnostics_clear(&shell_syntax);
	nfs_conf_clear(&conf);
	free(path);
	return readable;
}
