/* The table of settings, and their values as text. */
#include "server/base/settings.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "server/base/text.h"

#define KIB UINT64_C(1024)
#define AT(field) offsetof(struct settings, field)

/* clang-format off */
const struct setting setting_table[] = {
	{ "exports", 0, "FILE", SETTING_TEXT, AT(exports), NULL,
	  .help = "serve an exports(5) file, and FILE.d (" DEFAULT_EXPORTS ")" },
	{ "allow", 0, "CLIENT", SETTING_TEXTS, AT(allow), NULL,
	  .help = "who may mount the DIRs: an exports(5) client, or lan (this machine)" },
	{ "options", 'o', "LIST", SETTING_TEXTS, AT(options), NULL,
	  .help = "exports(5) options for the DIRs, on top of ro,secure,root_squash,sync" },
	{ "manage-gids", 0, NULL, SETTING_SWITCH, AT(manage_gids), "no",
	  .help = "look users' groups up here, which lifts the limit of 16" },
	{ "tls-cert", 0, "FILE", SETTING_TEXT, AT(tls_cert), NULL,
	  .help = "offer TLS with this PEM certificate (that of shardnfsctl tls init)" },
	{ "tls-key", 0, "FILE", SETTING_TEXT, AT(tls_key), NULL,
	  .help = "its private key (in the same file)" },
	{ "tls-ca", 0, "FILE", SETTING_TEXT, AT(tls_ca), NULL,
	  .help = "who must have signed a client's certificate (shardnfsctl tls init's)" },
	{ "tls-crl", 0, "FILE", SETTING_TEXT, AT(tls_crl), NULL,
	  .help = "revoked certificates, beside those of shardnfsctl tls revoke" },
	{ "keytab", 0, "FILE", SETTING_TEXT, AT(keytab), NULL,
	  .help = "offer Kerberos if this has an nfs/ key (" DEFAULT_KEYTAB ")" },
	{ "threads", 'n', "N|auto", SETTING_NUMBER_OR_AUTO, AT(threads), "auto",
	  "how many calls can be in the filesystem at once", 1, 1024, .live = true },
	{ "busy-poll-us", 0, "N", SETTING_NUMBER, AT(busy_poll_us), "100",
	  "microseconds to poll for a prompt client's next call; 0 for never", .most = 10000, .live = true },
	{ "tcp", 't', NULL, SETTING_SWITCH, AT(tcp), "no",
	  .help = "serve TCP; with neither this nor --udp, both are served" },
	{ "udp", 'u', NULL, SETTING_SWITCH, AT(udp), "no",
	  .help = "serve UDP" },
	{ "nfs-versions", 0, "LIST", SETTING_VERSIONS, AT(nfs_versions), "2,3,4",
	  .help = "the versions of NFS to serve; 4 stands for 4.0,4.1,4.2" },
	{ "port", 'p', "N", SETTING_NUMBER, AT(port), "2049",
	  "the one port of NFS, MOUNT, NLM and NSM; 0 picks a free one", .most = UINT16_MAX },
	{ "bind", 0, "ADDRESS", SETTING_ADDRESSES, AT(bind), NULL,
	  .help = "listen only here (everywhere; for DIRs without --allow, on loopback)" },
	{ "portmap", 0, "auto|builtin|rpcbind|off", SETTING_CHOICE, AT(portmap), "auto",
	  .help = "how clients learn the port" },
	{ "locks", 0, "auto|take-over|off", SETTING_CHOICE, AT(locks), "auto",
	  .help = "serve locks; take-over also replaces a running lockd's or statd's entries" },
	{ "grace-seconds", 0, "N", SETTING_NUMBER, AT(grace_seconds), "45",
	  "how long clients have to reclaim their locks after a reboot", .least = 1, .most = 3600 },
	{ "lease-seconds", 0, "N", SETTING_NUMBER, AT(lease_seconds), "90",
	  "how long a silent NFSv4 client's files and locks are safe from others", .least = 1, .most = 3600 },
	{ "delegations", 0, "auto|on|off", SETTING_CHOICE, AT(delegations), "auto",
	  .help = "let NFSv4 clients cache files; on is for trees that nothing else writes" },
	{ "max-xfer", 0, "SIZE", SETTING_SIZE, AT(max_xfer), "1M",
	  "the largest READ and WRITE", .least = KIB, .most = KIB * KIB },
	{ "max-buffered", 0, "SIZE", SETTING_SIZE, AT(max_buffered), "128M",
	  "memory for calls and replies; one address gets half", .least = 16 * KIB * KIB, .most = 64 * KIB * KIB * KIB },
	{ "max-connections", 0, "N", SETTING_NUMBER, AT(max_connections), "4096",
	  "TCP connections; one address gets three quarters", .least = 16, .most = 16384 },
	{ "idle-seconds", 0, "N", SETTING_NUMBER, AT(idle_seconds), "360",
	  "close a connection that has made no call for so long", .least = 1, .most = 31536000 },
	{ "stall-seconds", 0, "N", SETTING_NUMBER, AT(stall_seconds), "120",
	  "close one that is stuck for so long in a call or a reply", .least = 1, .most = 86400 },
	{ "drc", 0, "sharded|single|off", SETTING_CHOICE, AT(drc), "sharded",
	  "the reply cache: a mutex for each bucket, one for all, or none", .live = true },
	{ "drc-hash-size", 0, "N|auto", SETTING_NUMBER_OR_AUTO, AT(drc_hash_size), "auto",
	  "the cache's buckets", 1, KIB * KIB, .live = true },
	{ "drc-max-bytes", 0, "SIZE", SETTING_SIZE, AT(drc_max_bytes), "32M",
	  "the most that the cache's entries may take", 4 * KIB, 64 * KIB * KIB * KIB, .live = true },
	{ "drc-scope", 0, "changes|all", SETTING_CHOICE, AT(drc_scope), "changes",
	  "all also enters read-only calls while they run", .live = true },
	{ "state-dir", 0, "DIR", SETTING_TEXT, AT(state_dir), NULL,
	  .help = "for the handle key and saved replies (for root, /var/lib/shardnfs)" },
	{ "standby", 0, NULL, SETTING_SWITCH, AT(standby), "no",
	  .help = "wait until the state directory is free, and then serve" },
	{ "metrics", 0, "ADDRESS:PORT", SETTING_ENDPOINT, AT(metrics), NULL,
	  .help = "serve the statistics to Prometheus there, at /metrics (off)" },
	{ "log-level", 0, "error|warning|info|debug", SETTING_CHOICE, AT(log_level), "info",
	  "how much goes to standard error", .live = true },
	{ "config", 0, "FILE", SETTING_TEXT, AT(config), NULL,
	  "read \"name = value\" lines; flags win (" DEFAULT_CONFIG ")", .flag_only = true },
	{ "check", 0, NULL, SETTING_SWITCH, AT(check), NULL,
	  "check the settings and exports, print what they mean, and exit", .flag_only = true },
	{ "print-unit-order", 0, NULL, SETTING_SWITCH, AT(print_unit_order), NULL,
	  "print systemd's After= lines for the exports' mounts, and exit", .flag_only = true },
	{ "help", 'h', NULL, SETTING_SWITCH, AT(help), NULL,
	  "print this, and exit", .flag_only = true },
	{ "version", 0, NULL, SETTING_SWITCH, AT(version), NULL,
	  "print the version, and exit", .flag_only = true },
};
/* clang-format on */

