/* Private network and mount namespaces, where a test may take any port and mount anything. */
#pragma once

#include <stdbool.h>

/* Moves this process into new ones, with only loopback and an empty /run. Needs root. */
bool sandbox_enter(void);

/* Gives the loopback device one more address. Needs the program "ip". */
void sandbox_add_address(const char *address);

/* Covers a directory with an empty tmpfs. `options` may be NULL. */
void sandbox_mount_tmpfs(const char *directory, const char *options);
