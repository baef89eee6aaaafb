/*
 * The files that `shardnfsctl tls` keeps in the state directory, and the daemon reads. All are PEM.
 */
#pragma once

#define TLS_DIRECTORY "tls"
#define TLS_CA_FILE TLS_DIRECTORY "/ca.pem"
#define TLS_CERT_FILE TLS_DIRECTORY "/server.pem"
#define TLS_KEY_FILE TLS_DIRECTORY "/server-key.pem"
#define TLS_CRL_FILE TLS_DIRECTORY "/revoked.pem"

enum {
	TLS_WARNING_DAYS = 30 /* before a certificate expires */
};