const size_t setting_count = COUNT_OF(setting_table);
static_assert(COUNT_OF(setting_table) <= SETTINGS_MAX, "");

const struct setting *setting_named(const char *name)
{
	for (size_t i = 0; i < setting_count; i++)
		if (strcmp(setting_table[i].name, name) == 0)
			return &setting_table[i];
	return NULL;
}

bool setting_was_given(const struct settings *settings, const struct setting *setting)
{
	return settings->given >> (setting - setting_table) & 1;
}

static void *field_of(const struct settings *settings, const struct setting *setting)
{
	return (char *)settings + setting->offset;
}

static bool is_list(const struct setting *setting)
{
	return setting->type == SETTING_TEXTS || setting->type == SETTING_ADDRESSES;
}

static bool is_text(const struct setting *setting)
{
	return setting->type == SETTING_TEXT || setting->type == SETTING_ENDPOINT;
}

/* A name that stands for several versions comes before theirs, so that it is printed instead. */
static const struct {
	const char *name;
	uint64_t bits;
} versions[] = {
	{ "2", 1 << 2 },   { "3", 1 << 3 },   { "4", 7 << 4 },
	{ "4.0", 1 << 4 }, { "4.1", 1 << 5 }, { "4.2", 1 << 6 },
};

static uint64_t version_named(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (strlen(versions[i].name) == length &&
		    strncmp(versions[i].name, name, length) == 0)
			return versions[i].bits;
	return 0;
}

