/* The portmapper and rpcbind: RFC 1833. libtirpc has the numbers, but its codecs allocate. */
#pragma once

#include "server/xdr/common.h"

enum {
	BINDING_TEXT_MAX = 128
};

/* Version 2 */
struct mapping {
	uint32_t program;
	uint32_t version;
	uint32_t protocol;
	uint32_t port;
};

/* Versions 3 and 4: the RFC's rpcb. */
struct binding {
	uint32_t program;
	uint32_t version;
	struct span netid;
	struct span address;
	struct span owner;
};

/* An item of GETADDRLIST's list: the RFC's rpcb_entry. */
struct binding_detail {
	struct span address;
	struct span netid;
	uint32_t semantics;
	struct span family;
	struct span protocol;
};

struct universal_address {
	struct span text;
};

/* The RFC's netbuf. */
struct transport_address {
	uint32_t max_length;
	struct span bytes;
};

struct indirect_call {
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	struct span arguments;
};

struct indirect_result2 {
	uint32_t port;
	struct span results;
};

struct indirect_result3 {
	struct span address;
	struct span results;
};

bool xdr_mapping(XDR *xdr, struct mapping *mapping);
bool xdr_binding(XDR *xdr, struct binding *binding);
bool xdr_binding_detail(XDR *xdr, struct binding_detail *detail);
bool xdr_universal_address(XDR *xdr, struct universal_address *address);
bool xdr_transport_address(XDR *xdr, struct transport_address *address);
bool xdr_indirect_call(XDR *xdr, struct indirect_call *call);
bool xdr_indirect_result2(XDR *xdr, struct indirect_result2 *result);
bool xdr_indirect_result3(XDR *xdr, struct indirect_result3 *result);
