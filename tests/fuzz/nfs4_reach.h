/* Which operations of NFSv4 the inputs have reached. */
#pragma once

/* Call it before the server stops, as its counts go with it. */
void nfs4_reach_note(void);

/* NULL, or the name of an operation that should have succeeded by now, or at least been tried. */
const char *nfs4_unreached(void);
