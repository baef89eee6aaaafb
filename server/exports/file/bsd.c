#include "server/exports/file/bsd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/file/spelling.h"
#include "server/exports/render.h"

#define DIGITS "0123456789"

enum {
	PART_MAX = 256
};

static const char bsd_only[] = " 32bitclients alldirs fspath fsuuid index kerb manglednames mapall"
			       " maproot mask network noresvmnt noresvport o offline public quiet r"
			       " tls tlscert tlscertuser webnfs ";

/* What a BSD line says. Its words are cut up in a copy, to which these point. */
struct meaning {
	const char **hosts;
	size_t host_count;
	const char *network;
	const char *mask;
	const char *maproot;
	const char *mapall;
	const char *sec;
	const char *xprtsec;
	bool read_only;
	bool insecure;
};

static bool has_bsd_option(const char *list)
{
	char *copy = must_strdup(list);
	bool found = false;

	for (char *rest = copy; rest && !found;) {
		char *option = strsep(&rest, ",");

		found = export_word_among(strsep(&option, "="), bsd_only);
	}
	free(copy);
	return found;
}

/* The word that gives the dialect away, or NULL. */
static const struct export_word *find_bsd_word(const struct export_line *line)
{
	const struct export_word *words = line->words;

	if (strncmp(words[0].text, "V4:", strlen("V4:")) == 0)
		return &words[0];
	if (words[0].text[0] != '/')
		return NULL;
	for (size_t i = 1; i < line->count; i++)
		if (words[i].text[0] != '/' && strchr(words[i].text, '('))
			return NULL;
	for (size_t i = 1; i < line->count; i++)
		if (words[i].text[0] == '-' && has_bsd_option(words[i].text + 1))
			return &words[i];
	return line->count > 1 && words[1].text[0] == '/' ? &words[1] : NULL;
}

static const char **value_slot(struct meaning *meaning, const char *name)
{
	if (strcmp(name, "network") == 0)
		return &meaning->network;
	if (strcmp(name, "mask") == 0)
		return &meaning->mask;
	if (export_word_among(name, " maproot r "))
		return &meaning->maproot;
	if (strcmp(name, "mapall") == 0)
		return &meaning->mapall;
	return strcmp(name, "sec") == 0 ? &meaning->sec : NULL;
}

/* Returns where the next word goes, if the last option still lacks its value. */
static const char **understand_options(struct meaning *meaning, char *list)
{
	const char **awaited = NULL;

	while (list) {
		char *value = strsep(&list, ",");
		const char *name = strsep(&value, "=");
		const char **slot = value_slot(meaning, name);

		if (slot)
			*slot = value;
		awaited = value ? NULL : slot;
		meaning->read_only |= export_word_among(name, " ro o public webnfs ");
		meaning->insecure |= strcmp(name, "noresvport") == 0;
		if (strcmp(name, "kerb") == 0)
			meaning->sec = "krb5";
		if (export_word_among(name, " tls tlscert tlscertuser "))
			meaning->xprtsec = strcmp(name, "tls") == 0 ? "tls:mtls" : "mtls";
	}
	return awaited;
}

static void understand(struct meaning *meaning, char **words, size_t count)
{
	const char **awaited = NULL;

	for (size_t i = 0; i < count; i++) {
		if (words[i][0] == '-') {
			awaited = understand_options(meaning, words[i] + 1);
		} else if (awaited) {
			*awaited = words[i];
			awaited = NULL;
		} else if (words[i][0] != '/') {
			meaning->hosts[meaning->host_count++] = words[i];
		}
	}
}

/* BSD lets zeros at the end be left out, and takes a missing mask from the address's class. */
static void show_network(const struct meaning *meaning, char out[PART_MAX])
{
	static const char zeros[] = ".0.0.0";
	const char *network = meaning->network;
	int length = (int)strcspn(network, "/");
	const char *prefix = network[length] ? network + length + 1 : meaning->mask;
	unsigned long first_octet = strtoul(network, NULL, 10);
	size_t dots = 3;

	if (strspn(network, DIGITS ".") == (size_t)length) {
		dots = 0;
		for (int i = 0; i < length && dots < 3; i++)
			dots += network[i] == '.';
		if (!prefix)
			prefix = first_octet < 128 ? "8" : first_octet < 192 ? "16" : "24";
	}
	snprintf(out, PART_MAX, "%.*s%s/%s", length, network, zeros + 2 * dots,
		 prefix ? prefix : "BITS");
}

