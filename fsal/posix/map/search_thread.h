/* Searching a volume in the background. */
#pragma once

#include "fsal/posix/objects.h"

/*
 * Asks for searches until the map's searches_ended reaches `number`. The caller holds the map's
 * lock, and may wait on search_ended. Returns false if no thread can be created.
 */
bool search_thread_request(struct posix_volume *volume, uint64_t number);
