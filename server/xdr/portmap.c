#include "server/xdr/portmap.h"

static bool xdr_text(XDR *xdr, struct span *text)
{
	return xdr_span(xdr, text, BINDING_TEXT_MAX);
}

bool xdr_mapping(XDR *xdr, struct mapping *mapping)
{
	return xdr_uint32_t(xdr, &mapping->program) && xdr_uint32_t(xdr, &mapping->version) &&
	       xdr_uint32_t(xdr, &mapping->protocol) && xdr_uint32_t(xdr, &mapping->port);
}

bool xdr_binding(XDR *xdr, struct binding *binding)
{
	return xdr_uint32_t(xdr, &binding->program) && xdr_uint32_t(xdr, &binding->version) &&
	       xdr_text(xdr, &binding->netid) && xdr_text(xdr, &binding->address) &&
	       xdr_text(xdr, &binding->owner);
}

bool xdr_binding_detail(XDR *xdr, struct binding_detail *detail)
{
	return xdr_text(xdr, &detail->address) && xdr_text(xdr, &detail->netid) &&
	       xdr_uint32_t(xdr, &detail->semantics) && xdr_text(xdr, &detail->family) &&
	       xdr_text(xdr, &detail->protocol);
}

bool xdr_universal_address(XDR *xdr, struct universal_address *address)
{
	return xdr_text(xdr, &address->text);
}

bool xdr_transport_address(XDR *xdr, struct transport_address *address)
{
	return xdr_uint32_t(xdr, &address->max_length) && xdr_text(xdr, &address->bytes);
}

bool xdr_indirect_call(XDR *xdr, struct indirect_call *call)
{
	return xdr_uint32_t(xdr, &call->program) && xdr_uint32_t(xdr, &call->version) &&
	       xdr_uint32_t(xdr, &call->procedure) && xdr_span(xdr, &call->arguments, UINT32_MAX);
}

bool xdr_indirect_result2(XDR *xdr, struct indirect_result2 *result)
{
	return xdr_uint32_t(xdr, &result->port) && xdr_span(xdr, &result->results, UINT32_MAX);
}

bool xdr_indirect_result3(XDR *xdr, struct indirect_result3 *result)
{
	return xdr_text(xdr, &result->address) && xdr_span(xdr, &result->results, UINT32_MAX);
}
