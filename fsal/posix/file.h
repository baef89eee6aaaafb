/* What other operations need from the code that opens a file by its id. */
#pragma once

#include "fsal/posix/objects.h"

/* Whether a file could be opened now. It closes idle descriptors if that is what it takes. */
bool file_ensure_spare_descriptors(const struct posix_volume *volume);
