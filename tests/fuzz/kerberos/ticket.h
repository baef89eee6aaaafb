/* Tickets for the server, made with its own key, since no KDC runs in the jail. */
#pragma once

#include <gssapi/gssapi.h>
#include <stdbool.h>

/* Writes the default keytab, and a passwd file that has only root. */
void ticket_prepare(void);

/* Begins a context for root, or for a principal that is no local user. Returns its token. */
gss_buffer_desc ticket_begin_context(bool as_root, gss_ctx_id_t *context);
