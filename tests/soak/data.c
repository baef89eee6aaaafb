#include <string.h>
#include <sys/param.h>

#include "tests/soak/work.h"
#include "tests/support/wire/chance.h"

static const struct mount *own;
static struct handle own_file;
static uint32_t capacity;
static const uint8_t *noise;
static uint8_t *model; /* zero beyond `size` */
static uint32_t size;

void data_begin(const struct mount *mount, struct handle file)
{
	own = mount;
	own_file = file;
	capacity = 2 * mount->transfer_max;
	noise = keep_pattern(capacity);
	model = memset(keep(capacity), 0, capacity); /* resident from the start */
}

static void expect_size(struct attributes attributes)
{
	if (attributes.present && attributes.size != size)
		scoreboard_report(WRONG_ANSWERS, "the file has %ju bytes, not %u",
				  (uintmax_t)attributes.size, size);
}

static uint32_t offset_for(uint32_t count)
{
	uint32_t offset = chance_below(capacity - count + 1);

	return one_in(2) ? offset : offset / 4096 * 4096;
}

static void write_some(void)
{
	uint32_t count = chance_size(own->transfer_max);
	uint32_t offset = offset_for(count);
	const uint8_t *data = noise + chance_below(capacity - count);
	stable_how how = one_in(4) ? FILE_SYNC : UNSTABLE;
	struct result result =
		work_ask(own->version2 ? nfs2_write(own_file, offset, data, count)
				       : nfs3_write(own_file, offset, data, count, how),
			 CHANGES_IN_SLOT);

	if (!own->version2 && result.count != count)
		scoreboard_report(WRONG_ANSWERS, "WRITE took %u of %u bytes", result.count, count);
	memcpy(model + offset, data, count);
	size = MAX(size, offset + count);
	scoreboard->tallies[BYTES_WRITTEN] += count;
	expect_size(own->version2 ? result.attributes : result.change.after);
}

static void resize(void)
{
	size = chance_below(capacity);
	memset(model + size, 0, capacity - size);
	work_ask(own->version2 ? nfs2_setattr(own_file, new_size(size))
			       : nfs3_setattr(own_file, with_size(size)),
		 CHANGES_FILE);
}

static void verify(uint32_t offset, uint32_t count)
{
	struct result result = work_ask((own->version2 ? nfs2_read(own_file, offset, count)
						       : nfs3_read(own_file, offset, count)),
					LOOKS);
	struct xdr expected = { .bytes = model + offset,
				.length = offset < size ? MIN(count, size - offset) : 0 };

	if (!same_bytes(result.data, expected))
		scoreboard_report(WRONG_BYTES,
				  "READ of %u at %u gave %zu bytes that are not the %zu due", count,
				  offset, result.data.length, expected.length);
	scoreboard->tallies[BYTES_VERIFIED] += expected.length;
	expect_size(result.attributes);
}

void data_check_all(void)
{
	for (uint32_t offset = 0; offset < capacity; offset += own->transfer_max)
		verify(offset, own->transfer_max);
}

void data_step(void)
{
	uint32_t count = chance_size(own->transfer_max);

	if (one_in(32)) {
		data_check_all();
		resize();
	} else if (!own->version2 && one_in(32)) {
		work_ask(nfs3_commit(own_file, 0, 0), LOOKS);
	} else if (one_in(2)) {
		write_some();
	} else {
		verify(offset_for(count), count);
	}
}