static bool read_versions(const char *value, uint64_t *bits)
{
	for (*bits = 0;; value += 1 + strspn(value + 1, " ")) {
		size_t length = strcspn(value, ",");
		uint64_t version = version_named(value, length);

		*bits |= version;
		value += length;
		if (!version || !*value)
			return version != 0;
	}
}

static void print_versions(FILE *out, uint64_t bits)
{
	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		if ((bits & versions[i].bits) != versions[i].bits)
			continue;
		bits &= ~versions[i].bits;
		fprintf(out, "%s%s", versions[i].name, bits ? "," : "");
	}
}

static bool read_number(const struct setting *setting, const char *value, uint64_t *number)
{
	switch (setting->type) {
	case SETTING_SWITCH:
		if (!text_to_choice("no|yes|false|true|off|on|0|1", value, number))
			return false;
		*number %= 2;
		return true;
	case SETTING_CHOICE:
		return text_to_choice(setting->value, value, number);
	case SETTING_VERSIONS:
		return read_versions(value, number);
	default:
		if (setting->type == SETTING_NUMBER_OR_AUTO &&
		    text_to_choice("auto", value, number))
			return true;
		return text_to_size(value, number) && *number >= setting->least &&
		       *number <= setting->most;
	}
}

static void print_size(FILE *out, uint64_t size)
{
	const char *unit = " KMG";

	for (; size && size % KIB == 0 && unit[1]; unit++)
		size /= KIB;
	fprintf(out, "%" PRIu64 "%.*s", size, *unit != ' ', unit);
}

static void print_number(FILE *out, const struct setting *setting, uint64_t number)
{
	const char *words = setting->type == SETTING_SWITCH ? "no|yes" : setting->value;

	if (setting->type == SETTING_SWITCH || setting->type == SETTING_CHOICE) {
		while (number--)
			words = strchr(words, '|') + 1;
		fprintf(out, "%.*s", (int)strcspn(words, "|"), words);
	} else if (setting->type == SETTING_VERSIONS) {
		print_versions(out, number);
	} else if (setting->type == SETTING_SIZE) {
		print_size(out, number);
	} else if (setting->type == SETTING_NUMBER_OR_AUTO && number == SETTING_AUTO) {
		fputs("auto", out);
	} else {
		fprintf(out, "%" PRIu64, number);
	}
}

static void print_range(FILE *out, const struct setting *setting)
{
	if (setting->type == SETTING_SWITCH) {
		fputs("yes or no", out);
	} else if (setting->type == SETTING_CHOICE) {
		fprintf(out, "one of %s", setting->value);
	} else if (setting->type == SETTING_VERSIONS) {
		fputs("versions out of 2,3,4,4.0,4.1,4.2", out);
	} else if (setting->type == SETTING_ADDRESSES) {
		fputs("a numeric IPv4 or IPv6 address", out);
	} else if (setting->type == SETTING_ENDPOINT) {
		fputs("a numeric address and a port, such as 127.0.0.1:9049 or [::1]:9049", out);
	} else if (setting->type >= SETTING_TEXT) {
		fprintf(out, "a %s", setting->value);
	} else {
		fputs(setting->type == SETTING_NUMBER_OR_AUTO ? "auto, or " : "", out);
		print_number(out, setting, setting->least);
		fputs(" to ", out);
		print_number(out, setting, setting->most);
	}
}

static char *invalid_value_message(const struct setting *setting, const char *value)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "%s takes ", setting->name);
	print_range(out, setting);
	fprintf(out, ", not \"%s\"", value);
	fclose(out);
	return must(text);
}

