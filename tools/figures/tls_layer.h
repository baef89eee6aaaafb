/*
 * A client of RPC-with-TLS for the daemon that a benchmark has started. It checks no certificate.
 */
#pragma once

#include "tools/bench/client/rpc_socket.h"

/* What the daemon chooses. Any other ends the program. */
#define TLS_LAYER_CIPHER GNUTLS_CIPHER_AES_128_GCM

extern const struct rpc_layer tls_layer;
