#include "server/protocols/common/versions.h"

#include <stdio.h>

#include "server/base/log.h"
#include "server/base/settings.h"
#include "server/xdr/common.h"

/* In rising order. */
enum version {
	V2,
	V3,
	V4_0,
	V4_1,
	V4_2,
	VERSIONS,
};

static const char *const names[VERSIONS] = { "2", "3", "4.0", "4.1", "4.2" };

static bool is_on(const struct settings *settings, enum version version)
{
	return settings->nfs_versions >> (2 + version) & 1;
}

static enum version highest_served(const struct settings *settings)
{
	enum version version = serves_nfs_version(settings, 4) ? V4_2 : V3;

	while (version > V2 && !is_on(settings, version))
		version--;
	return version;
}

/*
 * This is no warning: the call of a mount that will fail is the same as that of one that will try a
 * lower version, and as that of rpcinfo. Linux goes down from 4.2 to 3, but never to 2.
 */
static void log_off(const struct rpc_call *call, enum version asked, const char *name)
{
	enum version best = highest_served(call->service->settings);
	char aside[64] = "";

	if (best < asked && best != V2)
		snprintf(aside, sizeof(aside), " (a plain mount goes on to %s)", names[best]);
	log_limited_at(
		LOG_LEVEL_INFO, NULL,
		"%s asked for NFS version %s, which is switched off%s: if its mount fails, add "
		"%s to nfs-versions and restart, or mount with vers=%s",
		address_show(&call->peer).text, name, aside, name, names[best]);
}

void nfs_log_version_off(const struct rpc_call *call, uint32_t version)
{
	const struct settings *settings = call->service->settings;

	if (version == 2 && !is_on(settings, V2))
		log_off(call, V2, names[V2]);
	if (version == 3 && !is_on(settings, V3))
		log_off(call, V3, names[V3]);
	if (version == 4 && !is_on(settings, V4_0) && !is_on(settings, V4_1) &&
	    !is_on(settings, V4_2))
		log_off(call, V4_0, "4");
}

void nfs_log_minor_version_off(const struct rpc_call *call, uint32_t minor_version)
{
	if (minor_version >= VERSIONS - V4_0)
		return;

	enum version version = V4_0 + minor_version;

	if (!is_on(call->service->settings, version))
		log_off(call, version, names[version]);
}

void nfs_log_missing_version(const struct rpc_call *call)
{
	if (call->header.program == NFS_PROGRAM)
		nfs_log_version_off(call, call->header.version);
}

/* MOUNT 1 and 2 belong to NFSv2, but media players also use them with NFSv3. */
void nfs_log_mount_version_off(const struct rpc_call *call)
{
	if (!is_on(call->service->settings, V3))
		nfs_log_version_off(call, call->header.version == 3 ? 3 : 2);
}
