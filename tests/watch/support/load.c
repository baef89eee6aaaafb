#include "tests/watch/support/load.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Words of a reply. */
enum {
	XID,
	ACCEPT_STATUS = 5,
	NFS_STATUS,
	REPLY_WORDS_MAX = 1024,
};

/* Both processes share it. */
struct load {
	struct client sender;
	uint32_t status;
	int depth;
	pid_t process;
	_Atomic int64_t rounds;
	_Atomic bool stop;
};

/* Unlike rpc_receive(), it keeps no memory. Returns the xid. */
static uint32_t receive(const struct load *load)
{
	uint32_t words[REPLY_WORDS_MAX];
	int socket = load->sender.socket;
	size_t length = sizeof(words);

	if (!load->sender.route.udp) {
		require(recv(socket, words, 4, MSG_WAITALL) == 4, "the load got no reply");
		length = ntohl(words[0]) & ~LAST_FRAGMENT;
	}
	require(length <= sizeof(words) &&
			recv(socket, words, length, MSG_WAITALL) > 4L * NFS_STATUS,
		"the load got no whole reply");
	require(words[ACCEPT_STATUS] == SUCCESS && ntohl(words[NFS_STATUS]) == load->status,
		"a call of the load got the status %u", ntohl(words[NFS_STATUS]));
	return ntohl(words[XID]);
}

static void make_load(struct load *load, struct xdr message, uint32_t xid)
{
	struct xdr record = { 0 };

	if (!load->sender.route.udp)
		put_u32(&record, LAST_FRAGMENT | (uint32_t)message.length);
	put_bytes(&record, message.bytes, message.length);

	uint32_t *xid_sent = (uint32_t *)(record.bytes + record.length - message.length);

	for (; !load->stop; load->rounds++) {
		uint32_t unanswered = 0;

		for (int i = 0; i < load->depth; i++) {
			*xid_sent = htonl(++xid);
			rpc_send_bytes(&load->sender, record.bytes, record.length);
			unanswered += xid;
		}
		for (int i = 0; i < load->depth; i++)
			unanswered -= receive(load);
		require(!unanswered, "the load got replies to other calls than its own");
	}
}

struct load *load_start(struct client sender, struct call call, uint32_t status, int depth)
{
	static uint32_t first_xid;
	struct load *load = mmap(NULL, sizeof(*load), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ck_assert_ptr_ne(load, MAP_FAILED);
	*load = (struct load){ sender, status, .depth = depth };
	first_xid += 1 << 27;

	pid_t process = fork();

	must(process);
	if (process == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		make_load(load, rpc_encode(&sender.identity, call), first_xid);
		_exit(0);
	}
	load->process = process;
	load_await_progress(load);
	return load;
}

void load_await_progress(const struct load *load)
{
	int64_t wanted = load->rounds + 2;

	wait_until(load->rounds >= wanted || waitpid(load->process, NULL, WNOHANG) != 0);
	require(load->rounds >= wanted, "a call of the load has failed");
}

int64_t load_stop(struct load *load)
{
	load->stop = true;
	ck_assert_int_eq(program_wait(load->process), 0);
	return load->rounds * load->depth;
}
