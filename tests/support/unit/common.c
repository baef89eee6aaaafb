#include "tests/support/unit/common.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAUSE_US = 5000,
	PAUSES_MAX = 60 * 1000 * 1000 / PAUSE_US,
	TEXT_MAX = 64 * 1024,
};

void assert_contains_at(const char *file, int line, const char *text, const char *part)
{
	ck_assert_msg(strstr(text, part), "%s:%d: no \"%s\" in \"%.900s\"", file, line, part, text);
}

void pause_or_fail(unsigned pauses, const char *awaited)
{
	ck_assert_msg(pauses < PAUSES_MAX, "waited in vain for %s", awaited);
	usleep(PAUSE_US);
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)(*seed >> 32) % bound;
}

size_t from_hex(const char *hex, void *bytes, size_t size)
{
	size_t length;

	ck_assert_int_eq(sodium_hex2bin(bytes, size, hex, strlen(hex), " ", &length, NULL), 0);
	return length;
}

void enter_scratch_directory(void)
{
	char path[PATH_MAX];

	scratch_directory(path);
	ck_assert_int_eq(chdir(path), 0);
}

void write_bytes(const char *path, const void *bytes, size_t length)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	ck_assert_msg(fd >= 0 && write(fd, bytes, length) == (ssize_t)length, "%s: %m", path);
	close(fd);
}

void write_text(const char *path, const char *text)
{
	write_bytes(path, text, strlen(text));
}

const char *text_in(const char *path)
{
	static char text[TEXT_MAX];
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	ck_assert_msg(fd >= 0, "%s: %m", path);

	ssize_t length = read(fd, text, sizeof(text) - 1);

	ck_assert_int_ge(length, 0);
	text[length] = '\0';
	close(fd);
	return text;
}

/* Descriptor 2 stays as it is, for the sanitizers' reports. */
void capture_log(void)
{
	stderr = must(fdopen(memfd_create("log", MFD_CLOEXEC), "w"));
}

const char *logged(void)
{
	static char taken[TEXT_MAX];
	ssize_t length = pread(fileno(stderr), taken, sizeof(taken) - 1, 0);

	ck_assert_int_ge(length, 0);
	taken[length] = '\0';
	ck_assert_int_eq(ftruncate(fileno(stderr), 0), 0);
	lseek(fileno(stderr), 0, SEEK_SET);
	return taken;
}

unsigned count_of(const char *part, const char *text)
{
	unsigned count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}
