#include "tests/support/wire/libnfs.h"

#include "tests/support/wire/basics.h"

struct nfs_context *libnfs_mount(const char *directory, uint16_t port)
{
	return libnfs_mount_version(directory, port, 3);
}

struct nfs_context *libnfs_mount_version(const char *directory, uint16_t port, int version)
{
	struct nfs_context *nfs = nfs_init_context();

	ck_assert_ptr_nonnull(nfs);
	if (port) {
		/* A URL is the only way to name the ports. */
		struct nfs_url *url = nfs_parse_url_dir(
			nfs, keep_text("nfs://127.0.0.1/?nfsport=%u&mountport=%u", port, port));

		require(url, "libnfs takes no ports: %s", nfs_get_error(nfs));
		nfs_destroy_url(url);
	}
	require(nfs_set_version(nfs, version) == 0, "libnfs lacks version %d", version);
	nfs_set_dircache(nfs, 0);
	nfs_set_timeout(nfs, TIMEOUT_SECONDS * 1000);
	require(nfs_mount(nfs, "127.0.0.1", directory) == 0, "libnfs cannot mount %s: %s",
		directory, nfs_get_error(nfs));
	return nfs;
}
