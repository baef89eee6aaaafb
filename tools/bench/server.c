#include "tools/bench/server.h"

#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/xdr/mount.h"
#include "tools/bench/benchmarks.h"

#define READY "shardnfsd: ready on port "

#define ROUND (100 * NS_PER_MS)

enum {
	BLOCK_SIZE = 8192,
	FILE_BLOCKS = 2048,
};

static uint16_t start_daemon(struct server *server, const char *folder)
{
	char *state = must_format("%s/state", server->scratch);
	char line[1024];
	int ends[2];

	if (pipe(ends) != 0 || (server->pid = fork()) < 0)
		give_up("cannot start the daemon");
	if (server->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		dup2(ends[1], STDERR_FILENO);
		if (server->preload)
			setenv("LD_PRELOAD", server->preload, true);
		execl(server->program, server->program, "--config", "/dev/null", "--state-dir",
		      state, "--port", "0", "--portmap", "off", "--drc", server->drc, "--threads",
		      server->threads, "-o", "rw,insecure,no_root_squash", folder, NULL);
		_exit(EXIT_FAILURE);
	}
	free(state);
	close(ends[1]);
	server->log = must(fdopen(ends[0], "r"));
	while (fgets(line, sizeof(line), server->log))
		if (strncmp(line, READY, strlen(READY)) == 0)
			return (uint16_t)strtoul(line + strlen(READY), NULL, 10);
	errno = ECHILD;
	give_up("the daemon did not start");
}

static void ask(struct client *client, uint32_t program, uint32_t procedure, xdr_codec *encode,
		void *args, xdr_codec *decode, void *result)
{
	client_send(client, program, procedure, encode, args);
	while (!client_take(client, decode, result))
		client_receive(client);
}

static void connect_and_create(struct server *server, uint16_t port, const char *folder)
{
	struct mountres3 mounted = { 0 };
	struct create3res created = { 0 };

	for (int i = 0; i < CONNECTIONS; i++)
		server->clients[i] = client_connect(port);
	ask(server->clients[0], MOUNT_PROGRAM, MOUNT_MNT, (xdr_codec *)xdr_dirpath,
	    &(struct dirpath){ span_of(folder) }, (xdr_codec *)xdr_mountres3, &mounted);
	ask(server->clients[0], NFS_PROGRAM, NFS3_CREATE, (xdr_codec *)xdr_create3args,
	    &(struct create3args){ .where = { mounted.handle, span_of("file") } },
	    (xdr_codec *)xdr_create3res, &created);
	server->file = created.object.handle;
}

void server_start(struct server *server, const char *parent)
{
	char *pattern = must_format("%s/drc-bench-XXXXXX", parent);

	server->scratch = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
	if (!server->scratch)
		give_up(parent);

	char *folder = must_format("%s/export", server->scratch);

	if (mkdir(folder, S_IRWXU) != 0)
		give_up(folder);
	connect_and_create(server, start_daemon(server, folder), folder);
	free(folder);
	free(pattern);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

void server_stop(struct server *server)
{
	for (int i = 0; i < CONNECTIONS; i++)
		client_close(server->clients[i]);
	kill(server->pid, SIGTERM);
	waitpid(server->pid, NULL, 0);
	fclose(server->log);
	nftw(server->scratch, remove_entry, CONNECTIONS, FTW_DEPTH | FTW_PHYS);
	free(server->scratch);
}

static void send_call(struct server *server, struct client *client)
{
	static const uint8_t block[BLOCK_SIZE] = { 1 };
	uint64_t offset = (uint64_t)(server->sent++ % FILE_BLOCKS) * BLOCK_SIZE;

	if (server->work == GETATTRS)
		client_send(client, NFS_PROGRAM, NFS3_GETATTR, (xdr_codec *)xdr_nfs_fh3,
			    &server->file);
	else
		client_send(client, NFS_PROGRAM, NFS3_WRITE, (xdr_codec *)xdr_write3args,
			    &(struct write3args){ { server->file, offset, BLOCK_SIZE },
						  UNSTABLE,
						  { block, BLOCK_SIZE } });
}

double server_measure(void *argument)
{
	struct server *server = argument;
	struct pollfd sockets[CONNECTIONS];
	unsigned answered = server->sent;
	unsigned first = server->sent;
	uint64_t start = clock_now();
	struct word status;

	for (int i = 0; i < CONNECTIONS; i++) {
		sockets[i] = (struct pollfd){ .fd = server->clients[i]->fd, .events = POLLIN };
		for (int j = 0; j < IN_FLIGHT; j++)
			send_call(server, server->clients[i]);
	}
	while (answered != server->sent) {
		poll(sockets, CONNECTIONS, -1);

		bool goes_on = clock_now() - start < ROUND;

		for (int i = 0; i < CONNECTIONS; i++) {
			if (sockets[i].revents)
				client_receive(server->clients[i]);
			for (; client_take(server->clients[i], (xdr_codec *)xdr_word, &status);
			     answered++)
				if (goes_on)
					send_call(server, server->clients[i]);
		}
	}

	double rate = (answered - first) * 1e9 / (double)(clock_now() - start);

	/* Or this one's write-back would fall into the next one's round. */
	ask(server->clients[0], NFS_PROGRAM, NFS3_COMMIT, (xdr_codec *)xdr_read3args,
	    &(struct read3args){ .file = server->file }, (xdr_codec *)xdr_word, &status);
	return rate;
}
