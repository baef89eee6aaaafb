#include "tests/support/wire/mount3.h"

#include "tests/support/wire/basics.h"

struct call mount3_call(uint32_t procedure, const char *path)
{
	struct call call = rpc_call(MOUNT_PROGRAM, MOUNT_V3, procedure);

	if (path)
		put_text(&call.arguments, path);
	return call;
}

struct mounted mount3_try(const struct client *client, const char *path)
{
	struct xdr results = rpc_results(rpc_ask(client, mount3_call(MOUNT3_MNT, path)));
	struct mounted mounted = { .status = get_u32(&results) };

	if (mounted.status == MNT3_OK) {
		mounted.handle = get_handle(&results);
		mounted.flavors = "";
		for (uint32_t count = get_u32(&results); count > 0; count--) {
			uint32_t flavor = get_u32(&results);

			mounted.offers_auth_sys |= flavor == AUTH_UNIX;
			mounted.flavors = keep_text("%s%u ", mounted.flavors, flavor);
		}
	}
	get_end(&results);
	return mounted;
}

struct handle mount3(const struct client *client, const char *path)
{
	struct mounted mounted = mount3_try(client, path);

	require(mounted.status == MNT3_OK, "MNT of %s gave %u", path, mounted.status);
	return mounted.handle;
}
