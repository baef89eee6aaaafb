/* Making, linking, removing and renaming at most once. */
#include <assert.h>
#include <string.h>

#include "server/ops/once.h"

/* What the names led to before the change. After a make, the first is the new file. */
struct names_note {
	struct fsal_id name; /* its length is 0 for nothing */
	struct fsal_id new_name;
};

static_assert(sizeof(struct names_note) == 110, "the format is fixed");

/* One change of names, while they are locked. */
struct naming {
	struct fsal_observer observer;
	const struct ops_request *request;
	struct fsal_context context;
	struct name_lock locks[2];
	unsigned lock_count;
};

static void note_names(struct fsal_observer *observer, const struct fsal_id *name,
		       const struct fsal_id *new_name)
{
	const struct naming *naming = (const struct naming *)observer;
	struct names_note note = { 0 };

	if (name)
		note.name = *name;
	if (new_name)
		note.new_name = *new_name;
	intent_save(naming->request->intent, STEP_NAMES, STEP_BEGUN, &note,
		    name ? sizeof(note) : 0);
}

/* The two keys are the same for a change of one name. */
static void begin(struct naming *naming, const struct ops_request *request,
		  const struct ops_object *object, uint64_t key, uint64_t other_key)
{
	struct name_locks *locks = &request->ops->name_locks;

	naming->observer.before = note_names;
	naming->request = request;
	naming->context = context_for(request, object);
	naming->context.observer = request->intent ? &naming->observer : NULL;
	naming->lock_count = key == other_key ? 1 : 2;
	name_lock(locks, &naming->locks[0], key < other_key ? key : other_key);
	if (key != other_key)
		name_lock(locks, &naming->locks[1], key < other_key ? other_key : key);
}

static void begin_one(struct naming *naming, const struct ops_request *request,
		      const struct ops_object *directory, const char *name)
{
	uint64_t key = name_lock_key(&directory->file, name);

	begin(naming, request, directory, key, key);
}

static enum fsal_error end(struct naming *naming, enum fsal_error error)
{
	intent_advance(naming->request->intent, STEP_NAMES, error ? STEP_NOT_BEGUN : STEP_DONE);
	while (naming->lock_count)
		name_unlock(&naming->request->ops->name_locks,
			    &naming->locks[--naming->lock_count]);
	return error;
}

static enum intent_progress earlier(const struct naming *naming, struct names_note *note)
{
	enum intent_progress progress = intent_earlier(naming->request->intent, STEP_NAMES);

	if (progress != STEP_NOT_BEGUN)
		intent_read_note(naming->request->intent, STEP_NAMES, note, sizeof(*note));
	return progress;
}

/* The id's length is 0 if there is no such name. Gives false if that cannot be told. */
static bool look_at(const struct naming *naming, struct ops_object *directory, const char *name,
		    struct fsal_entry *entry)
{
	enum fsal_error error;

	do
		error = fsal_lookup(&naming->context, &directory->file, name, entry);
	while (once_waits_out(naming->request, error));

	/* A mount that covers the name counts as some other file. */
	if (error)
		*entry = (struct fsal_entry){ .id.length = error == FSAL_NOENT ? 0 : FSAL_ID_MAX };
	return !error || error == FSAL_NOENT || error == FSAL_OTHER_VOLUME;
}

/* If not, a file may have another id now than the one that was noted. */
static bool ids_last(const struct ops_object *directory)
{
	return fsal_has(directory->file.volume, FSAL_HAS_LASTING_INODES);
}

/*
 * Making
 */

static bool has_target(const struct naming *naming, const struct ops_object *directory,
		       const struct fsal_entry *entry, const char *target)
{
	char found[FSAL_PATH_MAX];
	struct fsal_file link;
	size_t length = 0;

	if (fsal_find(&naming->context, directory->file.volume, &entry->id, &link))
		return false;
	fsal_readlink(&link, found, &length);
	fsal_release(&link);
	return length == strlen(target) && memcmp(found, target, length) == 0;
}

static bool take_no_name(void *is_empty, const struct fsal_listed *listed)
{
	*(bool *)is_empty = strcmp(listed->name, ".") == 0 || strcmp(listed->name, "..") == 0;
	return *(bool *)is_empty;
}

