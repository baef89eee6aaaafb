#include "server/admin/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/admin/stats.h"
#include "server/base/clock.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"

enum {
	HEADERS_MAX = 8 * 1024,
	UNREAD_MAX = 2 * HEADERS_MAX,
	SCRAPES_MAX = 16,
	TIMEOUT_SECONDS = 10,
};

/*
 * evhttp does not limit the number or the lifetime of its connections, and does not report when one
 * ends. So we keep a reference to each stream. The reference also keeps the stream's events alive,
 * so we must close the socket ourselves, or they could fire on a reused descriptor.
 */
struct scrape {
	struct bufferevent *stream;
	uint64_t began;
};

struct metrics {
	struct daemon *daemon;
	struct evhttp *http;
	struct evconnlistener *listener;
	struct event *tick;
	struct scrape scrapes[SCRAPES_MAX];
};

static bool is_open(const struct scrape *scrape)
{
	void *owner = NULL;

	if (scrape->stream)
		bufferevent_getcb(scrape->stream, NULL, NULL, NULL, &owner);
	return owner != NULL;
}

static void end_scrape(struct scrape *scrape)
{
	if (!scrape->stream)
		return;
	/* To evhttp, this looks as if the client had closed the connection. */
	if (is_open(scrape))
		bufferevent_trigger_event(scrape->stream, BEV_EVENT_READING | BEV_EVENT_EOF, 0);

	/* libevent would defer the close until it has accepted all pending connections. */
	int fd = bufferevent_getfd(scrape->stream);

	bufferevent_setfd(scrape->stream, -1);
	if (fd >= 0)
		close(fd);
	bufferevent_decref(scrape->stream);
	*scrape = (struct scrape){ 0 };
}

/* evhttp's own limits do not cover input that arrives while it is sending, or a chunk's header. */
static void limit_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *stream)
{
	if (change->n_added && evbuffer_get_length(input) > UNREAD_MAX)
		shutdown(bufferevent_getfd(stream), SHUT_RDWR);
}

/* At the limit, closes the oldest connection, so that idle ones cannot lock Prometheus out. */
static struct bufferevent *begin_scrape(struct event_base *base, void *argument)
{
	struct metrics *metrics = argument;
	struct scrape *place = metrics->scrapes;

	for (struct scrape *each = metrics->scrapes; each < metrics->scrapes + SCRAPES_MAX; each++)
		if (is_open(place) && (!is_open(each) || each->began < place->began))
			place = each;
	end_scrape(place);

	struct bufferevent *stream = must(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));

	bufferevent_incref(stream);
	must(evbuffer_add_cb(bufferevent_get_input(stream), limit_input, stream));
	*place = (struct scrape){ stream, clock_now() };
	return stream;
}

static void on_tick(evutil_socket_t unused, short events, void *argument)
{
	struct metrics *metrics = argument;

	(void)unused;
	(void)events;
	for (struct scrape *each = metrics->scrapes; each < metrics->scrapes + SCRAPES_MAX; each++)
		if (!is_open(each) || clock_now() >= each->began + TIMEOUT_SECONDS * NS_PER_SECOND)
			end_scrape(each);
	evconnlistener_enable(metrics->listener);
}

/* Pauses accepting: without a free descriptor the socket stays readable, and the loop spins. */
static void pause_until_tick(struct evconnlistener *listener, void *unused)
{
	(void)unused;
	evconnlistener_disable(listener);
}

static void serve_page(struct evhttp_request *request, void *argument)
{
	const struct metrics *metrics = argument;
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct report report;
	struct section top = report_begin(&report, true);

	stats_gather(&top, metrics->daemon);

	char *page = report_as_metrics(&report);

	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
		evbuffer_add(evhttp_request_get_output_buffer(request), page, strlen(page));
	free(page);
	evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
	evhttp_add_header(headers, "Connection", "close");
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void refuse_page(struct evhttp_request *request, void *unused)
{
	(void)unused;
	evhttp_send_error(request, HTTP_NOTFOUND, "The page is /metrics");
}

static struct evconnlistener *listen_at(const char *place, struct event_base *base)
{
	union socket_address name;
	struct address address;

	address_parse_with_port(place, &address);

	socklen_t length = address_to_socket(&address, &name);
	const unsigned options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
	uint64_t key = handover_key("metrics %s", place);
	int inherited = handover_take(key);
	struct evconnlistener *listener =
		inherited >= 0 ? evconnlistener_new(base, NULL, NULL, options, 0, inherited)
			       : evconnlistener_new_bind(base, NULL, NULL, options, -1, &name.any,
							 (int)length);

	if (!listener || getsockname(evconnlistener_get_fd(listener), &name.any, &length) != 0) {
		log_error(
			"cannot serve metrics on %s: %s: give --metrics a free port on an address "
			"of this machine",
			place, strerror(errno));
		return NULL;
	}
	handover_keep(evconnlistener_get_fd(listener), key, HANDOVER_CONTROL);
	log_info(address_is_v4(&address) ? "metrics at http://%s:%u/metrics"
					 : "metrics at http://[%s]:%u/metrics",
		 address_show(&address).text, address_from_socket(&name.any).port);
	return listener;
}

struct metrics *metrics_open(struct daemon *daemon, struct event_base *base)
{
	const struct timeval second = timeval_for_library(1000);
	struct evconnlistener *listener = listen_at(daemon->settings.metrics, base);

	if (!listener)
		return NULL;

	struct metrics *metrics = must_malloc(sizeof(*metrics));
	struct evhttp *http = must(evhttp_new(base));

	*metrics =
		(struct metrics){ daemon, http, listener,
				  .tick = must(event_new(base, -1, EV_PERSIST, on_tick, metrics)) };
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http, HEADERS_MAX);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_bevcb(http, begin_scrape, metrics);
	evhttp_set_cb(http, "/metrics", serve_page, metrics);
	evhttp_set_gencb(http, refuse_page, NULL);
	must(evhttp_bind_listener(http, listener));
	evconnlistener_set_error_cb(listener, pause_until_tick);
	event_add(metrics->tick, &second);
	return metrics;
}

void metrics_close(struct metrics *metrics)
{
	if (!metrics)
		return;
	handover_forget(evconnlistener_get_fd(metrics->listener));
	evhttp_free(metrics->http);
	for (struct scrape *each = metrics->scrapes; each < metrics->scrapes + SCRAPES_MAX; each++)
		end_scrape(each);
	event_free(metrics->tick);
	free(metrics);
}
