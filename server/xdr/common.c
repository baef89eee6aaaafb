#include "server/xdr/common.h"

#include <string.h>

struct span span_of(const char *text)
{
	return (struct span){ text, (uint32_t)strlen(text) };
}

bool span_to_text(struct span span, char *text, size_t size)
{
	if (span.length >= size || memchr(span.data, '\0', span.length))
		return false;
	memcpy(text, span.data, span.length);
	text[span.length] = '\0';
	return true;
}

static bool xdr_bytes_in_place(XDR *xdr, struct span *span)
{
	if (span->length > INT32_MAX - XDR_UNIT)
		return false;

	uint32_t padded = xdr_padded(span->length);
	uint8_t *place = (uint8_t *)xdr_inline(xdr, padded);

	if (!place)
		return false;
	if (xdr->x_op == XDR_DECODE) {
		span->data = place;
		return true;
	}
	if (span->length && span->data != place)
		memmove(place, span->data, span->length);
	memset(place + span->length, 0, padded - span->length);
	return true;
}

bool xdr_span(XDR *xdr, struct span *span, uint32_t max)
{
	return xdr_uint32_t(xdr, &span->length) && span->length <= max &&
	       xdr_bytes_in_place(xdr, span);
}

bool xdr_array_in_place(XDR *xdr, struct span *items, uint32_t size, uint32_t max)
{
	uint32_t count = xdr->x_op == XDR_ENCODE ? items->length / size : 0;

	if (!xdr_uint32_t(xdr, &count) || count > max)
		return false;
	items->length = count * size;
	return xdr_bytes_in_place(xdr, items);
}

bool xdr_flag(XDR *xdr, bool *flag)
{
	uint32_t word = xdr->x_op == XDR_ENCODE && *flag;

	if (!xdr_uint32_t(xdr, &word) || word > 1)
		return false;
	*flag = word;
	return true;
}

void xdr_put32_at(XDR *xdr, uint32_t position, uint32_t value)
{
	uint32_t end = xdr_getpos(xdr);

	xdr_setpos(xdr, position);
	xdr_put32(xdr, value);
	xdr_setpos(xdr, end);
}

bool xdr_unused(XDR *xdr, unsigned words)
{
	while (words--)
		if (!xdr_uint32_t(xdr, &(uint32_t){ 0 }))
			return false;
	return true;
}

bool xdr_words(XDR *xdr, uint32_t *words, uint32_t *count, uint32_t max)
{
	if (!xdr_uint32_t(xdr, count) || *count > max)
		return false;
	for (uint32_t i = 0; i < *count; i++)
		if (!xdr_uint32_t(xdr, &words[i]))
			return false;
	return true;
}

bool xdr_word(XDR *xdr, struct word *word)
{
	return xdr_uint32_t(xdr, &word->value);
}

bool xdr_nothing(XDR *xdr, struct nothing *nothing)
{
	(void)xdr;
	(void)nothing;
	return true;
}

void xdr_list_begin(struct list_writer *writer, void *memory, uint32_t size)
{
	writer->memory = memory;
	xdrmem_create(&writer->xdr, memory, size, XDR_ENCODE);
}

bool xdr_list_add(struct list_writer *writer, xdr_codec *codec, void *item)
{
	unsigned before = xdr_getpos(&writer->xdr);

	if (xdr_flag(&writer->xdr, &(bool){ true }) && codec(&writer->xdr, item))
		return true;
	xdr_setpos(&writer->xdr, before);
	return false;
}

struct list xdr_list_end(struct list_writer *writer)
{
	return (struct list){ { writer->memory, xdr_getpos(&writer->xdr) } };
}

bool xdr_list(XDR *xdr, struct list *list)
{
	return xdr->x_op == XDR_DECODE ||
	       (xdr_bytes_in_place(xdr, &list->items) && xdr_flag(xdr, &(bool){ false }));
}
