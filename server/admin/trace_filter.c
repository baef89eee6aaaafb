#include "server/admin/trace_filter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "server/admin/lookups.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"
#include "server/daemon/daemon.h"
#include "server/exports/clients/client.h"
#include "server/protocols/common/status_names.h"

enum kind {
	BY_CLIENT_ADDRESS,
	BY_PATH,
	BY_OPERATION,
	BY_USER,
	BY_ERROR,
	BY_SLOWNESS,
};

/* In the order of enum kind. */
#define KIND_NAMES "client|path|op|user|error|slow"

/* A call must meet one condition of each kind that is there. */
struct condition {
	enum kind kind;
	struct network network;
	char *text;
	uint64_t number;
};

struct trace_filter {
	const struct daemon *daemon;
	struct condition *conditions;
	size_t count;
	unsigned kinds;
};

static void add(struct trace_filter *filter, struct condition condition)
{
	filter->conditions = must_resize(filter->conditions, filter->count + 1, sizeof(condition));
	filter->conditions[filter->count++] = condition;
	filter->kinds |= 1U << condition.kind;
}

static char *add_client(struct trace_filter *filter, const char *text)
{
	struct export_diagnostics ignored = { 0 };
	struct export_client client;
	struct address addresses[LOOKUP_ADDRESSES_MAX];
	bool is_network =
		export_client_parse(text, &client,
				    &(struct export_reporter){ &ignored, { .file = "" } }) &&
		client.kind == EXPORT_CLIENT_NETWORK;
	size_t count = is_network ? 0 : lookup_host(text, addresses);

	export_diagnostics_clear(&ignored);
	if (is_network)
		add(filter, (struct condition){ BY_CLIENT_ADDRESS, .network = client.network });
	for (size_t i = 0; i < count; i++)
		add(filter,
		    (struct condition){ BY_CLIENT_ADDRESS, .network = network_from_prefix(
								   &addresses[i], NETWORK_BITS) });
	return is_network || count
		       ? NULL
		       : must_format("\"%s\" is no address, network or known host", text);
}

static char *add_user(struct trace_filter *filter, const char *text)
{
	struct local_user user;

	if (!lookup_user(text, &user))
		return must_format("there is no user \"%s\": give a name or a number", text);
	add(filter, (struct condition){ BY_USER, .number = user.uid });
	local_user_clear(&user);
	return NULL;
}

static char *add_slowness(struct trace_filter *filter, const char *text)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "", 1e6 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
	char *unit;
	double amount = strtod(text, &unit);

	for (size_t i = 0; unit != text && amount >= 0 && amount < 1e9 && i < COUNT_OF(units);
	     i++) {
		if (strcmp(unit, units[i].name) == 0) {
			add(filter,
			    (struct condition){ BY_SLOWNESS,
						.number = (uint64_t)(amount * units[i].ns) });
			return NULL;
		}
	}
	return must_format("\"%s\" is no time: write it like 500us, 20ms or 1s", text);
}

static bool is_pattern(const char *path)
{
	return strpbrk(path, "*?[") != NULL;
}

static char *add_path(struct trace_filter *filter, const char *text)
{
	if (text[0] != '/' && !is_pattern(text))
		return must_format("\"%s\" is no absolute path, and no pattern such as *.db", text);

	char *path = must_strdup(text);

	if (path[0] == '/')
		path_tidy(path);
	add(filter, (struct condition){ BY_PATH, .text = path });
	return NULL;
}

static bool has_procedure(const struct rpc_service *service, const char *name)
{
	for (size_t i = 0; i < service->offer_count; i++) {
		const struct rpc_program *program = service->offers[i].program;

		for (uint32_t j = 0; j < program->procedure_count; j++)
			if (program->procedures[j].name &&
			    strcasecmp(program->procedures[j].name, name) == 0)
				return true;
	}
	return false;
}

