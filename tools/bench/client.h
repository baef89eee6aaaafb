/* Just enough of an NFS client for a benchmark. Any failure ends the program. */
#pragma once

#include "server/xdr/nfs3.h"

enum {
	CLIENT_MESSAGE_MAX = 64 * 1024
};

struct client {
	int fd;
	uint32_t next_xid;
	size_t received; /* bytes in `input` */
	size_t taken;
	uint32_t input[CLIENT_MESSAGE_MAX / XDR_UNIT];
	uint32_t output[CLIENT_MESSAGE_MAX / XDR_UNIT];
};

/* To 127.0.0.1. */
struct client *client_connect(uint16_t port);
void client_close(struct client *client);

/* Version 3 of `program`, with a write of its own as a kernel's client would. */
void client_send(struct client *client, uint32_t program, uint32_t procedure, xdr_codec *codec,
		 void *args);

/* Waits for more bytes. */
void client_receive(struct client *client);

/* Decodes a reply that has been received whole, if there is one. Its status must be OK. */
bool client_take(struct client *client, xdr_codec *codec, void *result);
