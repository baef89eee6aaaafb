/* Calls that come as datagrams. Past a limit they are dropped: their clients will send again. */
#include <linux/sock_diag.h>
#include <string.h>

#include "server/base/counters.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/net/internal.h"

enum {
	DATAGRAMS_AT_ONCE = 16,
	DATAGRAM_MAX = 64 * 1024,
	CALLS_MAX = 2 * POOL_THREADS_MAX,
	CALLS_OF_ONE_ADDRESS = 512,
	SENDER_PROBES = 8,
};

struct control {
	alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

/* Returns the datagram's destination, or for a broadcast an address of the receiving interface. */
static struct address address_asked(const struct listener *listener, struct msghdr *message)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(message);
	struct address local = listener->address;

	if (control && control->cmsg_level == IPPROTO_IP) {
		struct in_pktinfo info;

		memcpy(&info, CMSG_DATA(control), sizeof(info));
		local.ip.s6_addr32[3] = info.ipi_spec_dst.s_addr;
	} else if (control && control->cmsg_level == IPPROTO_IPV6) {
		struct in6_pktinfo info;

		memcpy(&info, CMSG_DATA(control), sizeof(info));
		if (!IN6_IS_ADDR_MULTICAST(&info.ipi6_addr))
			local.ip = info.ipi6_addr;
		if (IN6_IS_ADDR_LINKLOCAL(&local.ip))
			local.scope = info.ipi6_ifindex;
	}
	return local;
}

static void set_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(message);

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(size),
				     .cmsg_level = level,
				     .cmsg_type = type };
	memcpy(CMSG_DATA(control), data, size);
	message->msg_controllen = CMSG_SPACE(size);
}

/* A client ignores a reply from any other address than the one that it asked. */
static void set_source(struct msghdr *message, const struct address *local)
{
	if (address_is_v4(local)) {
		struct in_pktinfo info = { .ipi_spec_dst.s_addr = local->ip.s6_addr32[3] };

		set_control(message, IPPROTO_IP, IP_PKTINFO, &info, sizeof(info));
	} else {
		struct in6_pktinfo info = { local->ip, local->scope };

		set_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof(info));
	}
}

