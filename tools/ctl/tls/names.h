/* The names and addresses that go into certificates. */
#pragma once

#include <stdbool.h>

#include "server/base/text.h"

/*
 * Returns a client's name in lower case, for the caller to free. It is then safe as a file name, in
 * an exports file and for a shell. Logs why and returns NULL if it is not a valid name.
 */
char *names_of_client(const char *text);

/* Adds a host name or an address in its usual form, unless it is there. False if it is neither. */
bool names_add(struct text_list *names, const char *text);

/* Adds this machine's, beginning with those by which another machine is most likely to reach it. */
bool names_add_local(struct text_list *names);
