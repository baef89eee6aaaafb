#include "tests/interop/dissector/every_call.h"

#include <string.h>

#include "tests/support/wire/nfs2_calls.h"
#include "tests/support/wire/nfsacl.h"
#include "tests/support/wire/nlm.h"
#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

enum {
	OTHER_PROGRAM = 200000,
	PMAP4_INDIRECT = 10,
	PMAP4_GETADDRLIST = 11,
};

static struct xdr ask(const struct client *caller, struct call call)
{
	return rpc_results(rpc_ask(caller, call));
}

static struct handle staled(struct handle handle)
{
	handle.bytes[handle.length / 2] ^= 1;
	return handle;
}

static struct samples all_staled(struct samples samples)
{
	return (struct samples){ staled(samples.directory), staled(samples.file),
				 staled(samples.link) };
}

static void call_all_of_nfs2(struct samples samples, bool succeed)
{
	struct handle directory = samples.directory;
	struct handle file = samples.file;
	const struct call calls[] = {
		nfs2_on(NFS2_GETATTR, file),
		nfs2_setattr(file, new_size(5)),
		nfs2_at(NFS2_LOOKUP, directory, "file"),
		nfs2_on(NFS2_READLINK, samples.link),
		nfs2_read(file, 0, 100),
		nfs2_write(file, 8, "written", 7),
		nfs2_create(directory, "new-file", new_mode(0644)),
		nfs2_at(NFS2_REMOVE, directory, "doomed"),
		nfs2_rename(directory, "old-name", directory, "new-name"),
		nfs2_link(file, directory, "2nd-name"),
		nfs2_symlink(directory, "new-link", "a target"),
		nfs2_mkdir(directory, "new-directory", new_mode(0755)),
		nfs2_at(NFS2_RMDIR, directory, "empty"),
		nfs2_readdir(directory, 0, 4096),
		nfs2_on(NFS2_STATFS, directory),
	};

	for (int i = 0; i < COUNT_OF(calls); i++)
		ck_assert((nfs2_ask(&client, calls[i]).status == NFS3_OK) == succeed);
}

static struct handle handle2_of(const char *path)
{
	struct handle handle = old_mount(&client, 1, server.directory).handle;

	for (char *rest = keep_text("%s", path); rest;)
		handle = nfs2_ask(&client, nfs2_at(NFS2_LOOKUP, handle, strsep(&rest, "/"))).handle;
	return handle;
}

void call_every_nfs2(void)
{
	samples_make("version2");

	struct samples samples = { handle2_of("version2"), handle2_of("version2/file"),
				   handle2_of("version2/link") };

	ask(&client, rpc_call(NFS_PROGRAM, NFS_V2, NFS2_ROOT));
	ask(&client, rpc_call(NFS_PROGRAM, NFS_V2, NFS2_WRITECACHE));
	call_all_of_nfs2(samples, true);
	call_all_of_nfs2(all_staled(samples), false);
}

void call_every_nfs3(void)
{
	struct samples good = samples_make("version3");
	struct samples stale = all_staled(good);

	for (uint32_t procedure = NFS3_GETATTR; procedure < PROCEDURE_COUNT; procedure++) {
		succeeds(sample_call(&good, procedure));
		ck_assert(nfs3_ask(&client, sample_call(&stale, procedure)).status != NFS3_OK);
	}
}

void call_every_nfsacl(uint32_t version)
{
	static const char acl[] = "u::7 u:1002:5 g::5 m::5 o::0";
	struct handle good = version == 2 ? handle2_of("version2") : handle_of("version3");

	for (int stale = 0; stale < 2; stale++) {
		struct handle file = stale ? staled(good) : good;
		struct call calls[] = {
			nfsacl_set(version, file, acl, acl),
			nfsacl_with_mask(version, NFSACL3_GETACL, file, NFSACL_MASK_ALL),
			nfsacl_with_mask(version, NFSACL2_ACCESS, file, ALL_RIGHTS),
			nfsacl_with_mask(version, NFSACL2_GETATTR, file, 0),
		};

		calls[3].arguments.length -= sizeof(uint32_t);

		/* tshark expects attributes even of a GETATTR that has failed. */
		for (int i = 0; i < (version == 2 ? COUNT_OF(calls) - stale : 2); i++)
			ck_assert_int_eq(nfsacl_ask(&client, calls[i]).status != NFS3_OK, stale);
	}
}

void call_every_rquota(uint32_t version)
{
	for (uint32_t procedure = RQUOTA_GET; procedure <= RQUOTA_SET_ACTIVE; procedure++)
		ask(&client, rquota_call(version, procedure, server.directory, 0));
}

void call_every_mount(uint32_t version)
{
	static const uint32_t last[] = { 0, MOUNT1_EXPORTALL, MOUNT2_PATHCONF, MOUNT3_EXPORT };

	ask(&client, old_mount_call(version, MOUNT3_MNT, "/not/exported"));
	for (uint32_t procedure = MOUNT3_MNT; procedure <= last[version]; procedure++) {
		bool has_path = procedure == MOUNT3_MNT || procedure == MOUNT3_UMNT ||
				procedure == MOUNT2_PATHCONF;

		ask(&client,
		    old_mount_call(version, procedure, has_path ? server.directory : NULL));
	}
}

static void put_words(struct xdr *xdr, uint32_t first, uint32_t second, uint32_t third)
{
	put_u32(xdr, first);
	put_u32(xdr, second);
	put_u32(xdr, third);
}