/* It is listed as root, since its mode may keep its own maker out. */
static bool is_empty_directory(const struct ops_object *parent, const struct fsal_entry *entry)
{
	const struct fsal_context as_root = { .uid = 0 };
	struct fsal_file directory;
	bool is_empty = true;

	if (fsal_find(&as_root, parent->file.volume, &entry->id, &directory))
		return true;
	fsal_list(&as_root, &directory,
		  &(struct fsal_listing){
			  .size_hint = FSAL_PATH_MAX, .take = take_no_name, .context = &is_empty });
	fsal_release(&directory);
	return is_empty;
}

/*
 * Whether the file is just what the call would have made. A filesystem without ACLs may keep no
 * owners either, and then all its files have the same.
 */
static bool is_as_made(const struct naming *naming, const struct ops_object *directory,
		       const struct fsal_new_file *what, const struct fsal_entry *entry)
{
	const struct fsal_attr *attr = &entry->attr;
	bool has_owner = attr->uid == naming->context.uid ||
			 !fsal_acts_as_callers(naming->request->ops->backend) ||
			 (attr->uid == directory->file.attr.uid &&
			  !fsal_has(directory->file.volume, FSAL_HAS_ACLS));

	if (!attr->nlink || attr->type != what->type || !has_owner)
		return false;
	if (what->type == FSAL_SYMLINK)
		return has_target(naming, directory, entry, what->target);
	if (what->type == FSAL_DIRECTORY)
		return is_empty_directory(directory, entry);
	return !attr->size && attr->nlink == 1 && attr->device.major == what->device.major &&
	       attr->device.minor == what->device.minor;
}

/* Without O_TMPFILE, an exclusive create's file has its name before it has its verifier. */
static void finish_file(const struct naming *naming, const struct ops_object *directory,
			const struct timespec *times, struct fsal_entry *entry)
{
	struct fsal_file file;

	if (fsal_find(&naming->context, directory->file.volume, &entry->id, &file))
		return;
	if (times && !fsal_setattr(&naming->context, &file,
				   &(struct fsal_new_attr){ FSAL_SET_ATIME | FSAL_SET_MTIME,
							    .atime = times[0], .mtime = times[1] }))
		fsal_refresh(&file);
	entry->attr = file.attr;
	fsal_release(&file);
}

static enum verdict settle_make(const struct naming *naming, struct ops_object *directory,
				const char *name, const struct fsal_new_file *what,
				struct fsal_entry *entry)
{
	const struct ops_request *request = naming->request;
	struct names_note note;
	enum intent_progress progress = earlier(naming, &note);

	if (progress == STEP_NOT_BEGUN)
		return VERDICT_MAKE_IT;
	if (progress == STEP_DONE) {
		/* These attributes stand in if the file has been removed since. */
		*entry = (struct fsal_entry){
			note.name, { what->type, what->mode, .uid = naming->context.uid }
		};
		finish_file(naming, directory, NULL, entry);
		return VERDICT_MADE;
	}
	if (!look_at(naming, directory, name, entry))
		return once_found_unknown(request, directory);
	if (!entry->id.length)
		return once_found_unmade(request, STEP_NAMES);
	if (!is_as_made(naming, directory, what, entry))
		return once_found_conflict(request, STEP_NAMES, directory, VERDICT_REFUSED);
	finish_file(naming, directory, what->times, entry);
	return VERDICT_MADE;
}

enum fsal_error once_make(const struct ops_request *request, struct ops_object *directory,
			  const char *name, const struct fsal_new_file *what,
			  struct fsal_entry *entry, bool *is_foreign)
{
	struct naming naming;

	begin_one(&naming, request, directory, name);

	enum verdict verdict = settle_make(&naming, directory, name, what, entry);
	enum fsal_error error =
		verdict == VERDICT_MAKE_IT
			? fsal_make(&naming.context, &directory->file, name, what, entry)
			: once_result(verdict, FSAL_EXIST);

	*is_foreign = verdict == VERDICT_REFUSED;
	if (!error)
		intent_save(request->intent, STEP_NAMES, STEP_DONE,
			    &(struct names_note){ .name = entry->id }, sizeof(struct names_note));
	return end(&naming, error);
}

/*
 * Linking, removing and renaming
 */

static enum verdict settle_link(const struct naming *naming, const struct ops_object *file,
				struct ops_object *directory, const char *name)
{
	struct names_note note;
	enum intent_progress progress = earlier(naming, &note);

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;

	struct fsal_entry now;

