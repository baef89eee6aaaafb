/* What the cache costs through the whole server: unstable 8 KiB WRITEs to a cached file. */
#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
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
#include "tools/bench/client.h"
#include "tools/bench/rounds.h"

#define READY "shardnfsd: ready on port "

enum {
	CONNECTIONS = 4,
	IN_FLIGHT = 16,
	BLOCK_SIZE = 8192,
	FILE_BLOCKS = 8192,
	WRITES_PER_ROUND = 120000, /* more than the cache holds */
};

struct server {
	const char *mode;
	pid_t pid;
	FILE *log;
	struct client *clients[CONNECTIONS];
	struct nfs_fh3 file;
};

static uint16_t start_daemon(struct server *server, const char *program, const char *scratch,
			     const char *folder)
{
	char *state = must_format("%s/state-%s", scratch, server->mode);
	char line[1024];
	int ends[2];

	if (pipe(ends) != 0 || (server->pid = fork()) < 0)
		give_up("cannot start the daemon");
	if (server->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		dup2(ends[1], STDERR_FILENO);
		execl(program, program, "--config", "/dev/null", "--state-dir", state, "--port",
		      "0", "--portmap", "off", "--drc", server->mode, "-o",
		      "rw,insecure,no_root_squash", folder, NULL);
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

static void start(struct server *server, const char *program, const char *scratch,
		  const char *folder)
{
	uint16_t port = start_daemon(server, program, scratch, folder);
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

static void stop(struct server *server)
{
	for (int i = 0; i < CONNECTIONS; i++)
		client_close(server->clients[i]);
	kill(server->pid, SIGTERM);
	waitpid(server->pid, NULL, 0);
	fclose(server->log);
}

static void send_write(const struct server *server, struct client *client, unsigned number)
{
	static const uint8_t block[BLOCK_SIZE] = { 1 };
	struct write3args args = { { server->file, (uint64_t)(number % FILE_BLOCKS) * BLOCK_SIZE,
				     BLOCK_SIZE },
				   UNSTABLE,
				   { block, BLOCK_SIZE } };

	client_send(client, NFS_PROGRAM, NFS3_WRITE, (xdr_codec *)xdr_write3args, &args);
}

static double measure(void *argument)
{
	const struct server *server = argument;
	struct pollfd sockets[CONNECTIONS];
	struct write3res result = { 0 };
	uint64_t start = clock_now();
	unsigned sent = 0;

	for (int i = 0; i < CONNECTIONS; i++) {
		sockets[i] = (struct pollfd){ .fd = server->clients[i]->fd, .events = POLLIN };
		for (int j = 0; j < IN_FLIGHT; j++)
			send_write(server, server->clients[i], sent++);
	}
	for (unsigned answered = 0; answered < WRITES_PER_ROUND;) {
		poll(sockets, CONNECTIONS, -1);
		for (int i = 0; i < CONNECTIONS; i++) {
			if (sockets[i].revents)
				client_receive(server->clients[i]);
			for (; client_take(server->clients[i], (xdr_codec *)xdr_write3res, &result);
			     answered++)
				if (sent < WRITES_PER_ROUND)
					send_write(server, server->clients[i], sent++);
		}
	}

	double rate = WRITES_PER_ROUND * 1e9 / (double)(clock_now() - start);

	/* Or this one's write-back would fall into the next one's round. */
	ask(server->clients[0], NFS_PROGRAM, NFS3_COMMIT, (xdr_codec *)xdr_read3args,
	    &(struct read3args){ .file = server->file }, (xdr_codec *)xdr_commit3res,
	    &(struct commit3res){ 0 });
	return rate;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

void bench_writes(const char *daemon, const char *parent)
{
	struct server servers[] = { { .mode = "sharded" },
				    { .mode = "single" },
				    { .mode = "off" } };
	struct figure figures[COUNT_OF(servers)];
	char *pattern = must_format("%s/drc-bench-XXXXXX", parent);
	char *scratch = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
	char *folder = must_format("%s/export", scratch ? scratch : "");

	if (!scratch || mkdir(folder, S_IRWXU) != 0)
		give_up(parent);
	for (size_t i = 0; i < COUNT_OF(servers); i++)
		start(&servers[i], daemon, scratch, folder);
	run_rounds(measure, (void *[]){ &servers[0], &servers[1], &servers[2] }, COUNT_OF(servers),
		   figures);
	printf("Through the server: 8 KiB WRITEs, %d connections with %d in flight on each\n",
	       CONNECTIONS, IN_FLIGHT);
	for (size_t i = 0; i < COUNT_OF(servers); i++) {
		print_figure(servers[i].mode, &figures[i]);
		stop(&servers[i]);
	}
	printf("  sharded / off: %.3f\n", figures[0].median / figures[2].median);
	nftw(scratch, remove_entry, CONNECTIONS, FTW_DEPTH | FTW_PHYS);
	free(folder);
	free(scratch);
	free(pattern);
}