void udp_send_reply(struct incoming *incoming, bool flush_later)
{
	struct listener *listener = CONTAINER_OF(source_of(incoming), struct listener, source);
	const struct rpc_call *call = &incoming->call;
	struct iovec reply = { call->reply, call->reply_length };
	union socket_address peer;
	struct control control = { 0 };
	struct msghdr message = {
		.msg_name = &peer,
		.msg_namelen = address_to_socket(&call->peer, &peer),
		.msg_iov = &reply,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	(void)flush_later;
	set_source(&message, &call->local);
	fence_await();
	if (call->reply_length && sendmsg(listener->source.fd, &message, 0) < 0)
		counter_add(COUNT_DATAGRAMS_DROPPED);
	incoming->quota.own->datagram_calls--;
	listener->calls--;
	traffic_release(call->client_traffic);
	incoming_free(incoming);
}

/* An address with no unanswered call is admitted even when memory is tight, up to CALLS_MAX. */
static bool has_room(const struct listener *listener, struct quota quota)
{
	unsigned own = quota.own->datagram_calls;

	return listener->calls < CALLS_MAX && own < CALLS_OF_ONE_ADDRESS &&
	       (!own || !quota_is_tight(quota));
}

/* A sender can claim any number of addresses, so only small calls may go past the limit. */
static bool reserve(struct incoming *incoming, size_t length)
{
	size_t bytes = sizeof(*incoming) + length + incoming->call.reply_capacity;

	if (length <= SMALL_SIZE && incoming->call.reply_capacity <= SMALL_SIZE) {
		quota_overdraw(incoming->quota, bytes);
	} else if (!quota_take(incoming->quota, bytes, true)) {
		counter_add(COUNT_DATAGRAMS_DROPPED);
		return false;
	}
	incoming->reply.charge = bytes;
	return true;
}

/* The table of all clients has one lock, so each loop keeps the rows of its latest senders. */
static struct traffic_row *hold_traffic(struct loop *loop, struct quota quota,
					const struct in6_addr *ip)
{
	size_t first = (size_t)(quota.own - quota.quotas->by_address);

	for (size_t i = first; i < first + SENDER_PROBES; i++) {
		struct datagram_sender *sender = &loop->senders[i % DATAGRAM_SENDERS];

		if (!sender->traffic)
			*sender = (struct datagram_sender){ *ip, traffic_hold(BY_CLIENT, ip,
									      sizeof(*ip)) };
		if (IN6_ARE_ADDR_EQUAL(&sender->ip, ip))
			return traffic_hold_again(sender->traffic);
	}
	return traffic_hold(BY_CLIENT, ip, sizeof(*ip));
}

void udp_forget_senders(struct loop *loop)
{
	for (struct datagram_sender *each = loop->senders; each < loop->senders + DATAGRAM_SENDERS;
	     each++) {
		if (each->traffic)
			traffic_release(each->traffic);
		each->traffic = NULL;
	}
}

static void take_datagram(struct listener *listener, struct mmsghdr *received)
{
	struct msghdr *message = &received->msg_hdr;
	struct address peer = address_from_socket(message->msg_name);
	struct quota quota = quota_of(&listener->loop->net->quotas, &peer);

	counter_add(COUNT_DATAGRAMS);
	if (!has_room(listener, quota)) {
		counter_add(COUNT_DATAGRAMS_DROPPED);
		return;
	}

	struct incoming *incoming = must_malloc(sizeof(*incoming) + received->msg_len);

	*incoming = (struct incoming){
		.net = listener->loop->net,
		.quota = quota,
		.call = { listener->service, peer, address_asked(listener, message),
			  &listener->source.transport },
	};
	incoming->call.client_traffic = hold_traffic(listener->loop, quota, &peer.ip);
	memcpy(incoming->record, message->msg_iov->iov_base, received->msg_len);
	incoming->step = rpc_accept(&incoming->call, incoming->record, received->msg_len);

	if (incoming->step == RPC_STEP_UNREADABLE) {
		counter_add(COUNT_BAD_RECORDS);
		log_limited("ignoring a datagram from %s: it is not an RPC call",
			    address_show(&incoming->call.peer).text);
	}
	if (incoming->step == RPC_STEP_UNREADABLE || !reserve(incoming, received->msg_len)) {
		traffic_release(incoming->call.client_traffic);
		incoming_free(incoming);
		return;
	}
	quota.own->datagram_calls++;
	listener->calls++;
	incoming_add(listener->loop, incoming);
}

void udp_receive(evutil_socket_t fd, short events, void *argument)
{
	struct listener *listener = argument;
	struct loop *loop = listener->loop;
	struct mmsghdr messages[DATAGRAMS_AT_ONCE];
	struct iovec buffers[DATAGRAMS_AT_ONCE];
	union socket_address peers[DATAGRAMS_AT_ONCE];
	struct control controls[DATAGRAMS_AT_ONCE];

	(void)events;
	if (!loop->datagrams)
		loop->datagrams = must_malloc((size_t)DATAGRAMS_AT_ONCE * DATAGRAM_MAX);
	for (size_t i = 0; i < DATAGRAMS_AT_ONCE; i++) {
		buffers[i] = (struct iovec){ loop->datagrams + i * DATAGRAM_MAX, DATAGRAM_MAX };
		messages[i].msg_hdr = (struct msghdr){
			.msg_name = &peers[i],
			.msg_namelen = sizeof(peers[i]),
			.msg_iov = &buffers[i],
			.msg_iovlen = 1,
			.msg_control = &controls[i],
			.msg_controllen = sizeof(controls[i]),
		};
	}

	int count = recvmmsg(fd, messages, DATAGRAMS_AT_ONCE, 0, NULL);

	for (int i = 0; i < count; i++)
		take_datagram(listener, &messages[i]);
}

uint64_t net_datagram_overflows(const struct net *net)
{
	uint64_t sum = 0;

	for (const struct listener *each = net->listeners; each; each = each->next) {
		uint32_t figures[SK_MEMINFO_VARS] = { 0 };

		if (event_get_callback(each->readable) == udp_receive &&
		    getsockopt(each->source.fd, SOL_SOCKET, SO_MEMINFO, figures,
			       &(socklen_t){ sizeof(figures) }) == 0)
			sum += figures[SK_MEMINFO_DROPS];
	}
	return sum;
}
