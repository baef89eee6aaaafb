/* Logging what is served, to whom, and how to mount it. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/daemon/daemon.h"

enum {
	NFS_PORT = 2049
};

/* Returns the options that a client has to mount with, each after a comma. The caller frees it. */
static char *demands_of(const struct export_options *options)
{
	bool needs_tls = !export_allows_transport(options, EXPORT_CLEAR);
	bool needs_kerberos = export_needs_kerberos(options);

	return must_format("%s%s%s",
			   !needs_tls                                     ? ""
			   : export_allows_transport(options, EXPORT_TLS) ? ",xprtsec=tls"
									  : ",xprtsec=mtls",
			   needs_kerberos ? ",sec=" : "",
			   needs_kerberos ? export_flavor_names[options->flavors[0]] : "");
}

static void announce_rule(const struct export_entry *entry, const struct export_rule *rule,
			  bool as_callers)
{
	const struct export_options *options = &rule->options;
	const struct export_rights *rights = export_usual_rights(options);
	const char *squash = rights->all_squash    ? ",all_squash"
			     : rights->root_squash ? ",root_squash"
						   : ",no_root_squash";
	bool names_transports = options->transports != EXPORT_ANY_TRANSPORT;
	bool names_flavors = options->rights[EXPORT_KRB5].allowed ||
			     options->rights[EXPORT_KRB5I].allowed ||
			     options->rights[EXPORT_KRB5P].allowed;
	char *demands = must_format("%s%s%s%s", names_transports ? "," : "",
				    names_transports ? export_show_xprtsec(options).text : "",
				    names_flavors ? "," : "",
				    names_flavors ? export_show_sec(options).text : "");

	log_info("serving %s to %s (%s,%s,%s%s%s)", entry->path, rule->client_text,
		 rights->writable ? "rw" : "ro", options->async ? "async" : "sync",
		 options->secure ? "secure" : "insecure", as_callers ? squash : "", demands);
	free(demands);
}

void announce_exports(struct daemon *daemon, bool *all_usable)
{
	struct exports_view view = exports_view(daemon->exports);
	enum export_condition *conditions = handles_check_exports(
		daemon->handles, view.table, serves_nfs_version(&daemon->settings, 2));

	*all_usable = true;
	if (!view.table->count)
		log_warning("nothing is exported: add a line to the exports file and reload, or "
			    "name a directory");
	for (size_t i = 0; i < view.table->count; i++) {
		const struct export_entry *entry = &view.table->exports[i];

		*all_usable &= conditions[i] != EXPORT_IS_UNUSABLE;
		for (size_t j = 0; conditions[i] == EXPORT_IS_SERVED && j < entry->rule_count; j++)
			if (!export_lacks(&entry->rules[j].options,
					  exports_protections(daemon->exports)))
				announce_rule(entry, &entry->rules[j],
					      fsal_acts_as_callers(daemon->backend));
	}
	free(conditions);
	exports_view_close(&view);
}

static char *host_to_mount(const struct daemon *daemon)
{
	const struct address *address = &daemon->addresses[0];
	char name[HOST_NAME_MAX + 1] = "";

	if (!address_is_any(address))
		return must_format(address_is_v4(address) ? "%s" : "[%s]",
				   address_show(address).text);
	/* A client that mounted this machine's own name would not follow a failover. */
	if (daemon->settings.standby && daemon->failover.is_shared)
		return must_strdup("SERVICE-ADDRESS");
	/* A container's own name means nothing to its clients. */
	if (daemon_is_in_container())
		return must_strdup("HOST");
	return must_strdup(gethostname(name, sizeof(name) - 1) == 0 && name[0] ? name : "HOST");
}

/*
 * Returns "-o OPTIONS " or an empty string. A mount over loopback gets nolock, because this
 * machine's lockd would need the portmapper entries that the daemon holds.
 */
static char *options_before_version_4(const struct daemon *daemon)
{
	const char *transport = daemon->port.tcp ? "tcp" : "udp";
	const char *family = daemon->port.has_v4 ? "" : "6";
	unsigned version = serves_nfs_version(&daemon->settings, 3) ? 3 : 2;
	bool locks = daemon->locks_discoverable && !address_is_loopback(&daemon->addresses[0]);
	const char *nolock = locks ? "" : ",nolock";
	unsigned port = daemon->port.number;

	if (daemon->discovery == UNDISCOVERABLE)
		return must_format(
			"-o vers=%u,nolock,proto=%s%s,port=%u,mountproto=%s%s,mountport=%u ",
			version, transport, family, port, transport, family, port);
	if (!daemon->port.tcp)
		return must_format("-o vers=%u%s,proto=udp%s ", version, nolock, family);
	if (port != NFS_PORT || version != 3)
		return must_format("-o vers=%u%s ", version, nolock);
	return must_strdup(locks ? "" : "-o nolock ");
}

/* Version 4 needs no portmapper, and has its own locks. A client tries 4.2, and then goes down. */
static char *mount_options(const struct daemon *daemon)
{
	if (!serves_nfs_version(&daemon->settings, 4))
		return options_before_version_4(daemon);
	return daemon->port.number == NFS_PORT ? must_strdup("")
					       : must_format("-o port=%u ", daemon->port.number);
}

static void announce_mount_command(struct daemon *daemon)
{
	struct exports_view view = exports_view(daemon->exports);
	char *host = host_to_mount(daemon);
	char *options = mount_options(daemon);
	char *place = must_format("%s:%s", host,
				  view.table->count ? view.table->exports[0].path : "/DIRECTORY");
	char *source = text_for_shell(place);
	char *demands = view.table->count ? demands_of(&view.table->exports[0].rules[0].options)
					  : must_strdup("");

	exports_view_close(&view);
	if (demands[0])
		log_info("mount with: mount -t nfs %s-o %s %s /mnt", options, demands + 1, source);
	else
		log_info("mount with: mount -t nfs %s%s /mnt", options, source);
	free(demands);
	free(source);
	free(place);
	free(options);
	free(host);
}

void announce_ready(struct daemon *daemon)
{
	daemon_warn_of_temporary_state(&daemon->state_dir);
	if (!fsal_acts_as_callers(daemon->backend))
		log_warning("running without privilege: every client that is admitted has the "
			    "rights of user %u, whatever the squash options say",
			    geteuid());
	if (daemon->discovery != UNDISCOVERABLE)
		log_info(daemon->discovery == BY_RPCBIND
				 ? "registered with rpcbind"
				 : "answering as the portmapper on port 111");
	if (daemon->locks_discoverable && !daemon->port.udp)
		log_warning("without UDP, a Linux client cannot say that it has restarted, so its "
			    "locks stay until `shardnfsctl locks clear`");
	announce_mount_command(daemon);
	log_info("ready on port %u", daemon->port.number);
}
