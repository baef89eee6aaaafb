#include "tests/support/box/box.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	NAMES_MAX = 64
};

static void make_etc_and_srv(void)
{
	sandbox_mount_tmpfs("/etc", NULL);
	local_file("/etc/nsswitch.conf",
		   "hosts: files\nnetgroup: files\npasswd: files\ngroup: files\n", 0644);
	local_directory(SRV, 0777);
	must(chdir(SRV));
	server.directory[0] = '\0';
}

Suite *box_suite(const char *name, TCase **tests)
{
	Suite *suite = wire_suite(name, tests);

	tcase_add_checked_fixture(*tests, make_etc_and_srv, NULL);
	return suite;
}

void write_exports(const char *text)
{
	local_file("/etc/exports.new", text, 0644);
	must(rename("/etc/exports.new", "/etc/exports"));
}

void serve_exports(const char *text, const char *const *flags)
{
	write_exports(text);
	daemon_start(&server, flags);
	client = dial((struct route){ .from_port = RESERVED_PORT });
}

void reload_with(const char *text)
{
	write_exports(text);

	struct outcome reload = daemon_control(&server, WORDS("reload"));

	require(reload.status == 0, "the reload failed: %.1000s", reload.errors);
}

void start_again(void)
{
	rpc_reset(&client);
	daemon_start(&server, server.flags);
	client = rpc_connect(client.route);
}

void call_from(const char *address)
{
	client = dial((struct route){ .from = address, .to = strchr(address, ':') ? "::1" : NULL });
}

void enter(const char *path)
{
	must(chdir(path));
	root = mount3(&client, path);
}

void make_directories(const char *const *paths)
{
	for (; *paths; paths++)
		local_directory(*paths, 0777);
}

struct attributes attributes_of(struct handle file)
{
	return succeeds(nfs3_getattr(file)).attributes;
}

struct handle create(struct handle directory, const char *name)
{
	return succeeds(nfs3_create(directory, name, GUARDED, with_mode(0666))).handle;
}

void expect_acting_as_at(uid_t uid, gid_t gid, int line)
{
	expect_status(nfs3_create(root, "probe", GUARDED, with_mode(0600)), NFS3_OK, "CREATE",
		      line);

	struct stat made = local_status("probe");

	require(made.st_uid == uid && made.st_gid == gid, "line %d: it acts as %u:%u, not as %u:%u",
		line, made.st_uid, made.st_gid, uid, gid);
	succeeds(nfs3_remove(root, "probe"));
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(*(const char *const *)one, *(const char *const *)other);
}

const char *names_in(struct handle directory)
{
	struct result page =
		succeeds(nfs3_readdirplus(directory, (struct cursor){ 0 }, 32768, 32768));
	const char *names[NAMES_MAX];
	const char *text = "";
	size_t count = 0;

	for (const struct entry *entry = page.entries; entry; entry = entry->next) {
		require(page.eof && count < NAMES_MAX, "the directory is not small");
		if (strcmp(entry->name, ".") != 0 && strcmp(entry->name, "..") != 0)
			names[count++] = entry->name;
	}
	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++)
		text = keep_text("%s%s ", text, names[i]);
	return text;
}

void expect_in_at(const char *text, const char *part, int line)
{
	require(strstr(text, part), "line %d: \"%s\" is not in \"%.1500s\"", line, part, text);
}

int times_logged(const char *part)
{
	int count = 0;

	for (const char *at = daemon_log(&server); (at = strstr(at, part)); at++)
		count++;
	return count;
}
