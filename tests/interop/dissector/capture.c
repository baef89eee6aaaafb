/* This uses its own packet socket, because there is no telling when dumpcap has caught up. */
#include "tests/interop/dissector/capture.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>

#include "tests/support/wire/basics.h"
#include "tests/support/wire/program.h"

#define CAPTURE_FILE "/run/capture"

enum {
	BUFFER_SIZE = 16 << 20,
	PACKET_MAX = 1 << 17,
	PCAP_ETHERNET = 1,
	WORDS_MAX = 64,
};

static int tap;

void capture_start(void)
{
	tap = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(ETH_P_IP));
	must(tap);
	must(setsockopt(tap, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ BUFFER_SIZE }, sizeof(int)));
}

static void save(FILE *file, const void *bytes, size_t size)
{
	require(fwrite(bytes, size, 1, file) == 1, "cannot save the capture: %s", last_error());
}

void capture_stop(void)
{
	const struct {
		uint32_t magic;
		uint16_t major, minor;
		uint32_t unused[2], packet_max, link_type;
	} header = { 0xa1b2c3d4, 2, 4, { 0 }, PACKET_MAX, PCAP_ETHERNET };
	FILE *file = fopen(CAPTURE_FILE, "we");
	char *packet = keep(PACKET_MAX);
	struct tpacket_stats counts;
	ssize_t size;

	ck_assert(file);
	save(file, &header, sizeof(header));
	while ((size = recv(tap, packet, PACKET_MAX, 0)) > 0) {
		const uint32_t time_and_sizes[] = { 0, 0, (uint32_t)size, (uint32_t)size };

		save(file, time_and_sizes, sizeof(time_and_sizes));
		save(file, packet, (size_t)size);
	}
	must(fclose(file));
	must(getsockopt(tap, SOL_PACKET, PACKET_STATISTICS, &counts,
			&(socklen_t){ sizeof(counts) }));
	ck_assert_uint_eq(counts.tp_drops, 0);
}

const char *capture_read(const char *filter, const char *const *fields)
{
	/*
	 * Name the protocol, or tshark may pick a dissector by the port number that the kernel
	 * chose.
	 */
	const char *words[WORDS_MAX] = {
		"tshark",
		"-n",
		"-r",
		CAPTURE_FILE,
		"-dtcp.port==1-65535,rpc",
		"-dudp.port==1-65535,rpc",
		"-T",
		"fields",
		"-E",
		"separator=/s",
		"-E",
		"occurrence=f",
		"-Y",
		filter,
	};
	int count = 0;

	while (words[count])
		count++;
	for (; *fields; fields++)
		words[count++] = keep_text("-e%s", *fields);
	return program_run(words);
}
