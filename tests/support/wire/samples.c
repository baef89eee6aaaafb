#include "tests/support/wire/samples.h"

#include <unistd.h>

#include "tests/support/wire/wire.h"

const uint32_t changing_procedures[CHANGE_COUNT] = {
	NFS3_SETATTR, NFS3_WRITE,  NFS3_CREATE, NFS3_MKDIR,  NFS3_SYMLINK,
	NFS3_MKNOD,   NFS3_REMOVE, NFS3_RMDIR,  NFS3_RENAME, NFS3_LINK,
};

struct samples samples_make(const char *directory)
{
	struct samples samples = { .directory = new_directory(directory, 0777) };
	const char *link = keep_text("%s/link", directory);

	samples.file = new_file(keep_text("%s/file", directory), "some contents", 0666);
	local_file(keep_text("%s/doomed", directory), "", 0666);
	local_file(keep_text("%s/old-name", directory), "", 0666);
	local_directory(keep_text("%s/empty", directory), 0777);
	must(symlink("file", link));
	samples.link = handle_of(link);
	return samples;
}

struct call sample_call(const struct samples *samples, uint32_t procedure)
{
	struct handle directory = samples->directory;
	struct handle file = samples->file;

	switch (procedure) {
	case NFS3_SETATTR:
		return nfs3_setattr(file, with_size(4));
	case NFS3_LOOKUP:
		return nfs3_lookup(directory, "file");
	case NFS3_ACCESS:
		return nfs3_access(file, ALL_RIGHTS);
	case NFS3_READLINK:
		return nfs3_on(procedure, samples->link);
	case NFS3_READ:
		return nfs3_read(file, 0, 100);
	case NFS3_WRITE:
		return nfs3_write_text(file, 8, "written over");
	case NFS3_CREATE:
		return nfs3_create(directory, "new-file", GUARDED, with_mode(0644));
	case NFS3_MKDIR:
		return nfs3_mkdir(directory, "new-directory", with_mode(0755));
	case NFS3_SYMLINK:
		return nfs3_symlink(directory, "new-link", "a target");
	case NFS3_MKNOD:
		return nfs3_mknod(directory, "new-fifo", NF3FIFO, 0644, 0);
	case NFS3_REMOVE:
		return nfs3_remove(directory, "doomed");
	case NFS3_RMDIR:
		return nfs3_rmdir(directory, "empty");
	case NFS3_RENAME:
		return nfs3_rename(directory, "old-name", directory, "new-name");
	case NFS3_LINK:
		return nfs3_link(file, directory, "2nd-name");
	case NFS3_READDIR:
		return nfs3_readdir(directory, (struct cursor){ 0 }, 4096);
	case NFS3_READDIRPLUS:
		return nfs3_readdirplus(directory, (struct cursor){ 0 }, 4096, 4096);
	case NFS3_COMMIT:
		return nfs3_commit(file, 0, 0);
	default:
		return nfs3_on(procedure, file);
	}
}
