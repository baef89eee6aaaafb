#include "tests/support/wire/retry.h"

#include <linux/filter.h>
#include <sys/socket.h>

enum {
	FIRST_PORT = 2100, /* below those that the kernel hands out */
	FLOOD_BATCH = 100,
};

void serve_from_memory(const char *const *flags)
{
	sandbox_mount_tmpfs(server.directory, "mode=777");
	serve(flags);
}

int64_t drc(const char *name)
{
	return daemon_statistic(&server, keep_text("drc.%s", name));
}

const char *journal_path(void)
{
	return keep_text("%s/replies", server.state);
}

static struct client new_client(bool udp)
{
	static uint16_t port = FIRST_PORT;

	return dial((struct route){ .from_port = port++, .udp = udp });
}

struct client new_tcp_client(void)
{
	return new_client(false);
}

struct client new_udp_client(void)
{
	return new_client(true);
}

void close_in_good_order(struct client *closing)
{
	must(shutdown(closing->socket, SHUT_WR));
	rpc_await_close(closing);
	rpc_close(closing);
}

void drop_all_input(const struct client *deaf)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { 1, &drop };

	must(setsockopt(deaf->socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)));
}

struct call new_mkdir(void)
{
	static int made;

	return nfs3_mkdir(root, keep_text("%d", made++), with_mode(0755));
}

struct change_made make_change(const struct client *asker)
{
	struct change_made change = { .call = new_mkdir() };

	ask_together(asker, &change.call, 1, NFS3_OK, &change.reply);
	rpc_ping(asker);
	return change;
}

bool is_replayed(const struct client *asker, struct change_made change)
{
	return same_bytes(rpc_ask(asker, change.call).message, change.reply.message);
}

bool runs_again(const struct client *asker, struct change_made change)
{
	return nfs3_ask(asker, change.call).status == NFS3ERR_EXIST;
}

void ask_together(const struct client *asker, const struct call *calls, int count, uint32_t status,
		  struct reply *replies)
{
	bool *answered = keep((size_t)count);

	for (int i = 0; i < count; i++)
		rpc_send(asker, calls[i]);
	for (int left = count; left > 0; left--) {
		struct reply reply = rpc_receive(asker);
		int i = 0;

		while (i < count && (calls[i].xid != reply.xid || answered[i]))
			i++;
		require(i < count, "a reply to %#x came unasked", reply.xid);
		answered[i] = true;

		uint32_t got = nfs3_decode(calls[i].procedure, reply).status;

		require(got == status, "procedure %u gave %s", calls[i].procedure,
			nfsstat3_to_str((int)got));
		if (replies)
			replies[i] = reply;
	}
}

void flood(const struct client *flooder, int count)
{
	struct call calls[FLOOD_BATCH];

	for (; count > 0; count -= FLOOD_BATCH) {
		for (int i = 0; i < FLOOD_BATCH; i++)
			calls[i] = nfs3_remove(root, "missing");
		ask_together(flooder, calls, FLOOD_BATCH, NFS3ERR_NOENT, NULL);
	}
}
