#include "tests/support/wire/nfs4_attributes.h"

enum form {
	UNKNOWN,
	FLAG,
	WORD,
	HYPER,
	TWO_WORDS,
	TWO_HYPERS,
	TIME,
	TIME_TO_SET,
	TEXT,
	BITMAP,
	HANDLE,
	ACL,
	WORD_LIST,
};

static const enum form forms[FATTR4_NUMBERS] = {
	[FATTR4_SUPPORTED_ATTRS] = BITMAP,
	[FATTR4_TYPE] = WORD,
	[FATTR4_FH_EXPIRE_TYPE] = WORD,
	[FATTR4_CHANGE] = HYPER,
	[FATTR4_SIZE] = HYPER,
	[FATTR4_LINK_SUPPORT] = FLAG,
	[FATTR4_SYMLINK_SUPPORT] = FLAG,
	[FATTR4_NAMED_ATTR] = FLAG,
	[FATTR4_FSID] = TWO_HYPERS,
	[FATTR4_UNIQUE_HANDLES] = FLAG,
	[FATTR4_LEASE_TIME] = WORD,
	[FATTR4_RDATTR_ERROR] = WORD,
	[FATTR4_ACL] = ACL,
	[FATTR4_ACLSUPPORT] = WORD,
	[FATTR4_ARCHIVE] = FLAG,
	[FATTR4_CANSETTIME] = FLAG,
	[FATTR4_CASE_INSENSITIVE] = FLAG,
	[FATTR4_CASE_PRESERVING] = FLAG,
	[FATTR4_CHOWN_RESTRICTED] = FLAG,
	[FATTR4_FILEHANDLE] = HANDLE,
	[FATTR4_FILEID] = HYPER,
	[FATTR4_FILES_AVAIL] = HYPER,
	[FATTR4_FILES_FREE] = HYPER,
	[FATTR4_FILES_TOTAL] = HYPER,
	[FATTR4_HIDDEN] = FLAG,
	[FATTR4_HOMOGENEOUS] = FLAG,
	[FATTR4_MAXFILESIZE] = HYPER,
	[FATTR4_MAXLINK] = WORD,
	[FATTR4_MAXNAME] = WORD,
	[FATTR4_MAXREAD] = HYPER,
	[FATTR4_MAXWRITE] = HYPER,
	[FATTR4_MIMETYPE] = TEXT,
	[FATTR4_MODE] = WORD,
	[FATTR4_NO_TRUNC] = FLAG,
	[FATTR4_NUMLINKS] = WORD,
	[FATTR4_OWNER] = TEXT,
	[FATTR4_OWNER_GROUP] = TEXT,
	[FATTR4_RAWDEV] = TWO_WORDS,
	[FATTR4_SPACE_AVAIL] = HYPER,
	[FATTR4_SPACE_FREE] = HYPER,
	[FATTR4_SPACE_TOTAL] = HYPER,
	[FATTR4_SPACE_USED] = HYPER,
	[FATTR4_SYSTEM] = FLAG,
	[FATTR4_TIME_ACCESS] = TIME,
	[FATTR4_TIME_ACCESS_SET] = TIME_TO_SET,
	[FATTR4_TIME_BACKUP] = TIME,
	[FATTR4_TIME_CREATE] = TIME,
	[FATTR4_TIME_DELTA] = TIME,
	[FATTR4_TIME_METADATA] = TIME,
	[FATTR4_TIME_MODIFY] = TIME,
	[FATTR4_TIME_MODIFY_SET] = TIME_TO_SET,
	[FATTR4_MOUNTED_ON_FILEID] = HYPER,
	[FATTR4_FS_LAYOUT_TYPES] = WORD_LIST,
	[FATTR4_LAYOUT_BLKSIZE] = WORD,
	[FATTR4_SUPPATTR_EXCLCREAT] = BITMAP,
	[FATTR4_CLONE_BLKSIZE] = WORD,
	[FATTR4_CHANGE_ATTR_TYPE] = WORD,
	[FATTR4_MODE_UMASK] = TWO_WORDS,
	[FATTR4_XATTR_SUPPORT] = FLAG,
};

struct bitmap bitmap_of(const int *numbers)
{
	struct bitmap bitmap = { 0 };

	for (; *numbers >= 0; numbers++)
		bitmap.words[*numbers / 32] |= 1U << *numbers % 32;
	return bitmap;
}

bool bitmap_has(struct bitmap bitmap, int number)
{
	return bitmap.words[number / 32] >> number % 32 & 1;
}

void put_bitmap(struct xdr *xdr, struct bitmap bitmap)
{
	uint32_t count = COUNT_OF(bitmap.words);

	while (count && !bitmap.words[count - 1])
		count--;
	put_u32(xdr, count);
	for (uint32_t i = 0; i < count; i++)
		put_u32(xdr, bitmap.words[i]);
}

struct bitmap get_bitmap(struct xdr *xdr)
{
	struct bitmap bitmap = { 0 };
	uint32_t count = get_u32(xdr);

	require(count <= COUNT_OF(bitmap.words), "a bitmap has %u words", count);
	for (uint32_t i = 0; i < count; i++)
		bitmap.words[i] = get_u32(xdr);
	return bitmap;
}

struct attributes4 and_value(struct attributes4 attributes, int number, struct value4 value)
{
	struct value4 *values = keep(FATTR4_NUMBERS * sizeof(*values));