char *setting_apply(const struct setting *setting, struct settings *settings, const char *value)
{
	void *field = field_of(settings, setting);
	struct address address;
	uint64_t number;

	if (!value[0] || (setting->type == SETTING_ADDRESSES && !address_parse(value, &address)) ||
	    (setting->type == SETTING_ENDPOINT && !address_parse_with_port(value, &address)))
		return invalid_value_message(setting, value);
	if (is_list(setting)) {
		text_list_add(field, value);
	} else if (is_text(setting)) {
		free(*(char **)field);
		*(char **)field = must_strdup(value);
	} else if (read_number(setting, value, &number)) {
		*(uint64_t *)field = number;
	} else {
		return invalid_value_message(setting, value);
	}
	return NULL;
}

char *setting_show(const struct setting *setting, const struct settings *settings)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	print_number(out, setting, *(const uint64_t *)field_of(settings, setting));
	fclose(out);
	return must(text);
}

static bool texts_differ(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) != 0 : a != b;
}

static bool lists_differ(const struct text_list *a, const struct text_list *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (texts_differ(a->items[i], b->items[i]))
			return true;
	return a->count != b->count;
}

bool setting_differs(const struct setting *setting, const struct settings *a,
		     const struct settings *b)
{
	const void *first = field_of(a, setting);
	const void *second = field_of(b, setting);

	if (is_list(setting))
		return lists_differ(first, second);
	if (is_text(setting))
		return texts_differ(*(char *const *)first, *(char *const *)second);
	return *(const uint64_t *)first != *(const uint64_t *)second;
}

void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from)
{
	*(uint64_t *)field_of(to, setting) = *(const uint64_t *)field_of(from, setting);
}

void setting_swap(const struct setting *setting, struct settings *a, struct settings *b)
{
	size_t size = is_list(setting)   ? sizeof(struct text_list)
		      : is_text(setting) ? sizeof(char *)
					 : sizeof(uint64_t);
	struct settings former = *a;

	memcpy(field_of(a, setting), field_of(b, setting), size);
	memcpy(field_of(b, setting), field_of(&former, setting), size);
}

void settings_init(struct settings *settings)
{
	*settings = (struct settings){ 0 };
	for (size_t i = 0; i < setting_count; i++)
		if (setting_table[i].initial)
			free(setting_apply(&setting_table[i], settings, setting_table[i].initial));
}

void settings_clear(struct settings *settings)
{
	for (size_t i = 0; i < setting_count; i++) {
		if (is_list(&setting_table[i]))
			text_list_clear(field_of(settings, &setting_table[i]));
		else if (is_text(&setting_table[i]))
			free(*(char **)field_of(settings, &setting_table[i]));
	}
	text_list_clear(&settings->directories);
}

static void print_text(FILE *out, const struct setting *setting, const char *text)
{
	const char *quote = strpbrk(text, " \t#;\"") || text_odd_space(text) ? "\"" : "";

	fprintf(out, "%s = %s", setting->name, quote);
	for (; *text; text++)
		fprintf(out, *text == '"' ? "%c\"" : "%c", *text);
	fprintf(out, "%s\n", quote);
}

struct text_list setting_values(const struct setting *setting, const struct settings *settings,
				bool *is_a_list)
{
	const void *field = field_of(settings, setting);
	const struct text_list *list = field;
	struct text_list values = { 0 };

	*is_a_list = is_list(setting);
	if (is_list(setting)) {
		for (size_t i = 0; i < list->count; i++)
			text_list_add(&values, list->items[i]);
	} else if (!is_text(setting)) {
		char *shown = setting_show(setting, settings);

		text_list_add(&values, shown);
		free(shown);
	} else if (*(char *const *)field) {
		text_list_add(&values, *(char *const *)field);
	}
	return values;
}

void settings_print(const struct settings *settings, FILE *out)
{
	for (const struct setting *setting = setting_table; !setting->flag_only; setting++) {
		struct text_list values = setting_values(setting, settings, &(bool){ false });

		for (size_t i = 0; i < values.count; i++)
			print_text(out, setting, values.items[i]);
		text_list_clear(&values);
	}
}
