/*
 * Which directories have gained a name since they were last searched, by inotify. A file that the
 * map has lost can only be in one of those, so a search may skip all the others. Any thread may
 * call anything here.
 */
#pragma once

#include "fsal/posix/node.h"

struct watches;

/* These return NULL if memory runs out, and accept NULL. Nothing is watched at first. */
struct watches *watches_new(void);
void watches_free(struct watches *watches);

/* Call this before a search of the whole volume, which then adds every directory. */
void watches_restart(struct watches *watches);

/* Ends all watches, for when the map may lack names of unchanged directories. */
void watches_stop(struct watches *watches);

/* Call this before reading the directory. Returns false if it was being watched already. */
bool watches_add(struct watches *watches, int directory, struct node node);

/* Counts a directory as changed, as its permissions have kept the search from reading it all. */
void watches_revisit(struct watches *watches, struct node directory);

/* Takes the kernel's reports, of which it keeps only so many. Call it regularly. Never blocks. */
void watches_poll(struct watches *watches);

/*
 * Returns the directories that have changed since the last call, for the caller to free, or NULL if
 * that is not known.
 */
struct node *watches_take_changed(struct watches *watches, size_t *count);
