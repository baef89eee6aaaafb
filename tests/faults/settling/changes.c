/* The changes that version 3 has, in each version. */
#include "tests/faults/settling/changes.h"

#include <string.h>

#include "tests/support/wire/nfs2_calls.h"
#include "tests/support/wire/nfsacl.h"
#include "tests/support/wire/translation.h"

/*
 * Calls in the scene's version
 */

static struct call from_version3(struct call call)
{
	if (scene.version == V3)
		return call;
	return nfs4_call(scene.self, translate_call(scene.self, call, ANONYMOUS_STATEID));
}

#define either(version2, version3) (scene.version == V2 ? (version2) : from_version3(version3))

static struct settings many_settings(uint32_t mode)
{
	return (struct settings){ SET_MODE | SET_UID | SET_GID,
				  mode,
				  scene.new_owner,
				  scene.new_owner,
				  .atime_how = SET_TO_CLIENT_TIME,
				  .mtime_how = SET_TO_CLIENT_TIME,
				  .atime.tv_sec = 3000,
				  .mtime.tv_sec = 4000 };
}

/* A change of owner or of size clears set-user-ID, so the order of the steps shows. */
static struct settings all_settings(void)
{
	struct settings settings = many_settings(04750);

	settings.which |= SET_SIZE;
	settings.size = 5;
	return settings;
}

/* These two take the result of many_settings() or all_settings(). */
static sattr2 as_version2(struct settings settings)
{
	return (sattr2){ settings.mode,
			 settings.uid,
			 settings.gid,
			 settings.which & SET_SIZE ? (uint32_t)settings.size : UNSET,
			 { (uint32_t)settings.atime.tv_sec, 0 },
			 { (uint32_t)settings.mtime.tv_sec, 0 } };
}

static struct attributes4 as_version4(struct settings settings)
{
	struct value4 owner = { .text = keep_text("%u", settings.uid) };
	struct attributes4 all = with_number(FATTR4_MODE, settings.mode);

	all = and_value(and_value(all, FATTR4_OWNER, owner), FATTR4_OWNER_GROUP, owner);
	all = and_value(all, FATTR4_TIME_ACCESS_SET,
			(struct value4){ SET_TO_CLIENT_TIME4, .time = settings.atime });
	all = and_value(all, FATTR4_TIME_MODIFY_SET,
			(struct value4){ SET_TO_CLIENT_TIME4, .time = settings.mtime });
	if (settings.which & SET_SIZE)
		all = and_value(all, FATTR4_SIZE, (struct value4){ .number = settings.size });
	return all;
}

/*
 * Making
 */

static struct call create_with_everything(createmode3 how)
{
	struct opening opening = {
		.name = "new", .create = true, .how = how, .attributes = as_version4(all_settings())
	};

	if (scene.version & V4)
		return compound_on(scene.directory, op_open(&scene.self->owner, opening),
				   op_getfh());
	return either(nfs2_create(scene.directory, "new", as_version2(all_settings())),
		      nfs3_create(scene.directory, "new", how, all_settings()));
}

static struct call create_unchecked(void)
{
	return create_with_everything(UNCHECKED);
}

static struct call create_guarded(void)
{
	return create_with_everything(GUARDED);
}

static struct call create_exclusive(void)
{
	return from_version3(nfs3_create_exclusive(scene.directory, "new", 0x123456701234567));
}

static struct call create_with_size_0(const char *name)
{
	return either(nfs2_create(scene.directory, name, new_size(0)),
		      nfs3_create(scene.directory, name, UNCHECKED, with_size(0)));
}

static struct call create_empty(void)
{
	return create_with_size_0("new");
}

static struct call create_truncating(void)
{
	return create_with_size_0("file");
}

static struct call make_directory(void)
{
	struct settings settings = many_settings(0750);

	if (scene.version & V4)
		return compound_on(scene.directory, op_create(NF4DIR, "new", as_version4(settings)),
				   op_getfh());
	return either(nfs2_mkdir(scene.directory, "new", as_version2(settings)),
		      nfs3_mkdir(scene.directory, "new", settings));
}

static struct call make_symlink(void)
{
	return either(nfs2_symlink(scene.directory, "new", "target"),
		      nfs3_symlink(scene.directory, "new", "target"));
}

static struct call make_fifo(void)
{
	return either(nfs2_create(scene.directory, "new", new_mode(S_IFIFO | 0640)),
		      nfs3_mknod(scene.directory, "new", NF3FIFO, 0640, 0));
}

/*
 * Other changes of names
 */

static struct call make_link(void)
{
	return either(nfs2_link(scene.file, scene.directory, "new"),
		      nfs3_link(scene.file, scene.directory, "new"));
}

static struct call remove_file(void)
{
	return either(nfs2_at(NFS2_REMOVE, scene.directory, "file"),
		      nfs3_remove(scene.directory, "file"));
}

