/* An input is a settings file. What is taken from it must read back the same once it is printed. */
#include "server/base/settings_file.h"

#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/tree.h"

#define FILE_PATH "/shardnfs.conf"

static bool accepted;
static bool refused;

/* The caller frees it. */
static char *read_and_print(struct input file, bool *sound)
{
	struct settings settings;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	put_file(FILE_PATH, file);
	settings_init(&settings);
	settings.config = must_strdup(FILE_PATH);
	*sound = settings_file_read(&settings);
	settings_print(&settings, out);
	settings_clear(&settings);
	fclose(out);
	return text;
}

static void run(struct input input)
{
	bool sound;
	char *once = read_and_print(input, &sound);

	accepted |= sound && strstr(once, "\nthreads = 7\n");
	refused |= !sound;

	char *twice = read_and_print((struct input){ (uint8_t *)once, strlen(once) }, &sound);

	ensure(sound && strcmp(once, twice) == 0);
	free(once);
	free(twice);
}

static const char *unreached(void)
{
	return !accepted ? "a sound file that sets 7 threads" : !refused ? "a mistake" : NULL;
}

const struct fuzz_target settings_target = { "settings", NULL, run, unreached };
