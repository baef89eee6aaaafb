/* One descriptor for each file that is open. Reads and writes use it only once the file is removed.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/internal.h"

bool descriptor_take(struct state *state)
{
	if (++state->descriptors <= state->config.leases.descriptor_limit)
		return true;
	state->descriptors--;
	return false;
}

struct pin *pin_find(struct state *state, const struct fsal_inode *inode)
{
	struct hash_shard *shard;
	const struct held_file *file = file_table_peek(state, inode, &shard);
	struct pin *pin = file ? file->pin : NULL;

	if (pin)
		pin->references++;
	hash_unlock(shard);
	return pin;
}

void pin_release(struct pin *pin)
{
	if (!pin || --pin->references)
		return;
	handover_forget(fsal_descriptor(pin->opened));
	fsal_close(pin->opened);
	pin->state->descriptors--;
	free(pin);
}

bool pins_need_notice(const struct state *state)
{
	return state->descriptors && handover_has_store();
}

void pin_note_unnaming(struct state *state, const struct fsal_inode *inode)
{
	struct pin *pin = pins_need_notice(state) ? pin_find(state, inode) : NULL;

	if (pin)
		handover_store_now(fsal_descriptor(pin->opened));
	pin_release(pin);
}

static uint64_t descriptor_key(const struct held_file *file)
{
	return handover_key("open %" PRIx64 " %" PRIx32 " %" PRIx64, file->inode.filesystem,
			    file->inode.subvolume, file->inode.number);
}

/* `opened` is NULL for no pin. */
static void replace(struct state *state, struct held_file *file, struct fsal_open_file *opened,
		    bool writable)
{
	struct pin *pin = opened ? must_malloc(sizeof(*pin)) : NULL;

	if (pin)
		*pin = (struct pin){ opened, writable, 1, state };

	struct hash_shard *shard = lock_shown(state, file);
	struct pin *former = file->pin;

	file->pin = pin;
	hash_unlock(shard);
	pin_release(former);
}

static enum fsal_error open_pin(const struct held_file *file, struct fsal_file *found,
				bool writable, struct fsal_open_file **opened)
{
	unsigned modes = FSAL_READING | (writable ? FSAL_WRITING : 0);
	struct fsal_file again;

	if (found)
		return fsal_open_private(found, modes, opened);

	enum fsal_error error = fsal_find_opened(file->pin->opened, &again);

	if (!error)
		error = fsal_open_private(&again, modes, opened);
	fsal_release(&again);
	return error;
}

/* It is writable only while it has to be, because a program that is open for writing cannot run. */
enum fsal_error pin_adjust(struct state *state, struct held_file *file, struct fsal_file *found,
			   bool needed, bool writable)
{
	struct fsal_open_file *opened;

	if (!needed && file->pin)
		replace(state, file, NULL, false);
	if (!needed || (file->pin ? file->pin->writable == writable : !found))
		return FSAL_OK;
	if (file->pin) {
		state->descriptors++;
	} else if (!descriptor_take(state)) {
		state->opens_without_descriptor++;
		log_limited("over %u files are open, so further ones go stale if they are removed: "
			    "raise the limit on open files",
			    state->config.leases.descriptor_limit);
		return FSAL_OK;
	}

	enum fsal_error error = open_pin(file, found, writable, &opened);

	if (error) {
		state->descriptors--;
		return error == FSAL_WOULD_BLOCK ? FSAL_TRY_LATER : error;
	}
	handover_keep(fsal_descriptor(opened), descriptor_key(file), HANDOVER_OPEN_FILE);
	replace(state, file, opened, writable);
	return FSAL_OK;
}

/* The descriptor is open already, so it is kept even beyond the limit. */
void pin_adopt(struct state *state, struct held_file *file, const struct state_place *place)
{
	int fd = file->pin || LIST_EMPTY(&file->opens) ? -1 : handover_take(descriptor_key(file));
	struct fsal_open_file *opened;
	unsigned modes;

	if (fd < 0)
		return;
	if (fsal_adopt(place->volume, &place->id, fd, &modes, &opened) != FSAL_OK) {
		handover_forget(fd);
		close(fd);
		return;
	}
	state->descriptors++;
	replace(state, file, opened, modes & FSAL_WRITING);
}
