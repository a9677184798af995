// SPDX-License-Identifier: MIT
/*
 * NumPy's .npz format: a zip archive of .npy files. The directory is read here because a stored
 * member is used where it lies in the mapping, and libzip does not say where that is.
 */
#include "files/npz.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "error/error.h"
#include "files/npy.h"

#define STORED 0
#define DEFLATED 8
#define FLAG_ENCRYPTED 1
#define ZIP64_FIELD 1
#define MAX_DEFLATE_RATIO 1032
#define SUFFIX ".npy"

/* The fixed part of each kind of record. */
struct record {
	const char *magic;
	uint64_t size;
};

static const struct record local_header = { "PK\3\4", 30 };
static const struct record central_header = { "PK\1\2", 46 };
static const struct record end_record = { "PK\5\6", 22 };
static const struct record end_locator64 = { "PK\6\7", 20 };
static const struct record end_record64 = { "PK\6\6", 56 };

struct archive {
	const char *bytes;
	uint64_t size;
	uint64_t next, count; /* of the directory's headers */
};

static uint64_t get(const char *record, uint64_t offset, int size)
{
	return tsr_little_endian(record + offset, size);
}

static bool holds(const struct archive *zip, uint64_t offset, uint64_t size)
{
	return offset <= zip->size && size <= zip->size - offset;
}

static const char *record_at(const struct archive *zip, uint64_t offset, const struct record *kind)
{
	if (!holds(zip, offset, kind->size) || memcmp(zip->bytes + offset, kind->magic, 4) != 0)
		return NULL;
	return zip->bytes + offset;
}

static struct tsr_error *damaged(const struct archive *zip, const char *what, uint64_t offset)
{
	return tsr_error_create(TSR_INVALID,
				"the zip archive is damaged: it has no whole %s at byte %" PRIu64
				" of %" PRIu64,
				what, offset, zip->size);
}

static struct tsr_error *find_directory(struct archive *zip)
{
	const char *end = NULL, *locator;
	uint64_t at = 0;

	/* Only a comment may follow the last record. */
	for (uint64_t comment = 0; comment <= UINT16_MAX && !end; comment++) {
		if (!holds(zip, end_record.size, comment))
			break;
		at = zip->size - end_record.size - comment;
		end = record_at(zip, at, &end_record);
		if (end && get(end, 20, 2) > comment)
			end = NULL;
	}
	if (!end)
		return tsr_error_create(TSR_INVALID,
					"it is truncated: the zip archive ends after %" PRIu64
					" bytes, without its directory",
					zip->size);
	zip->count = get(end, 10, 2);
	zip->next = get(end, 16, 4);

	locator = record_at(zip, at - end_locator64.size, &end_locator64);
	if (locator) {
		end = record_at(zip, get(locator, 8, 8), &end_record64);
		if (!end)
			return damaged(zip, "zip64 record", get(locator, 8, 8));
		zip->count = get(end, 32, 8);
		zip->next = get(end, 48, 8);
	}
	return zip->count > zip->size / central_header.size ? damaged(zip, "directory", zip->next) :
							      NULL;
}

/* Each of @values that did not fit in 32 bits is in the zip64 field, in the same order. */
static void widen(const char *extra, uint64_t size, uint64_t *const values[3])
{
	uint64_t at = 0, end;

	while (at + 4 <= size && get(extra, at, 2) != ZIP64_FIELD)
		at += 4 + get(extra, at + 2, 2);
	if (at + 4 > size)
		return;
	end = at + 4 + get(extra, at + 2, 2);
	at += 4;
	for (int i = 0; i < 3 && end <= size && at + 8 <= end; i++) {
		if (*values[i] == UINT32_MAX) {
			*values[i] = get(extra, at, 8);
			at += 8;
		}
	}
}

/* An archive that was made by hand may also hold folders, notes, and what macOS adds. */
static bool is_array(const char *name, size_t length)
{
	return length >= strlen(SUFFIX) &&
	       memcmp(name + length - strlen(SUFFIX), SUFFIX, strlen(SUFFIX)) == 0 &&
	       !tsr_starts_with(name, length, "__MACOSX/");
}

static struct tsr_error *read_member(struct archive *zip, struct tsr_entries *entries)
{
	const char *header = record_at(zip, zip->next, &central_header), *name, *local;
	struct tsr_entry *entry = &entries->items[entries->count];
	uint64_t name_size, size, offset;