static bool is_among(const char *text, size_t length, const char *words)
{
	char word[PART_MAX];

	snprintf(word, sizeof(word), "%.*s", (int)length, text);
	return export_word_among(word, words);
}

/* Names would need a look-up, and on the other machine at that, so they become blanks to fill. */
static void write_id(FILE *out, const char *option, const char *id)
{
	int length = (int)strcspn(id, ":");

	if (is_among(id, (size_t)length, " nobody nogroup "))
		return;
	if (is_among(id, (size_t)length, " root wheel "))
		fprintf(out, ",%s=0", option);
	else if (strspn(id, DIGITS "-") == (size_t)length)
		fprintf(out, ",%s=%.*s", option, length, id);
	else
		fprintf(out, ",%s=ID-OF-%.*s", option, length, id);
}

/* USER, or USER:GROUP with perhaps more groups. */
static void write_credential(FILE *out, const char *credential)
{
	const char *colon = strchr(credential, ':');

	write_id(out, "anonuid", credential);
	if (colon && colon[1])
		write_id(out, "anongid", colon + 1);
	else if (!colon && strspn(credential, DIGITS "-") == 0)
		write_id(out, "anongid", credential);
}

static void write_client(FILE *out, const char *client, const struct meaning *meaning)
{
	const char *maproot = meaning->maproot;

	fprintf(out, " %s(%s", client, meaning->read_only ? "ro" : "rw");
	if (meaning->mapall) {
		fputs(",all_squash", out);
		write_credential(out, meaning->mapall);
	} else if (maproot && is_among(maproot, strcspn(maproot, ":"), " root 0 ")) {
		fputs(",no_root_squash", out);
	} else if (maproot) {
		write_credential(out, maproot);
	}
	if (meaning->insecure)
		fputs(",insecure", out);
	if (meaning->sec)
		fprintf(out, ",sec=%s", meaning->sec);
	if (meaning->xprtsec)
		fprintf(out, ",xprtsec=%s", meaning->xprtsec);
	fputc(')', out);
}

static void write_line(FILE *out, const char *path, const struct meaning *meaning)
{
	char network[PART_MAX];

	fputc('`', out);
	export_write_word(out, path);
	for (size_t i = 0; i < meaning->host_count; i++)
		write_client(out, meaning->hosts[i], meaning);
	if (meaning->network) {
		show_network(meaning, network);
		write_client(out, network, meaning);
	}
	if (!meaning->host_count && !meaning->network)
		write_client(out, "*", meaning);
	fputc('`', out);
}

static char *translate(const struct export_line *line)
{
	char **words = must_calloc(line->count, sizeof(*words));
	struct meaning meaning = { .hosts = must_calloc(line->count, sizeof(*meaning.hosts)) };
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < line->count; i++)
		words[i] = must_strdup(line->words[i].text);
	understand(&meaning, words, line->count);
	for (size_t i = 0; i < line->count && words[i][0] == '/' && ftell(out) < BUFSIZ; i++) {
		fputs(i ? " and " : "", out);
		write_line(out, words[i], &meaning);
	}
	fclose(out);
	for (size_t i = 0; i < line->count; i++)
		free(words[i]);
	free(words);
	free(meaning.hosts);
	return must(text);
}

bool export_check_not_bsd(const struct export_line *line, const struct export_reporter *reporter)
{
	const struct export_word *sign = find_bsd_word(line);
	struct export_reporter here = *reporter;

	if (!sign)
		return true;
	here.place.line = sign->line;
	here.place.column = sign->column;
	if (sign == line->words)
		return export_refuse(&here, "this is BSD/macOS syntax for the root of NFSv4, and "
					    "exports nothing: remove it (Linux says fsid=0 on that "
					    "directory's own line)");

	char *translation = translate(line);

	export_report(&here, EXPORT_ERROR, "this is BSD/macOS syntax: write %s", translation);
	free(translation);
	return false;
}
