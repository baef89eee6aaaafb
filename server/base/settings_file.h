/* The settings file, which has "name = value" lines. Only one thread at a time may use this. */
#pragma once

#include "server/base/settings.h"

/* The bytes of the file that hold a value, inside any quotes. The length is 0 if there are none. */
struct value_place {
	size_t offset;
	size_t length;
};

/* What a settings file says. */
struct settings_file {
	struct settings values; /* the defaults, where it says nothing */
	struct value_place places[SETTINGS_MAX]; /* for each row of the table, its last value */
	struct text_list errors; /* "PATH:LINE:COLUMN: error: ..." for each mistake */
	const char *warning; /* NULL, or something that it does not mean as it may seem to */
};

static inline const char *settings_file_path(const struct settings *settings)
{
	return settings->config ? settings->config : DEFAULT_CONFIG;
}

static inline struct value_place settings_file_place(const struct settings_file *file,
						     const struct setting *setting)
{
	return file->places[setting - setting_table];
}

/* Fills in `file`, which the caller clears. A NULL stream is empty. `path` is for the errors. */
void settings_file_parse(struct settings_file *file, const char *path, FILE *stream);

/* Opens and parses --config, or DEFAULT_CONFIG, which counts as empty if it does not exist. */
void settings_file_load(struct settings_file *file, const struct settings *settings);
void settings_file_clear(struct settings_file *file);

/* Takes the file's value for each setting that no flag has given. Logs every mistake. */
bool settings_file_read(struct settings *settings);

/*
 * Replaces the setting's value in the file, or adds a line for it, and keeps every other byte. The
 * file is replaced atomically, or created. Returns NULL, or else a message that the caller frees.
 */
char *settings_file_save(const char *path, const struct setting *setting, const char *value);