	if (!header)
		return damaged(zip, "directory entry", zip->next);
	name = header + central_header.size;
	name_size = get(header, 28, 2);
	size = central_header.size + name_size + get(header, 30, 2) + get(header, 32, 2);
	if (!holds(zip, zip->next, size))
		return damaged(zip, "directory entry", zip->next);
	zip->next += size;
	if (!is_array(name, name_size))
		return NULL;

	entry->flags = get(header, 8, 2);
	entry->method = get(header, 10, 2);
	entry->crc = get(header, 16, 4);
	entry->size = get(header, 20, 4);
	entry->full_size = get(header, 24, 4);
	offset = get(header, 42, 4);
	widen(name + name_size, get(header, 30, 2),
	      (uint64_t *const[]){ &entry->full_size, &entry->size, &offset });

	local = record_at(zip, offset, &local_header);
	if (local)
		offset += local_header.size + get(local, 26, 2) + get(local, 28, 2);
	if (!local || !holds(zip, offset, entry->size))
		return damaged(zip, "member", offset);
	entry->bytes = zip->bytes + offset;
	entry->name = strndup(name, name_size - strlen(SUFFIX));
	entries->count++;
	return entry->name ? NULL : tsr_error_no_memory();
}

bool tsr_npz_detect(const char *bytes, size_t size)
{
	return tsr_starts_with(bytes, size, local_header.magic) ||
	       tsr_starts_with(bytes, size, end_record.magic);
}

struct tsr_error *tsr_npz_list(const char *bytes, size_t size, struct tsr_entries *entries)
{
	struct archive zip = { .bytes = bytes, .size = size };

	TSR_TRY(find_directory(&zip));
	entries->items = calloc(zip.count + 1, sizeof(*entries->items));
	if (!entries->items)
		return tsr_error_no_memory();
	for (uint64_t i = 0; i < zip.count; i++)
		TSR_TRY(read_member(&zip, entries));
	if (zip.count && !entries->count)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"it is a zip archive with no .npy file in it: if it is a PyTorch or Keras checkpoint, save it as safetensors");
	return NULL;
}

/* zlib counts in unsigned int, so a large member is handed over in pieces. */
static void refill(unsigned int *available, uint64_t *left)
{
	if (*available)
		return;
	*available = *left < UINT_MAX ? *left : UINT_MAX;
	*left -= *available;
}

static struct tsr_error *inflate_member(struct tsr_entry *entry)
{
	uint64_t in = entry->size, out = entry->full_size;
	z_stream stream = { .next_in = (const Bytef *)entry->bytes };
	int status;

	if (out / MAX_DEFLATE_RATIO > in)
		return tsr_error_create(
			TSR_INVALID, "it is damaged: %" PRIu64 " bytes cannot inflate to %" PRIu64,
			in, out);
	entry->array.owned = malloc(out + 1);
	if (!entry->array.owned || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return tsr_error_create(TSR_NO_MEMORY,
					"out of host memory to inflate %" PRIu64 " bytes", out);
	stream.next_out = (Bytef *)entry->array.owned;
	do {
		refill(&stream.avail_in, &in);
		refill(&stream.avail_out, &out);
		status = inflate(&stream, Z_NO_FLUSH);
	} while (status == Z_OK);
	inflateEnd(&stream);
	if (status != Z_STREAM_END || stream.total_out != entry->full_size)
		return tsr_error_create(TSR_INVALID,
					"it is damaged: inflating failed at byte %lu of %" PRIu64,
					stream.total_out, entry->full_size);
	return NULL;
}

struct tsr_error *tsr_npz_decode(struct tsr_entry *entry)
{
	const char *bytes = entry->bytes;
	uint64_t size = entry->size;
	uint32_t crc;

	if (entry->flags & FLAG_ENCRYPTED)
		return tsr_error_create(TSR_UNSUPPORTED, "it is encrypted: unzip it first");
	if (entry->method == DEFLATED) {
		TSR_TRY(inflate_member(entry));
		bytes = entry->array.owned;
		size = entry->full_size;
	} else if (entry->method != STORED) {
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"it is compressed by zip method %u, not deflate: save it with numpy.savez_compressed()",
			entry->method);
	}
	crc = crc32_z(0, (const Bytef *)bytes, size);
	if (crc != entry->crc)
		return tsr_error_create(TSR_INVALID, "it is damaged: its CRC is %08x, not %08x",
					crc, entry->crc);
	return tsr_npy_decode(bytes, size, &entry->array);
}