static void put_binding(struct call *call, uint32_t program)
{
	struct xdr *xdr = &call->arguments;

	if (call->version == PMAP_V2) {
		put_words(xdr, program, 3, IPPROTO_UDP);
		put_u32(xdr, 9);
		return;
	}
	put_u32(xdr, program);
	put_u32(xdr, 3);
	put_text(xdr, "udp");
	put_text(xdr, "127.0.0.1.0.9");
	put_text(xdr, "owner");
}

static struct call portmap_call(uint32_t version, uint32_t procedure)
{
	struct call call = rpc_call(PMAP_PROGRAM, version, procedure);
	struct sockaddr_in address = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) }, { 0 } };

	switch (procedure) {
	case PMAP3_DUMP:
	case PMAP3_GETTIME:
		break;
	case PMAP3_CALLIT:
	case PMAP4_INDIRECT:
		put_words(&call.arguments, MOUNT_PROGRAM, 2, MOUNT3_NULL);
		put_text(&call.arguments, "");
		break;
	case PMAP3_UADDR2TADDR:
		put_text(&call.arguments, "127.0.0.1.0.9");
		break;
	case PMAP3_TADDR2UADDR:
		put_u32(&call.arguments, sizeof(address));
		put_opaque(&call.arguments, &address, sizeof(address));
		break;
	default:
		put_binding(&call, procedure <= PMAP3_UNSET ? OTHER_PROGRAM : NFS_PROGRAM);
	}
	return call;
}

void call_every_portmap(const struct client *portmapper, uint32_t version)
{
	static const uint32_t last[] = { [2] = PMAP2_CALLIT, PMAP3_TADDR2UADDR, PMAP4_GETADDRLIST };

	for (uint32_t procedure = PMAP2_SET; procedure <= last[version]; procedure++)
		ask(portmapper, portmap_call(version, procedure));
}

static struct call lock_call(uint32_t status, struct machine *machine, uint32_t procedure,
			     struct lock lock)
{
	struct handle file =
		machine->version == NLM_V4 ? handle_of("locked") : handle2_of("locked");
	struct call call = nlm_call(machine, procedure, file, lock);

	ck_assert_uint_eq(nlm_ask(machine, call).status, status);
	return call;
}

/* `form` is 0, or TO_MESSAGE. */
static void contend(struct machine *holder, struct machine *waiter, uint32_t form)
{
	const struct lock lock = { .offset = 1, .length = 2, .wait = true };

	lock_call(NLM4_GRANTED, holder, NLM4_TEST + form, lock);
	lock_call(NLM4_GRANTED, holder, NLM4_LOCK + form, lock);
	lock_call(NLM4_DENIED, waiter, NLM4_TEST + form, lock);
	lock_call(NLM4_BLOCKED, waiter, NLM4_LOCK + form, lock);
	lock_call(NLM4_GRANTED, waiter, NLM4_CANCEL + form, lock);

	struct call waiting = lock_call(NLM4_BLOCKED, waiter, NLM4_LOCK + form, lock);

	lock_call(NLM4_GRANTED, holder, NLM4_UNLOCK + form, lock);

	struct grant grant = nlm_await_grant(waiter, waiting);

	nlm_answer_grant(waiter, &grant, NLM4_GRANTED);
	lock_call(NLM4_GRANTED, waiter, NLM4_UNLOCK + form, lock);
	lock_call(NLM4_DENIED, waiter, NLM4_GRANT + form, lock);
}

void call_every_nlm(struct machine *holder, struct machine *waiter, uint32_t version)
{
	const struct lock share = { .access = READING, .deny = WRITING };
	struct call free_all = restart_notice(NLM_PROGRAM, holder->name, holder->state);

	local_file("locked", "", 0666);
	holder->version = waiter->version = free_all.version = version;
	contend(holder, waiter, 0);
	contend(holder, waiter, TO_MESSAGE);
	for (uint32_t procedure = NLM4_TEST_RES; procedure < NLM4_GRANT_RES; procedure++) {
		struct call result = rpc_call(NLM_PROGRAM, version, procedure);

		put_text(&result.arguments, "cookie");
		put_u32(&result.arguments, NLM4_GRANTED);
		ask(&holder->client, result);
	}
	if (version == 1)
		return;
	for (uint32_t procedure = NLM4_SHARE; procedure <= NLM4_NM_LOCK; procedure++)
		lock_call(NLM4_GRANTED, holder, procedure, share);
	ask(&holder->client, free_all);
}

static struct call nsm_call(uint32_t procedure)
{
	struct call call = rpc_call(NSM_PROGRAM, NSM_V1, procedure);
	static const char private_bytes[16];

	if (procedure <= NSM1_UNMON)
		put_text(&call.arguments, "watched");
	if (procedure >= NSM1_MON && procedure <= NSM1_UNMON_ALL) {
		put_text(&call.arguments, "watcher");
		put_words(&call.arguments, NLM_PROGRAM, NLM_V4, 16);
	}
	if (procedure == NSM1_MON)
		put_bytes(&call.arguments, private_bytes, sizeof(private_bytes));
	return call;
}

void call_every_nsm(struct machine *holder)
{
	for (uint32_t procedure = NSM1_STAT; procedure < NSM1_NOTIFY; procedure++)
		ask(&holder->client, nsm_call(procedure));
	ask(&holder->client, restart_notice(NSM_PROGRAM, "another", 3));
	lock_call(NLM4_GRANTED, holder, NLM4_LOCK, (struct lock){ 0 });
	daemon_stop(&server);
	daemon_lose_live_state(&server);
	daemon_start(&server, server.flags);

	struct callback notice = machine_await(holder, NSM_PROGRAM, NSM1_NOTIFY);

	callback_reply(&notice, (struct xdr){ 0 });
}