	if (!look_at(naming, directory, name, &now))
		return once_found_unknown(naming->request, directory);
	if (!now.id.length)
		return once_found_unmade(naming->request, STEP_NAMES);
	if (fsal_same_id(&now.id, &file->file.id) ||
	    (!ids_last(directory) && now.attr.type == file->file.attr.type && now.attr.nlink > 1))
		return once_found_made(naming->request, STEP_NAMES);
	return once_found_conflict(naming->request, STEP_NAMES, directory, VERDICT_REFUSED);
}

enum fsal_error once_link(const struct ops_request *request, struct ops_object *file,
			  struct ops_object *directory, const char *name)
{
	struct naming naming;

	begin_one(&naming, request, directory, name);

	enum verdict verdict = settle_link(&naming, file, directory, name);

	return end(&naming, verdict == VERDICT_MAKE_IT ? fsal_link(&naming.context, &file->file,
								   &directory->file, name)
						       : once_result(verdict, FSAL_EXIST));
}

/* If the name leads to another file now, the one that was meant has lost it in any case. */
static enum verdict settle_remove(const struct naming *naming, struct ops_object *directory,
				  const char *name)
{
	struct names_note note;
	enum intent_progress progress = earlier(naming, &note);

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;

	struct fsal_entry now;

	if (!look_at(naming, directory, name, &now))
		return once_found_unknown(naming->request, directory);
	if (!now.id.length)
		return once_found_made(naming->request, STEP_NAMES);
	if (fsal_same_id(&now.id, &note.name))
		return once_found_unmade(naming->request, STEP_NAMES);
	if (!ids_last(directory))
		return once_found_unknown(naming->request, directory);
	return once_found_conflict(naming->request, STEP_NAMES, directory, VERDICT_MADE);
}

enum fsal_error once_remove(const struct ops_request *request, struct ops_object *directory,
			    const char *name, bool is_directory)
{
	struct naming naming;

	begin_one(&naming, request, directory, name);

	enum verdict verdict = settle_remove(&naming, directory, name);

	return end(&naming,
		   verdict == VERDICT_MAKE_IT
			   ? fsal_remove(&naming.context, &directory->file, name, is_directory)
			   : once_result(verdict, FSAL_NOENT));
}

static enum verdict settle_rename(const struct naming *naming, struct ops_object *from,
				  const char *from_name, struct ops_object *to, const char *to_name,
				  enum fsal_error *refusal)
{
	const struct ops_request *request = naming->request;
	struct names_note note;
	enum intent_progress progress = earlier(naming, &note);

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;

	struct fsal_entry at_old;
	struct fsal_entry at_new;

	if (!look_at(naming, from, from_name, &at_old) || !look_at(naming, to, to_name, &at_new))
		return once_found_unknown(request, to);

	bool has_left = !fsal_same_id(&at_old.id, &note.name);
	bool has_arrived = fsal_same_id(&at_new.id, &note.name);
	bool target_is_untouched = at_new.id.length && fsal_same_id(&at_new.id, &note.new_name);

	if (!has_left && (!at_new.id.length || target_is_untouched))
		return once_found_unmade(request, STEP_NAMES);
	if (!at_old.id.length && (has_arrived || (at_new.id.length && !ids_last(to))))
		return once_found_made(request, STEP_NAMES);
	if (!ids_last(to))
		return at_old.id.length && !at_new.id.length
			       ? once_found_unmade(request, STEP_NAMES)
			       : once_found_unknown(request, to);

	/* It has surely not been made if the file is still there, or the one to replace is. */
	bool is_unmade = !has_arrived && (!has_left || target_is_untouched);

	*refusal = has_left ? FSAL_NOENT : FSAL_EXIST;
	return once_found_conflict(request, STEP_NAMES, to,
				   is_unmade ? VERDICT_REFUSED : VERDICT_MADE);
}

enum fsal_error once_rename(const struct ops_request *request, struct ops_object *from,
			    const char *from_name, struct ops_object *to, const char *to_name)
{
	enum fsal_error refusal = FSAL_EXIST;
	struct naming naming;

	begin(&naming, request, from, name_lock_key(&from->file, from_name),
	      name_lock_key(&to->file, to_name));

	enum verdict verdict = settle_rename(&naming, from, from_name, to, to_name, &refusal);

	return end(&naming, verdict == VERDICT_MAKE_IT ? fsal_rename(&naming.context, &from->file,
								     from_name, &to->file, to_name)
						       : once_result(verdict, refusal));
}
