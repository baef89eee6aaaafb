#include "tests/restart/installed.h"

#include <string.h>
#include <unistd.h>

#define UNPACKED INSTALLED ".new"

static void install_data(const void *data, size_t size, mode_t mode)
{
	local_data(UNPACKED, data, size, mode);
	must(rename(UNPACKED, INSTALLED));
}

void install_built(const char *name)
{
	size_t size;
	const char *program = local_contents(program_built(name), &size);

	install_data(program, size, 0755);
}

void install_text(const char *text, mode_t mode)
{
	install_data(text, strlen(text), mode);
}

void install_wrapper(const char *commands)
{
	install_text(keep_text("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", commands,
			       program_built("shardnfsd")),
		     0755);
}

void serve_installed(const char *settings)
{
	static const char *const words[] = { INSTALLED, NULL };

	install_built("shardnfsd");
	server.program = words;
	serve_with(settings);
}

ino_t running_program(void)
{
	struct stat status;

	must(stat(keep_text("/proc/%d/exe", server.pid), &status));
	return status.st_ino;
}

const char *status_line(const char *name)
{
	const char *status = program_run(WORDS("cat", keep_text("/proc/%d/status", server.pid)));
	const char *line = strstr(status, keep_text("%s:\t", name));

	ck_assert_ptr_nonnull(line);
	line += strlen(name) + strlen(":\t");
	return keep_text("%.*s", (int)strcspn(line, "\n"), line);
}

pid_t begin_restart(void)
{
	return program_start(
		WORDS(program_built("shardnfsctl"), "--state-dir", server.state, "restart"),
		STDERR_FILENO, STDERR_FILENO, 0);
}

uint16_t take_port(uint16_t port)
{
	struct sockaddr_in own = { AF_INET, htons(port), .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	must(listener);
	must(bind(listener, (struct sockaddr *)&own, sizeof(own)));
	must(listen(listener, 1));
	must(getsockname(listener, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }));
	return ntohs(own.sin_port);
}
