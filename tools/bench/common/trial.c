#include "tools/bench/common/trial.h"

#include <string.h>

#include "tools/bench/common/parameters.h"

uint64_t trial_get(const struct trial *trial, size_t index)
{
	uint64_t value;

	memcpy(&value, (const char *)trial + parameters[index].offset, sizeof(value));
	return value;
}

void trial_set(struct trial *trial, size_t index, uint64_t value)
{
	memcpy((char *)trial + parameters[index].offset, &value, sizeof(value));
}

struct value_text trial_show(const struct trial *trial, size_t index)
{
	return parameter_show(&parameters[index], trial_get(trial, index));
}

struct trial trial_default(void)
{
	struct trial trial = { 0 };

	for (size_t i = 0; i < PARAMETERS; i++)
		trial_set(&trial, i, parameter_read(&parameters[i], parameters[i].initial));
	return trial;
}

const char *trial_version_name(uint64_t version)
{
	static const char *const names[] = {
		[NFS_2] = "2", [NFS_3] = "3", [NFS_4_1] = "4.1", [NFS_4_2] = "4.2"
	};

	return names[version];
}

bool trial_has_sessions(const struct trial *trial)
{
	return trial->client == BUILTIN && trial->version >= NFS_4_1;
}

uint64_t trial_differences(const struct trial *a, const struct trial *b)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < PARAMETERS; i++)
		mask |= (uint64_t)(trial_get(a, i) != trial_get(b, i)) << i;
	return mask;
}

uint64_t trial_transfer(const struct trial *trial, bool writing)
{
	uint64_t own = writing ? trial->wsize : trial->rsize;

	return own != AUTO ? own : trial->size;
}

bool trial_setting_applies(const struct trial *trial, size_t index)
{
	return trial->client != LOCAL || parameters[index].scope == ANY_CLIENT ||
	       (index == INDEX_OF(size) && trial->size != AUTO);
}
