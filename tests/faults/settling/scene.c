#include "tests/faults/settling/scene.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/wire/nfs2_calls.h"

struct scene scene = { .new_owner = BOB };

const char *version_name(enum version version)
{
	return version == V2 ? "2" : version == V3 ? "3" : version == V4_0 ? "4.0" : "4.2";
}

static void make_files(void)
{
	const struct timespec times[2] = { { .tv_sec = 1000 }, { .tv_sec = 2000 } };

	local_data("file", keep_pattern(FILE_SIZE), FILE_SIZE, 0644);
	must(setxattr("file", "user.old", "old", 3, 0));
	local_file("other", "the other file", 0644);
	local_directory("empty", 0755);
	local_directory("sub", 0755);
	for (const char *const *name = WORDS(".", "file", "other", "empty", "sub"); *name; name++) {
		must(chown(*name, ALICE, ALICE));
		must(utimensat(AT_FDCWD, *name, times, 0));
	}
}

static struct handle look_up(struct handle directory, const char *name)
{
	if (scene.version == V2)
		return nfs2_decode(NFS2_LOOKUP, scene_ask(nfs2_at(NFS2_LOOKUP, directory, name)))
			.handle;
	return nfs3_decode(NFS3_LOOKUP, scene_ask(nfs3_lookup(directory, name))).handle;
}

struct handle scene_handle(const char *name)
{
	return look_up(scene.directory, name);
}

/* A new verifier ends the state of the scene before. */
static void register_client(uint64_t verifier)
{
	scene.self = nfs4_new(client, scene.version == V4_2 ? 2 : 0, "changer");
	scene.self->verifier = verifier;
	nfs4_register(scene.self);
	nfs4_finish_reclaims(scene.self);
	scene.locker = nfs4_new_owner(scene.self, "locker");
}

void scene_set(enum version version)
{
	static unsigned count;
	const char *name = keep_text("%u", ++count);

	must(chdir(server.directory));
	local_directory(name, 0777);
	must(chdir(name));
	make_files();
	scene.version = version;
	scene.directory = look_up(
		version == V2 ? old_mount(&client, MOUNT_V1, server.directory).handle : root, name);
	scene.file = scene_handle("file");
	scene.other = scene_handle("other");
	scene.sub = scene_handle("sub");
	if (version & V4)
		register_client(count);
}

struct machine *scene_machine(const char *name)
{
	struct machine *machine = keep(sizeof(*machine));

	*machine = (struct machine){ client, name, scene.version == V2 ? 3 : NLM_V4, .state = 1 };
	return machine;
}

int64_t recovery(const char *name)
{
	return daemon_statistic(&server, keep_text("recovery.%s", name));
}

/* On a busy machine, the daemon may begin to serve before it has settled the call. */
void scene_resume(void)
{
	start_after_death();
	if (scene.self)
		scene.self->rpc = client;
	if (strstr(daemon_log(&server), "for their disk"))
		wait_until(recovery("finished_calls") + recovery("unstarted_calls") > 0);
}

uint32_t status_of(struct call call, struct reply reply)
{
	struct xdr results = rpc_results(reply);

	return call.program == NLM_PROGRAM ? nlm_decode(call, results).status : get_u32(&results);
}

/* Without privilege, the daemon may have to search for a file first. */
struct reply scene_ask(struct call call)
{
	struct reply reply;

	wait_until(status_of(call, reply = rpc_ask(&client, call)) != NFS3ERR_JUKEBOX ||
		   call.version == NFS_V4);
	return reply;
}
