/* What TLS costs, and how near READ comes to the cipher alone, for docs/performance.md. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/net/tls/library.h"
#include "server/net/tls/tls.h"
#include "tools/figures/commands.h"
#include "tools/figures/rows.h"
#include "tools/figures/tls_layer.h"
#include "tools/figures/unread.h"

enum {
	ROUNDS = 15,
	RECORDS_IN_MIB = 1024 * 1024 / TLS_RECORD_MAX,
	TAG_SIZE = 16,
};

enum way {
	IN_THE_CLEAR,
	UNDER_TLS,
	CIPHER_ALONE,
	UNREAD, /* these last two only for long READs */
	WAYS,
};

/* In MiB a second, on one core, in records of TLS's size that stay in the processor's cache. */
static double cipher_rate(uint64_t ms)
{
	static uint8_t plain[TLS_RECORD_MAX];
	static uint8_t sealed[TLS_RECORD_MAX + TAG_SIZE];
	uint8_t key[16] = { 0 };
	const uint8_t nonce[12] = { 0 };
	gnutls_aead_cipher_hd_t cipher;
	uint64_t start = clock_now();
	unsigned mebibytes = 0;

	if (gnutls_aead_cipher_init(&cipher, TLS_LAYER_CIPHER,
				    &(gnutls_datum_t){ key, sizeof(key) }) != 0)
		fail("GnuTLS lacks AES-128-GCM");
	for (; clock_now() - start < ms * NS_PER_MS; mebibytes++)
		for (unsigned i = 0; i < RECORDS_IN_MIB; i++)
			gnutls_aead_cipher_encrypt(cipher, nonce, sizeof(nonce), NULL, 0, TAG_SIZE,
						   plain, sizeof(plain), sealed,
						   &(size_t){ sizeof(sealed) });
	gnutls_aead_cipher_deinit(cipher);
	return (double)mebibytes * NS_PER_SECOND / (double)(clock_now() - start);
}

static void make_certificate(const char *state_dir)
{
	char *words[] = { "./shardnfsctl", "--state-dir", (char *)state_dir, "tls", "init", NULL };
	posix_spawn_file_actions_t quiet;
	pid_t child;
	int status;

	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawn(&child, words[0], &quiet, NULL, words, environ) != 0 ||
	    waitpid(child, &status, 0) < 0 || status)
		fail("`shardnfsctl tls init` has failed");
	posix_spawn_file_actions_destroy(&quiet);
}

struct samples {
	double rates[WAYS][ROUNDS];
	double cpu_us[WAYS][ROUNDS];
};

/* The last round overwrites the first, a warm-up. The ways take turns to go first. */
static void measure(const struct trial *trial, unsigned ways, struct samples *samples)
{
	struct testbed testbed = { .keeps_cache = true };

	testbed_open(&testbed, trial, 1);
	make_certificate(testbed.state_dir);
	for (unsigned turn = 0; turn < (ROUNDS + 1) * ways; turn++) {
		unsigned round = turn / ways;
		enum way way = (turn + round) % ways;

		if (way == CIPHER_ALONE) {
			samples->rates[way][round % ROUNDS] = cipher_rate(trial->duration_ms / 2);
			continue;
		}
		rpc_socket_use_layer(way == IN_THE_CLEAR ? NULL : &tls_layer);
		if (way == UNREAD) {
			samples->rates[way][round % ROUNDS] = unread_rate(&testbed, trial);
			continue;
		}

		struct result result = testbed_measure(&testbed, trial);

		samples->rates[way][round % ROUNDS] = result.metrics[OPS_PER_SECOND];
		samples->cpu_us[way][round % ROUNDS] = result.metrics[CPU_US_PER_OP];
	}
	rpc_socket_use_layer(NULL);
	testbed_close(&testbed);
}

static void print_ratio(const struct samples *samples, enum way over, enum way under)
{
	struct quartiles ratio =
		statistics_paired_ratio(samples->rates[over], samples->rates[under], ROUNDS);

	printf(" **%.2f** (%.2f to %.2f) |\n", ratio.median, ratio.lower, ratio.upper);
	fflush(stdout);
}

static void print_row(const struct row *row, const char *seconds, unsigned ways,
		      struct samples *samples)
{
	char *settings = must_format("%s seconds=%s", row->settings, seconds);
	struct trial trial = rows_trial(settings);

	measure(&trial, ways, samples);
	printf("| %s |", row->title);
	for (enum way way = IN_THE_CLEAR; way <= UNDER_TLS; way++)
		printf(" %.0f | %.1f |", statistics_quartiles(samples->rates[way], ROUNDS).median,
		       statistics_quartiles(samples->cpu_us[way], ROUNDS).median);
	print_ratio(samples, UNDER_TLS, IN_THE_CLEAR);
	free(settings);
}

static void print_against_cipher(const char *client, const struct samples *samples, enum way way)
{
	printf("| %s | %.0f | %.0f |", client,
	       statistics_quartiles(samples->rates[way], ROUNDS).median,
	       statistics_quartiles(samples->rates[CIPHER_ALONE], ROUNDS).median);
	print_ratio(samples, way, CIPHER_ALONE);
}

void tls_measure(const char *seconds)
{
	static const char *const titles[] = { "READ 1 MiB 1x4", "WRITE 1 MiB unstable 1x4",
					      "READ 8 KiB 4x16", "GETATTR 1x1" };
	struct samples samples[COUNT_OF(titles)] = { 0 };

	puts("| Work | Clear, ops/s | CPU, µs/op | TLS, ops/s | CPU, µs/op | TLS / clear "
	     "|\n|---|--:|--:|--:|--:|---|");
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		for (const struct row *row = rows; row < rows + ROWS_COUNT; row++)
			if (strcmp(row->title, titles[i]) == 0)
				print_row(row, seconds ? seconds : "0.4", i ? CIPHER_ALONE : WAYS,
					  &samples[i]);
	puts("\n| READ 1 MiB 1x4, for a client that | MiB/s | The cipher alone, MiB/s | Ratio "
	     "|\n|---|--:|--:|---|");
	print_against_cipher("Decrypts and checks every byte", samples, UNDER_TLS);
	print_against_cipher("Drops the bytes unread", samples, UNREAD);
}
