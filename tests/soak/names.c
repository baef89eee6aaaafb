/* No name is used twice, so a second run of any change fails, or leaves a name behind. */
#include <stdio.h>
#include <string.h>

#include "tests/soak/work.h"
#include "tests/support/wire/chance.h"

enum {
	PLACES = 12, /* few enough for one page of a listing */
	LISTING_SIZE = 4096,
};

static struct place {
	char name[24]; /* empty while the place is free */
	bool is_directory;
	struct handle handle;
} places[PLACES];

static const struct mount *own;
static struct handle data_file;

/* `second_run` is the status that the call gets if it has run before. */
static void change(struct call call, uint32_t second_run)
{
	struct answer answer = work_try(call, CHANGES_FILE);

	if (answer.status == second_run)
		scoreboard_report(RAN_TWICE, "call %#x of procedure %u ran twice: it gave %s",
				  call.xid, call.procedure, nfsstat3_to_str((int)second_run));
	else if (answer.status != NFS3_OK)
		scoreboard_report(WRONG_ANSWERS, "procedure %u gave %u", call.procedure,
				  answer.status);
}

static struct handle look_up(const char *name)
{
	struct call call = own->version2 ? nfs2_at(NFS2_LOOKUP, own->directory, name)
					 : nfs3_lookup(own->directory, name);

	return work_ask(call, LOOKS).handle;
}

static void give_new_name(struct place *place)
{
	static uint64_t serial;

	snprintf(place->name, sizeof(place->name), "%ju", (uintmax_t)serial++);
}

static struct call create_call(const char *name)
{
	return own->version2 ? nfs2_create(own->directory, name, new_mode(0644))
			     : nfs3_create(own->directory, name, GUARDED, with_mode(0644));
}

static struct call any_new_file(struct place *place)
{
	struct handle directory = own->directory;
	const char *name = place->name;

	place->is_directory = own->is_hurried ? !one_in(4) : one_in(4);
	if (place->is_directory)
		return own->version2 ? nfs2_mkdir(directory, name, new_mode(0755))
				     : nfs3_mkdir(directory, name, with_mode(0755));
	if (one_in(3))
		return (own->version2 ? nfs2_symlink : nfs3_symlink)(directory, name, DATA_FILE);
	if (one_in(2))
		return (own->version2 ? nfs2_link : nfs3_link)(data_file, directory, name);
	return create_call(name);
}

static void make(struct place *place)
{
	give_new_name(place);
	change(any_new_file(place), NFS3ERR_EXIST);
	place->handle = look_up(place->name);
}

static void rename_place(struct place *place)
{
	struct place old = *place;

	give_new_name(place);
	change((own->version2 ? nfs2_rename : nfs3_rename)(own->directory, old.name, own->directory,
							   place->name),
	       NFS3ERR_NOENT);
	if (!same_handle(look_up(place->name), place->handle))
		scoreboard_report(WRONG_ANSWERS, "%s has another handle than as %s", place->name,
				  old.name);
}

static void remove_place(struct place *place)
{
	uint32_t procedure2 = place->is_directory ? NFS2_RMDIR : NFS2_REMOVE;

	change(own->version2 ? nfs2_at(procedure2, own->directory, place->name)
			     : (place->is_directory ? nfs3_rmdir : nfs3_remove)(own->directory,
										place->name),
	       NFS3ERR_NOENT);
	place->name[0] = '\0';
}

struct handle names_begin(const struct mount *mount)
{
	own = mount;
	change(create_call(DATA_FILE), NFS3ERR_EXIST);
	data_file = look_up(DATA_FILE);
	return data_file;
}

static struct call listing_call(void)
{
	struct cursor start = { 0 };

	if (own->version2)
		return nfs2_readdir(own->directory, 0, LISTING_SIZE);
	return one_in(2) ? nfs3_readdir(own->directory, start, LISTING_SIZE)
			 : nfs3_readdirplus(own->directory, start, LISTING_SIZE, LISTING_SIZE);
}

void names_check_all(void)
{
	struct result listing = work_ask(listing_call(), LOOKS);
	int unknown = 0;

	for (const struct entry *entry = listing.entries; entry; entry = entry->next)
		unknown += entry->name[0] != '.' && strcmp(entry->name, DATA_FILE) != 0;
	for (const struct place *place = places; place < places + PLACES; place++) {
		const struct entry *entry = listing.entries;

		if (!place->name[0])
			continue;
		while (entry && strcmp(entry->name, place->name) != 0)
			entry = entry->next;
		if (!entry)
			scoreboard_report(WRONG_ANSWERS, "the listing lacks %s", place->name);
		unknown--;
	}
	if (unknown)
		scoreboard_report(WRONG_ANSWERS, "the listing has %d names too many", unknown);
}

void names_step(void)
{
	struct place *place = &one_of(places);

	if (one_in(16))
		names_check_all();
	else if (!place->name[0])
		make(place);
	else if (one_in(2))
		rename_place(place);
	else
		remove_place(place);
}
