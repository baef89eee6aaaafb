/* Owners and groups are numbers in decimal, as under AUTH_SYS they are in every call. */
#include "server/base/text.h"
#include "server/protocols/nfs4/attributes.h"

enum {
	DIGITS_MAX = 10
};

/* This runs for nearly every call, and snprintf() would take as long as all the other attributes.
 */
bool nfs4_put_id(XDR *xdr, uint32_t id)
{
	char digits[DIGITS_MAX];
	uint32_t count = 0;

	do {
		digits[DIGITS_MAX - ++count] = (char)('0' + id % 10);
		id /= 10;
	} while (id);
	return xdr_put_span(xdr, (struct span){ digits + DIGITS_MAX - count, count });
}

bool nfs4_read_id(struct span name, uint32_t *id)
{
	char text[DIGITS_MAX + 1];
	uint64_t number;

	if (!span_to_text(name, text, sizeof(text)) || !text_to_number(text, &number) ||
	    number >= UINT32_MAX)
		return false;
	*id = (uint32_t)number;
	return true;
}
