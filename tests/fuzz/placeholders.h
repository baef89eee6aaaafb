/*
 * No input could guess a signature. So wherever one has 32 bytes that begin with "@/", the path in
 * them gives way to its file's padded handle, which every protocol takes. A path keeps its first
 * handle, so that a file's can be used after the file is gone.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

void placeholders_fill(uint8_t *bytes, size_t size);
void placeholders_forget(void);
