/* Changing settings while serving: with `set`, and from the settings file at a reload. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/settings_file.h"
#include "server/daemon/daemon.h"

/* Each outcome goes to the log, and as a line to the user who asked. */
static void __attribute__((format(printf, 3, 4)))
tell(FILE *out, enum log_level level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *line = must_vformat(format, arguments);
	va_end(arguments);
	log_at(level, "%s", line);
	fprintf(out, "%s\n", line);
	free(line);
}

static bool read_file(struct settings *settings)
{
	char *former = daemon_former_settings();
	char *named = settings->config;

	if (former)
		settings->config = former;

	bool sound = settings_file_read(settings);

	settings->config = named;
	free(former);
	return sound;
}

bool daemon_read_settings(struct daemon *daemon)
{
	bool sound = read_file(&daemon->settings);
	const struct settings *settings = &daemon->settings;

	if (!serves_nfs_version(settings, 2) && !serves_nfs_version(settings, 3) &&
	    !serves_nfs_version(settings, 4)) {
		log_error("NFSv4 needs TCP: serve that too, or add 3 to nfs-versions");
		sound = false;
	}
	for (size_t i = 0; i < setting_count; i++)
		if (setting_table[i].live)
			setting_copy(&setting_table[i], &daemon->last_read, &daemon->settings);
	return sound;
}

struct settings daemon_settings(struct daemon *daemon)
{
	pthread_mutex_lock(&daemon->settings_lock);

	struct settings copy = daemon->settings;

	pthread_mutex_unlock(&daemon->settings_lock);
	return copy;
}

static bool put_in_force(struct daemon *daemon, const struct settings *wanted)
{
	if (wanted->threads != daemon->settings.threads &&
	    !pool_resize(daemon->pool, (unsigned)wanted->threads)) {
		pool_resize(daemon->pool, (unsigned)daemon->settings.threads);
		return false;
	}
	net_set_busy_poll(daemon->net, (unsigned)wanted->busy_poll_us);
	log_set_level((enum log_level)wanted->log_level);
	return daemon_tune_cache(daemon, wanted);
}

bool daemon_change_setting(struct daemon *daemon, const struct setting *setting,
			   const struct settings *values, FILE *out)
{
	pthread_mutex_lock(&daemon->settings_lock);

	struct settings before = daemon->settings;
	struct settings wanted = before;

	setting_copy(setting, &wanted, values);

	bool done = put_in_force(daemon, &wanted);

	if (done)
		setting_copy(setting, &daemon->settings, values);
	pthread_mutex_unlock(&daemon->settings_lock);

	char *from = setting_show(setting, &before);
	char *to = setting_show(setting, values);

	if (!done)
		tell(out, LOG_LEVEL_ERROR, "the system has no room for %s %s: try less",
		     setting->name, to);
	else if (setting_differs(setting, &before, values))
		tell(out, LOG_LEVEL_INFO, "%s is now %s, and was %s", setting->name, to, from);
	else
		fprintf(out, "%s is already %s\n", setting->name, to);
	free(from);
	free(to);
	return done;
}

bool daemon_save_setting(struct daemon *daemon, const struct setting *setting,
			 const struct settings *values, FILE *out)
{
	const char *path = settings_file_path(&daemon->settings);
	char *value = setting_show(setting, values);

	pthread_mutex_lock(&daemon->settings_file_lock);

	char *problem = settings_file_save(path, setting, value);
	bool saved = !problem;

	if (saved)
		setting_copy(setting, &daemon->last_read, values);
	pthread_mutex_unlock(&daemon->settings_file_lock);
	if (saved)
		tell(out, LOG_LEVEL_INFO, "%s = %s is saved in %s", setting->name, value, path);
	else
		tell(out, LOG_LEVEL_ERROR,
		     "%s is not saved, and will be lost when the daemon stops: %s", setting->name,
		     problem);
	if (saved && setting_was_given(&daemon->settings, setting))
		tell(out, LOG_LEVEL_WARNING,
		     "the flag --%s overrides the file: remove it from the daemon's command line",
		     setting->name);
	free(problem);
	free(value);
	return saved;
}

/*
 * A live setting changes only if the file has changed, so that a reload for the sake of the exports
 * does not undo a `set`.
 */
static bool reload_setting(struct daemon *daemon, const struct setting *setting,
			   const struct settings_file *file, FILE *out)
{
	struct settings in_force = daemon_settings(daemon);
	bool differs = setting_differs(setting, &in_force, &file->values);
	bool contradicts = differs && settings_file_place(file, setting).length;

	if (setting_was_given(&in_force, setting)) {
		if (contradicts)
			tell(out, LOG_LEVEL_INFO, "%s stays as it is: a flag overrides the file",
			     setting->name);
	} else if (!setting->live) {
		if (differs)
			tell(out, LOG_LEVEL_WARNING, "%s has changed, and needs a restart",
			     setting->name);
	} else if (setting_differs(setting, &daemon->last_read, &file->values)) {
		if (differs && !daemon_change_setting(daemon, setting, &file->values, out))
			return false;
		setting_copy(setting, &daemon->last_read, &file->values);
	} else if (contradicts) {
		tell(out, LOG_LEVEL_INFO,
		     "%s stays as it was set: its line in the file has not changed", setting->name);
	}
	return true;
}

static bool reload_settings(struct daemon *daemon, FILE *out)
{
	struct settings_file file;

	settings_file_load(&file, &daemon->settings);
	if (!file.values.state_dir)
		file.values.state_dir = state_dir_default_path();

	bool sound = !file.errors.count;
	bool applied = sound;

	for (size_t i = 0; i < file.errors.count; i++)
		tell(out, LOG_LEVEL_ERROR, "%s", file.errors.items[i]);
	if (file.warning)
		tell(out, LOG_LEVEL_WARNING, "%s: %s", settings_file_path(&daemon->settings),
		     file.warning);
	if (!sound)
		tell(out, LOG_LEVEL_ERROR, "the settings are not reloaded, and stay as they are");
	for (const struct setting *setting = setting_table; sound && !setting->flag_only; setting++)
		applied &= reload_setting(daemon, setting, &file, out);
	settings_file_clear(&file);
	return applied;
}

/* --config may name a pipe, which can be read only once, or a temporary file. */
static bool can_read_again(const char *config, FILE *out)
{
	struct stat status;

	if (stat(config, &status) == 0)
		return S_ISREG(status.st_mode);
	if (errno != ENOENT)
		return true; /* reading it reports the error */
	tell(out, LOG_LEVEL_WARNING, "%s no longer exists, so the settings stay as they are",
	     config);
	return false;
}

bool daemon_reload_settings(struct daemon *daemon, FILE *out)
{
	if (daemon->settings.config && !can_read_again(daemon->settings.config, out))
		return true;
	pthread_mutex_lock(&daemon->settings_file_lock);

	bool applied = reload_settings(daemon, out);

	pthread_mutex_unlock(&daemon->settings_file_lock);
	return applied;
}
