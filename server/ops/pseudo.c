#include "server/ops/pseudo.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/exports/ways.h"
#include "server/ops/internal.h"

/* No volume's digest is likely to be this, and fsid= is unlikely to name it. */
#define PSEUDO_FSID UINT64_C(0x70736575646f6673)

enum {
	PSEUDO_FORM = 1, /* as the first byte of a signed handle, this would be version 0 */
	PSEUDO_MODE = 0555,
	PSEUDO_SIZE = 4096,
};

/* It needs no signature, because it shows a client only the way to that client's exports. */
struct pseudo_handle {
	uint8_t form;
	uint8_t unused;
	uint16_t path_length;
	uint8_t path_digest[sizeof(uint64_t)];
};

bool pseudo_is_handle(struct ops_bytes handle)
{
	return handle.length == sizeof(struct pseudo_handle) &&
	       *(const uint8_t *)handle.data == PSEUDO_FORM;
}

char *pseudo_join(const char *directory, const char *name)
{
	return must_format("%s/%s", strcmp(directory, "/") == 0 ? "" : directory, name);
}

/* Old 32-bit programs cannot take more bits, and macOS cannot take 0. */
static uint64_t fileid_of(const char *path)
{
	return XXH3_64bits(path, strlen(path)) % INT32_MAX + 1;
}

void pseudo_directory(const struct ops_request *request, char *path, struct ops_place *place)
{
	struct pseudo_handle handle = { PSEUDO_FORM,
					.path_length = htobe16((uint16_t)strlen(path)) };
	uint64_t digest = htobe64(XXH3_64bits(path, strlen(path)));
	struct timespec time = request->ops->started;

	/* Each reload may change the listing. */
	time.tv_nsec = (long)(exports_serial(request->ops->exports) % 1000000000);
	memcpy(handle.path_digest, &digest, sizeof(digest));
	ops_object_init(&place->object, (struct ops_bytes){ &handle, sizeof(handle) });
	place->pseudo_path = path;
	place->object.has_attr = true;
	place->object.file.attr = (struct fsal_attr){
		.type = FSAL_DIRECTORY,
		.mode = PSEUDO_MODE,
		.nlink = 2,
		.size = PSEUDO_SIZE,
		.fsid = PSEUDO_FSID,
		.fileid = fileid_of(path),
		.atime = time,
		.mtime = time,
		.ctime = time,
	};
}

enum fsal_error pseudo_find(const struct ops_request *request, struct ops_bytes bytes,
			    struct ops_place *place)
{
	struct pseudo_handle handle;
	uint64_t digest;

	if (request->caller.nowait)
		return FSAL_WOULD_BLOCK;
	memcpy(&handle, bytes.data, sizeof(handle));
	memcpy(&digest, handle.path_digest, sizeof(digest));

	char *path = exports_find_way(request->ops->exports, &request->caller,
				      be16toh(handle.path_length), be64toh(digest));

	if (path)
		pseudo_directory(request, path, place);
	return path ? FSAL_OK : FSAL_STALE;
}

/* A cookie is a place in the sorted names, so a reload in mid-listing may repeat or skip one. */
void pseudo_list(const struct ops_request *request, const char *path, struct fsal_listing *listing)
{
	struct text_list names = exports_names_below(request->ops->exports, &request->caller, path);

	listing->at_end = true;
	for (uint64_t i = listing->cookie; i < names.count && listing->at_end; i++) {
		char *below = pseudo_join(path, names.items[i]);

		listing->at_end = listing->take(
			listing->context,
			&(struct fsal_listed){ names.items[i], fileid_of(below), i + 1 });
		free(below);
	}
	text_list_clear(&names);
}
