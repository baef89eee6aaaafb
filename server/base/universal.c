#include "server/base/universal.h"

#include <stdio.h>
#include <string.h>

#include "server/base/text.h"

struct universal_text universal_show(const struct address *host, uint16_t port)
{
	struct universal_text shown;

	snprintf(shown.text, sizeof(shown.text), "%s.%u.%u", address_show(host).text, port / 256U,
		 port % 256U);
	return shown;
}

static bool take_last_byte(char *text, uint64_t *byte)
{
	char *dot = strrchr(text, '.');

	if (dot)
		*dot = '\0';
	return dot && text_to_number(dot + 1, byte) && *byte <= UINT8_MAX;
}

bool universal_parse(const char *text, size_t length, struct address *address)
{
	struct universal_text copy = { "" };
	uint64_t high;
	uint64_t low;

	if (length >= sizeof(copy.text))
		return false;
	memcpy(copy.text, text, length);
	if (!take_last_byte(copy.text, &low) || !take_last_byte(copy.text, &high) ||
	    !address_parse(copy.text, address))
		return false;
	address->port = (uint16_t)(high << 8 | low);
	return true;
}
