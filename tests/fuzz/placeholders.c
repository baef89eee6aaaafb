#include "tests/fuzz/placeholders.h"

#include <string.h>

#include "tests/fuzz/server.h"
#include "tests/fuzz/target.h"

static struct known {
	uint8_t placeholder[HANDLE_PADDED];
	uint8_t handle[HANDLE_PADDED];
} known[16];
static size_t count;

static const uint8_t *handle_for(const uint8_t *placeholder)
{
	char path[HANDLE_PADDED] = "";
	struct found_file found;

	for (size_t i = 0; i < count; i++)
		if (memcmp(known[i].placeholder, placeholder, HANDLE_PADDED) == 0)
			return known[i].handle;
	memcpy(path, placeholder + 1, HANDLE_PADDED - 1);
	if (count == COUNT_OF(known) || !server_look_up(path, &found))
		return NULL;
	memcpy(known[count].placeholder, placeholder, HANDLE_PADDED);
	ensure(handle_pad(&found.handle, known[count].handle));
	return known[count++].handle;
}

void placeholders_fill(uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + HANDLE_PADDED <= size; at++) {
		const uint8_t *handle =
			bytes[at] == '@' && bytes[at + 1] == '/' ? handle_for(bytes + at) : NULL;

		if (handle) {
			memcpy(bytes + at, handle, HANDLE_PADDED);
			at += HANDLE_PADDED - 1;
		}
	}
}

void placeholders_forget(void)
{
	count = 0;
}
