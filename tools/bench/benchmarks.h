#pragma once

void bench_cache(void);

/* Starts `daemon` in a new folder under `parent`, on loopback. */
void bench_writes(const char *daemon, const char *parent);

/* Ends the program, with errno's text. */
void give_up(const char *what) __attribute__((noreturn));
