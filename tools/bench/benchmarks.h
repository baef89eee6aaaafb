#pragma once

void bench_cache(void);

/* These run the programs of the folder `build`, in new folders under `parent`. */
void bench_writes(const char *build, const char *parent);
void bench_counters(const char *build, const char *parent);
void bench_threads(const char *build, const char *parent);

/* Ends the program, with errno's text. */
void give_up(const char *what) __attribute__((noreturn));