static struct call remove_directory(void)
{
	return either(nfs2_at(NFS2_RMDIR, scene.directory, "empty"),
		      nfs3_rmdir(scene.directory, "empty"));
}

static struct call move(const char *name, struct handle to, const char *new_name)
{
	return either(nfs2_rename(scene.directory, name, to, new_name),
		      nfs3_rename(scene.directory, name, to, new_name));
}

static struct call rename_file(void)
{
	return move("file", scene.directory, "new");
}

static struct call rename_over(void)
{
	return move("file", scene.directory, "other");
}

static struct call rename_across(void)
{
	return move("empty", scene.sub, "new");
}

/*
 * Attributes and data
 */

static struct call set_mode(void)
{
	return either(nfs2_setattr(scene.file, new_mode(0600)),
		      nfs3_setattr(scene.file, with_mode(0600)));
}

static struct call set_everything(void)
{
	if (scene.version & V4)
		return compound_on(scene.file,
				   op_setattr(ANONYMOUS_STATEID, as_version4(all_settings())));
	return either(nfs2_setattr(scene.file, as_version2(all_settings())),
		      nfs3_setattr(scene.file, all_settings()));
}

static struct call set_everything_if_unchanged(void)
{
	struct timespec ctime = local_status("file").st_ctim;
	struct attributes4 guard =
		with_value(FATTR4_TIME_METADATA, (struct value4){ .time = ctime });

	if (scene.version == V3)
		return nfs3_setattr_if(scene.file, all_settings(), ctime);
	return compound_on(scene.file, op_with_attributes(OP_VERIFY, guard),
			   op_setattr(ANONYMOUS_STATEID, as_version4(all_settings())));
}

static struct call write_stable(void)
{
	return either(nfs2_write(scene.file, 2, "written", 7),
		      nfs3_write_text(scene.file, 2, "written"));
}

static struct call write_unstable(void)
{
	return from_version3(nfs3_write(scene.file, FILE_SIZE - 2, "written", 7, UNSTABLE));
}

static struct call set_acls(void)
{
	return nfsacl_set(scene.version == V2 ? 2 : 3, scene.sub, "u::7 u:1002:5 g::5 m::5 o::0",
			  "u::7 g::1 o::1");
}

const struct kind common_kinds[] = {
	{ "unchecked CREATE", create_unchecked, ALL_VERSIONS, false },
	{ "guarded CREATE", create_guarded, NOT_V2, false },
	{ "exclusive CREATE", create_exclusive, NOT_V2, false },
	{ "CREATE with size 0", create_empty, ALL_VERSIONS, false },
	{ "truncating CREATE", create_truncating, ALL_VERSIONS, false },
	{ "MKDIR", make_directory, ALL_VERSIONS, false },
	{ "SYMLINK", make_symlink, ALL_VERSIONS, false },
	{ "MKNOD", make_fifo, ALL_VERSIONS, false },
	{ "LINK", make_link, ALL_VERSIONS, false },
	{ "REMOVE", remove_file, ALL_VERSIONS, false },
	{ "RMDIR", remove_directory, ALL_VERSIONS, false },
	{ "RENAME", rename_file, ALL_VERSIONS, false },
	{ "RENAME over a file", rename_over, ALL_VERSIONS, false },
	{ "RENAME to another directory", rename_across, ALL_VERSIONS, false },
	{ "SETATTR of the mode", set_mode, ALL_VERSIONS, false },
	{ "SETATTR of everything", set_everything, ALL_VERSIONS, false },
	{ "guarded SETATTR", set_everything_if_unchanged, NOT_V2, false },
	{ "stable WRITE", write_stable, ALL_VERSIONS, false },
	{ "unstable WRITE", write_unstable, NOT_V2, false },
	{ "SETACL", set_acls, V2 | V3, false },
	{ 0 },
};

/*
 * Finding kinds
 */

static const struct kind *next_kind(const struct kind *kind)
{
	return kind == &common_kinds[COUNT_OF(common_kinds) - 2] ? further_kinds : kind + 1;
}

const struct kind *kind_named(const char *name)
{
	const struct kind *kind = common_kinds;

	while (kind->name && strcmp(kind->name, name) != 0)
		kind = next_kind(kind);
	require(kind->name, "no kind of change is named %s", name);
	return kind;
}

int count_cases(unsigned versions)
{
	int count = 0;

	for (const struct kind *kind = common_kinds; kind->name; kind = next_kind(kind))
		count += __builtin_popcount(kind->versions & versions);
	return count;
}

const struct kind *kind_of_case(unsigned versions, int index, enum version *version)
{
	for (const struct kind *kind = common_kinds;; kind = next_kind(kind))
		for (*version = V2; *version <= V4_2; *version <<= 1)
			if (kind->versions & versions & *version && index-- == 0)
				return kind;
}
