/* Removing a directory with all that it holds. */
#pragma once

/* Follows no symbolic link. A failure ends the program. */
void tree_remove(const char *path);