	for (int other = 0; other < FATTR4_NUMBERS; other++)
		if (bitmap_has(attributes.present, other))
			values[other] = attributes.values[other];
	values[number] = value;
	attributes.values = values;
	attributes.present.words[number / 32] |= 1U << number % 32;
	return attributes;
}

struct attributes4 no_attributes(void)
{
	return (struct attributes4){ 0 };
}

struct attributes4 with_value(int number, struct value4 value)
{
	return and_value(no_attributes(), number, value);
}

struct attributes4 with_number(int number, uint64_t value)
{
	return with_value(number, (struct value4){ .number = value });
}

struct value4 value_of(struct attributes4 attributes, int number)
{
	require(bitmap_has(attributes.present, number), "attribute %d did not come", number);
	return attributes.values[number];
}

uint64_t number_of(struct attributes4 attributes, int number)
{
	return value_of(attributes, number).number;
}

static void put_time(struct xdr *xdr, struct timespec time)
{
	put_u64(xdr, (uint64_t)time.tv_sec);
	put_u32(xdr, (uint32_t)time.tv_nsec);
}

static void put_acl(struct xdr *xdr, const struct value4 *acl)
{
	put_u32(xdr, (uint32_t)acl->number);
	for (uint64_t i = 0; i < acl->number; i++) {
		put_u32(xdr, acl->aces[i].type);
		put_u32(xdr, acl->aces[i].flags);
		put_u32(xdr, acl->aces[i].mask);
		put_text(xdr, acl->aces[i].who);
	}
}

static void put_value(struct xdr *xdr, int number, const struct value4 *value)
{
	switch (forms[number]) {
	case FLAG:
	case WORD:
		put_u32(xdr, (uint32_t)value->number);
		break;
	case HYPER:
		put_u64(xdr, value->number);
		break;
	case TWO_WORDS:
		put_u32(xdr, (uint32_t)value->number);
		put_u32(xdr, (uint32_t)value->second);
		break;
	case TWO_HYPERS:
		put_u64(xdr, value->number);
		put_u64(xdr, value->second);
		break;
	case TIME:
		put_time(xdr, value->time);
		break;
	case TIME_TO_SET:
		put_u32(xdr, (uint32_t)value->number);
		if (value->number == SET_TO_CLIENT_TIME4)
			put_time(xdr, value->time);
		break;
	case TEXT:
		put_text(xdr, value->text);
		break;
	case BITMAP:
		put_bitmap(xdr, value->bitmap);
		break;
	case HANDLE:
		put_opaque(xdr, value->handle.bytes, value->handle.length);
		break;
	case ACL:
		put_acl(xdr, value);
		break;
	default: /* an empty list, or a stand-in for a value that the daemon must refuse unread */
		put_u32(xdr, 0);
	}
}

void put_attributes4(struct xdr *xdr, struct attributes4 attributes)
{
	struct xdr values = { 0 };

	for (int number = 0; number < FATTR4_NUMBERS; number++)
		if (bitmap_has(attributes.present, number))
			put_value(&values, number, &attributes.values[number]);
	put_bitmap(xdr, attributes.present);
	put_opaque(xdr, values.bytes, values.length);
}

static void get_acl(struct xdr *xdr, struct value4 *acl)
{
	acl->number = get_u32(xdr);
	require(acl->number <= xdr->length, "an ACL claims %ju entries", (uintmax_t)acl->number);

	struct ace *aces = keep(acl->number * sizeof(*aces));

	for (uint64_t i = 0; i < acl->number; i++) {
		aces[i].type = get_u32(xdr);
		aces[i].flags = get_u32(xdr);
		aces[i].mask = get_u32(xdr);
		aces[i].who = get_text(xdr);
	}
	acl->aces = aces;
}

static void get_value(struct xdr *xdr, int number, struct value4 *value)
{
	switch (forms[number]) {
	case FLAG:
		value->number = get_bool(xdr);
		break;
	case WORD:
		value->number = get_u32(xdr);
		break;
	case HYPER:
		value->number = get_u64(xdr);
		break;
	case TWO_WORDS:
		value->number = get_u32(xdr);
		value->second = get_u32(xdr);
		break;
	case TWO_HYPERS:
		value->number = get_u64(xdr);
		value->second = get_u64(xdr);
		break;
	case TIME:
		value->time.tv_sec = (time_t)get_u64(xdr);
		value->time.tv_nsec = (long)get_u32(xdr);
		break;
	case TEXT:
		value->text = get_text(xdr);
		break;
	case BITMAP:
		value->bitmap = get_bitmap(xdr);
		break;
	case HANDLE:
		value->handle = get_handle(xdr);
		break;
	case ACL:
		get_acl(xdr, value);
		break;
	case WORD_LIST:
		value->number = get_u32(xdr);
		for (uint64_t i = 0; i < value->number; i++)
			get_u32(xdr);
		break;
	default:
		ck_abort_msg("attribute %d is unknown, or can only be set", number);
	}
}

struct attributes4 get_attributes4(struct xdr *xdr)
{
	struct attributes4 attributes = { .present = get_bitmap(xdr) };
	struct xdr values = get_opaque(xdr);
	size_t count = FATTR4_NUMBERS;

	/* A long listing would otherwise take much memory. */
	while (count && !bitmap_has(attributes.present, (int)count - 1))
		count--;
	attributes.values = keep(count * sizeof(*attributes.values));
	for (int number = 0; number < FATTR4_NUMBERS; number++)
		if (bitmap_has(attributes.present, number))
			get_value(&values, number, &attributes.values[number]);
	get_end(&values);
	return attributes;
}
