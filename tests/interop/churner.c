/*
 * churner copy|rename|remove STOP-FILE: takes steps in the current directory, and prints the number
 * of each, until STOP-FILE exists. It pauses after each, to leave an emulated processor some time.
 */
#include <err.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	BLOCK = 16384,
	PAUSE_MICROSECONDS = 50000
};

/* Adds the number as a block to the locked file "copy". If the lock is lost, that fails. */
static void copy_step(unsigned number)
{
	static alignas(4096) char block[BLOCK + 1];
	static int file = -1;

	if (file < 0) {
		file = open("copy", O_WRONLY | O_DIRECT);
		if (file < 0 || flock(file, LOCK_EX) != 0)
			err(1, "cannot open and lock the copy");
	}
	snprintf(block, sizeof(block), "%*u\n", BLOCK - 1, number);
	if (write(file, block, BLOCK) != BLOCK)
		err(1, "cannot write block %u", number);
}

/* This step and the next fail if the server runs a call twice. */
static void rename_step(unsigned number)
{
	char from[32];
	char to[32];

	snprintf(from, sizeof(from), "names/%u", number - 1);
	snprintf(to, sizeof(to), "names/%u", number);
	if (rename(from, to) != 0)
		err(1, "cannot rename %s to %s", from, to);
}

static void remove_step(unsigned number)
{
	if (mkdir("litter/directory", 0755) != 0 || rmdir("litter/directory") != 0)
		err(1, "cannot make and remove directory %u", number);
}

int main(int argc, char **argv)
{
	void (*step)(unsigned) = NULL;

	if (argc == 3 && strcmp(argv[1], "copy") == 0)
		step = copy_step;
	else if (argc == 3 && strcmp(argv[1], "rename") == 0)
		step = rename_step;
	else if (argc == 3 && strcmp(argv[1], "remove") == 0)
		step = remove_step;
	else
		errx(2, "usage: churner copy|rename|remove STOP-FILE");
	for (unsigned number = 1; access(argv[2], F_OK) != 0; number++) {
		step(number);
		printf("%u\n", number);
		fflush(stdout);
		usleep(PAUSE_MICROSECONDS);
	}
	return 0;
}
