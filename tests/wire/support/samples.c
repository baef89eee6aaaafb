#include "tests/wire/support/samples.h"

#include <unistd.h>

#include "tests/wire/support/wire.h"

const uint32_t changing_procedures[CHANGE_COUNT] = {
	NFS3_SETATTR, NFS3_WRITE,  NFS3_CREATE, NFS3_MKDIR,  NFS3_SYMLINK,
	NFS3_MKNOD,   NFS3_REMOVE, NFS3_RMDIR,  NFS3_RENAME, NFS3_LINK,
};

struct samples samples_make(const char *folder)
{
	struct samples samples = { .folder = new_folder(folder, 0777) };
	const char *link = keep_text("%s/link", folder);

	samples.file = new_file(keep_text("%s/file", folder), "some contents", 0666);
	local_file(keep_text("%s/doomed", folder), "", 0666);
	local_file(keep_text("%s/old-name", folder), "", 0666);
	local_folder(keep_text("%s/empty", folder), 0777);
	must(symlink("file", link));
	samples.link = handle_of(link);
	return samples;
}

struct call sample_call(const struct samples *samples, uint32_t procedure)
{
	struct handle folder = samples->folder;
	struct handle file = samples->file;

	switch (procedure) {
	case NFS3_SETATTR:
		return nfs3_setattr(file, with_size(4));
	case NFS3_LOOKUP:
		return nfs3_lookup(folder, "file");
	case NFS3_ACCESS:
		return nfs3_access(file, ALL_RIGHTS);
	case NFS3_READLINK:
		return nfs3_on(procedure, samples->link);
	case NFS3_READ:
		return nfs3_read(file, 0, 100);
	case NFS3_WRITE:
		return nfs3_write_text(file, 8, "written over");
	case NFS3_CREATE:
		return nfs3_create(folder, "new-file", GUARDED, with_mode(0644));
	case NFS3_MKDIR:
		return nfs3_mkdir(folder, "new-folder", with_mode(0755));
	case NFS3_SYMLINK:
		return nfs3_symlink(folder, "new-link", "a target");
	case NFS3_MKNOD:
		return nfs3_mknod(folder, "new-fifo", NF3FIFO, 0644, 0);
	case NFS3_REMOVE:
		return nfs3_remove(folder, "doomed");
	case NFS3_RMDIR:
		return nfs3_rmdir(folder, "empty");
	case NFS3_RENAME:
		return nfs3_rename(folder, "old-name", folder, "new-name");
	case NFS3_LINK:
		return nfs3_link(file, folder, "2nd-name");
	case NFS3_READDIR:
		return nfs3_readdir(folder, (struct cursor){ 0 }, 4096);
	case NFS3_READDIRPLUS:
		return nfs3_readdirplus(folder, (struct cursor){ 0 }, 4096, 4096);
	case NFS3_COMMIT:
		return nfs3_commit(file, 0, 0);
	default:
		return nfs3_on(procedure, file);
	}
}
