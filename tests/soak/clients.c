#include "tests/soak/clients.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/soak/version4.h"
#include "tests/soak/work.h"
#include "tests/support/wire/chance.h"
#include "tests/support/wire/translation.h"
#include "tests/support/wire/wire.h"

enum {
	UDP_TRANSFER_MAX = 32 << 10,
	VERSION4_TRANSFER_MAX = 256 << 10, /* enough for a READ to go through a pipe */
	PAUSE_MAX_US = 10000, /* between two steps, to leave most of a processor to others */
};

static const struct kind {
	bool version2;
	bool version4;
	bool udp;
	bool changes_port;
	uint32_t minor;
	uid_t user;
} kinds[CLIENTS] = {
	{ .user = 0 },
	{ .user = ALICE },
	{ .user = BOB, .changes_port = true },
	{ .user = 0, .changes_port = true },
	{ .user = ALICE, .udp = true },
	{ .user = 0, .udp = true },
	{ .user = BOB, .version2 = true },
	{ .user = ALICE, .version2 = true, .udp = true },
	{ .user = ALICE, .version4 = true },
	{ .user = 0, .version4 = true, .minor = 1, .changes_port = true },
	{ .user = BOB, .version4 = true, .minor = 2 },
};

static pid_t processes[CLIENTS];
static const struct kind *own_kind; /* in a client */

static struct result as_version3(struct result2 old)
{
	struct result result = {
		.handle = old.handle,
		.attributes = { .present = old.attributes.type, .size = old.attributes.size },
		.data = old.data,
	};

	for (const struct name2 *name = old.names; name; name = name->next) {
		struct entry *entry = keep(sizeof(*entry));

		*entry = (struct entry){ .name = name->name, .next = result.entries };
		result.entries = entry;
	}
	return result;
}

struct answer work_try(struct call call, enum effect effect)
{
	return (own_kind->version4 ? version4_ask : connection_ask)(call, effect);
}

struct result work_ask(struct call call, enum effect effect)
{
	struct answer answer = work_try(call, effect);

	if (answer.status != NFS3_OK)
		scoreboard_report(WRONG_ANSWERS, "procedure %u gave %u", call.procedure,
				  answer.status);
	if (own_kind->version4)
		return translate_results(nfs4_decode(answer.reply));
	return call.version == NFS_V2 ? as_version3(nfs2_decode(call.procedure, answer.reply))
				      : nfs3_decode(call.procedure, answer.reply);
}

static struct mount mount_own_directory(const struct kind *kind, struct route route,
					const char *path)
{
	struct client mounter = rpc_connect(route);
	struct mount mount = { .version2 = kind->version2,
			       .version4 = kind->version4,
			       .transfer_max = kind->udp ? UDP_TRANSFER_MAX : MIB };

	if (kind->version4)
		mount.transfer_max = VERSION4_TRANSFER_MAX;
	if (kind->version2) {
		mount.transfer_max = DATA_MAX;
		mount.directory = old_mount(&mounter, MOUNT_V1, path).handle;
	} else {
		mount.directory = mount3(&mounter, path);
	}
	rpc_reset(&mounter);
	return mount;
}

static void take_step(const struct mount *mount)
{
	if (mount->version4 && one_in(16))
		version4_lock_or_unlock();
	else if (one_in(mount->is_hurried ? 8 : 2))
		data_step();
	else
		names_step();
}

static _Noreturn void work(const struct mount *mount, struct client_slot *slot)
{
	data_begin(mount, names_begin(mount));
	if (mount->version4)
		version4_hold_open(mount->directory, DATA_FILE);
	for (const void *mark = keep_mark(); scoreboard->order != FINISH; keep_release(mark)) {
		bool rests = scoreboard->order == REST;

		slot->resting = rests;
		if (!rests)
			take_step(mount);
		if (rests || !mount->is_hurried)
			usleep(chance_below(PAUSE_MAX_US));
	}
	data_check_all();
	names_check_all();
	if (mount->version4)
		version4_close();
	slot->gone = true;
	_exit(EXIT_SUCCESS);
}

static void start_client(int number, const char *directory, unsigned seed, bool in_a_hurry)
{
	const struct kind *kind = &kinds[number];
	const char *path = keep_text("%s/%d", directory, number);
	struct route route = { .from = keep_text("127.0.0.%d", 2 + number),
			       .from_port = kind->changes_port ? 0 : RESERVED_PORT,
			       .port = server.port,
			       .udp = kind->udp };

	local_directory(path, 0777);

	struct mount mount = mount_own_directory(kind, route, path);

	mount.is_hurried = in_a_hurry;
	must(processes[number] = fork());
	if (processes[number])
		return;

	struct client_slot *slot = scoreboard_claim_slot(number);

	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	chance_seed(seed * (CLIENTS + 1) + 1 + (unsigned)number);
	connection_open(route, (struct identity){ .uid = kind->user, .gid = kind->user });
	own_kind = kind;
	if (kind->version4)
		version4_begin(kind->minor, keep_text("client-%d", number));
	work(&mount, slot);
}

void clients_start(const char *directory, unsigned seed, bool in_a_hurry)
{
	for (int number = 0; number < CLIENTS; number++)
		start_client(number, directory, seed, in_a_hurry);
	clients_rest();
	clients_resume();
}

void clients_expect_alive(void)
{
	for (int number = 0; number < CLIENTS; number++) {
		if (program_has_ended(processes[number]) && !scoreboard->slots[number].gone) {
			scoreboard_print();
			ck_abort_msg("client %d died", number);
		}
	}
}

static void give_order(bool rest)
{
	scoreboard->order = rest ? REST : WORK;
	for (const struct client_slot *slot = scoreboard->slots; slot < scoreboard->slots + CLIENTS;
	     slot++)
		wait_until(slot->gone || slot->resting == rest);
}

void clients_rest(void)
{
	give_order(true);
}

void clients_resume(void)
{
	give_order(false);
}

void clients_finish(void)
{
	scoreboard->order = FINISH;
	for (int number = 0; number < CLIENTS; number++)
		require(program_wait(processes[number]) == 0, "client %d died", number);
}

pid_t clients_process(int number)
{
	return processes[number];
}
