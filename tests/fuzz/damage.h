/*
 * Changes to a state directory. A part's first letter says what its other bytes are. Checksums are
 * made to fit, or no input would get past them.
 *
 *	k v l	the lines of handle-key, volumes or lock-hosts; those of volumes are added
 *	c t d	the lines of nfs4-clients, nfs4-clock or disks
 *	g	the lines of grace-files
 *	K V L	the whole file, as it is; and so for C, T, D and G
 *	-	one of those small letters: the file to remove
 *	i	the marks of nfs4-idle, behind a header for this boot and the run 1
 *	I	the whole of nfs4-idle, as it is
 *	h	a header of replies from its version on, but for the boot id
 *	r	the place of a record of replies in two bytes, and the record from its age on
 *	R	a place in replies in three bytes, and what to put there as it is
 *	m	which entry of the map, which entry is its parent, and the rest of its value
 *	M	a place in the map in two bytes, and what to put there as it is
 *	s	a record to add to live-state: its kind, how many words, a byte for each, its bytes
 *	e	the kind of a record of live-state, a place in it, and what to put there
 *	S	a place in live-state in two bytes, and what to put there as it is
 *
 * Those about grace-files and live-state start from the files of a daemon that held one lock.
 */
#pragma once

#include "tests/fuzz/target.h"

enum damaged {
	DAMAGED_KEY = 1 << 0,
	DAMAGED_VOLUMES = 1 << 1,
	DAMAGED_LOCK_HOSTS = 1 << 2,
	DAMAGED_NFS4_CLIENTS = 1 << 3,
	DAMAGED_NFS4_CLOCK = 1 << 4,
	DAMAGED_DISKS = 1 << 5,
	DAMAGED_GRACE_FILES = 1 << 6,
	DAMAGED_REPLIES = 1 << 7,
	DAMAGED_NFS4_IDLE = 1 << 8,
	DAMAGED_MAP = 1 << 9,
	DAMAGED_LIVE_STATE = 1 << 10,
	DAMAGED_ALL = (1 << 11) - 1,
};

/* 0 if the part means nothing. */
enum damaged damage_state(struct input part, const char *map_path);
