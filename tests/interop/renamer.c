/*
 * renamer STOP-FILE: renames the file "0" to "1", that to "2", and so on, so that a rename which
 * runs twice fails. After each batch it prints the number reached and the milliseconds that the
 * slowest rename took. It ends once STOP-FILE exists.
 */
#include <err.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
	BATCH = 10
};

static long long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static long long time_rename(unsigned number)
{
	char from[16];
	char to[16];
	long long began = milliseconds();

	snprintf(from, sizeof(from), "%u", number);
	snprintf(to, sizeof(to), "%u", number + 1);
	if (rename(from, to) != 0)
		err(1, "cannot rename %s to %s", from, to);
	return milliseconds() - began;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: renamer STOP-FILE");
	for (unsigned number = 0; access(argv[1], F_OK) != 0;) {
		long long slowest = 0;

		for (int i = 0; i < BATCH; i++) {
			long long took = time_rename(number++);

			if (took > slowest)
				slowest = took;
		}
		printf("%u %lld\n", number, slowest);
		fflush(stdout);
	}
	return 0;
}