static char *add_operation(struct trace_filter *filter, const char *text)
{
	if (!nfs4_has_operation(text) && !has_procedure(&filter->daemon->service, text) &&
	    !has_procedure(&filter->daemon->portmapper, text))
		return must_format("\"%s\" is no operation that is served here: name one such as "
				   "read, write or lookup",
				   text);
	add(filter, (struct condition){ BY_OPERATION, .text = must_strdup(text) });
	return NULL;
}

/* It also takes the RFCs' NFS3ERR_NOENT, and the C library's ENOENT. */
static char *add_error(struct trace_filter *filter, const char *text)
{
	const char *prefix = strcasestr(text, "ERR_");
	const char *name = prefix ? prefix + strlen("ERR_") : text;

	if (!status_name_begins_with(name) && (name[0] == 'E' || name[0] == 'e'))
		name++;
	if (!status_name_begins_with(name))
		return must_format(
			"\"%s\" is no error of NFS: name one such as NOENT, ACCES or STALE", text);
	add(filter, (struct condition){ BY_ERROR, .text = must_strdup(name) });
	return NULL;
}

static char *add_value(struct trace_filter *filter, enum kind kind, const char *text)
{
	switch (kind) {
	case BY_CLIENT_ADDRESS:
		return add_client(filter, text);
	case BY_USER:
		return add_user(filter, text);
	case BY_SLOWNESS:
		return add_slowness(filter, text);
	case BY_PATH:
		return add_path(filter, text);
	case BY_OPERATION:
		return add_operation(filter, text);
	default:
		return add_error(filter, text);
	}
}

/* A path may have commas in it, so it is the only value that is not a list. */
static char *add_word(struct trace_filter *filter, const char *word)
{
	char *copy = must_strdup(word);
	char *values = copy;
	const char *name = strsep(&values, "=");
	char *problem = NULL;
	uint64_t kind;

	if (!text_to_choice(KIND_NAMES, name, &kind) || (values ? !values[0] : kind != BY_ERROR))
		problem = must_format("\"%s\" is no filter: write client=HOST, path=PATH, op=NAME, "
				      "user=USER, error, error=NAME or slow=TIME",
				      word);
	else if (!values)
		problem = add_error(filter, "");
	while (values && !problem)
		problem = add_value(filter, (enum kind)kind,
				    strsep(&values, kind == BY_PATH ? "" : ","));
	free(copy);
	return problem;
}

struct trace_filter *trace_filter_new(const struct daemon *daemon, const char *const *words,
				      char **problem)
{
	struct trace_filter *filter = must_calloc(1, sizeof(*filter));

	filter->daemon = daemon;
	for (*problem = NULL; *words && !*problem; words++)
		*problem = add_word(filter, *words);
	if (!*problem)
		return filter;
	trace_filter_free(filter);
	return NULL;
}

void trace_filter_free(struct trace_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		free(filter->conditions[i].text);
	free(filter->conditions);
	free(filter);
}

/* A directory's name may have a pattern's characters in it, so both readings are tried. */
static bool matches_path(const char *wanted, const char *path)
{
	return path &&
	       ((wanted[0] == '/' && path_under(wanted, path)) || fnmatch(wanted, path, 0) == 0);
}

/* An error's name may be cut short, so that ACCES also finds version 4's ACCESS. */
static bool meets(const struct condition *condition, const struct traced_call *call)
{
	switch (condition->kind) {
	case BY_CLIENT_ADDRESS:
		return network_contains(&condition->network, &call->client);
	case BY_PATH:
		return matches_path(condition->text, call->path) ||
		       matches_path(condition->text, call->new_path);
	case BY_OPERATION:
		return strcasecmp(condition->text, call->operation) == 0;
	case BY_USER:
		return call->has_uid && call->uid == condition->number;
	case BY_ERROR:
		return call->error &&
		       strncasecmp(call->error, condition->text, strlen(condition->text)) == 0;
	default:
		return call->duration_ns >= condition->number;
	}
}

bool trace_filter_passes(const struct trace_filter *filter, const struct traced_call *call)
{
	unsigned met = 0;

	for (size_t i = 0; i < filter->count; i++)
		if (meets(&filter->conditions[i], call))
			met |= 1U << filter->conditions[i].kind;
	return met == filter->kinds;
}
