// SPDX-License-Identifier: MIT
/*
 * Testing memory with patterns in which each word tells where it belongs.
 *
 * All of a pattern is written before any is read, so two addresses that share a cell show. The
 * samples are the block at each power of two, which moves every address line, and the last block.
 */
#include "bringup/patterns.h"

#include <endian.h>
#include <inttypes.h>
#include <unistd.h>

#include "command.h"
#include "fault.h"

#define WORD sizeof(uint64_t)
#define HOLD_US 100000 /* between writing and reading, for a cell that leaks */

/* Their product is 1, modulo 2^64. */
#define SPREAD 0x9e3779b97f4a7c15
#define UNSPREAD 0xf1de83e19937733d

static const uint64_t keys[] = { 0x5555555555555555, 0xaaaaaaaaaaaaaaaa, 0x3333333333333333,
				 0xcccccccccccccccc };

struct errors {
	uint64_t count, bits; /* words that were wrong, and every bit that was in any */
	uint64_t offset, read, written; /* of the first */
};

static uint64_t word_at(uint64_t offset, unsigned int round)
{
	return offset * SPREAD ^ keys[round];
}

void patterns_fill(uint64_t *words, uint64_t offset, uint64_t length, unsigned int round)
{
	for (uint64_t i = 0; i < length / WORD; i++)
		words[i] = htole64(word_at(offset + i * WORD, round));
}

static void compare(const uint64_t *words, uint64_t offset, uint64_t length, unsigned int round,
		    struct errors *errors)
{
	for (uint64_t i = 0; i < length / WORD; i++, offset += WORD) {
		uint64_t read = le64toh(words[i]), written = word_at(offset, round);

		if (read == written)
			continue;
		if (!errors->count)
			*errors = (struct errors){ .offset = offset,
						   .read = read,
						   .written = written };
		errors->count++;
		errors->bits |= read ^ written;
	}
}

static struct tsr_error *diagnose(struct ladder *ladder, const struct errors *errors,
				  unsigned int round, uint64_t size)
{
	uint64_t home = (errors->read ^ keys[round]) * UNSPREAD;
	int bit = __builtin_ctzll(errors->bits);

	if (home < size && home % WORD == 0) {
		ladder_look_at(ladder,
			       "the address lines (bits %#" PRIx64
			       "), and whether the card has as much memory as it says",
			       home ^ errors->offset);
		return BROKEN("offset %#" PRIx64 " holds what was written at %#" PRIx64,
			      errors->offset, home);
	}
	if (errors->bits & (errors->bits - 1))
		return BROKEN("%" PRIu64 " word%s read wrong, in the bits %#" PRIx64
			      ": offset %#" PRIx64 " holds %#" PRIx64 ", not %#" PRIx64,
			      errors->count, plural(errors->count), errors->bits, errors->offset,
			      errors->read, errors->written);
	if (errors->count > 1) {
		ladder_look_at(ladder, "the data line of bit %d in each 64-bit word", bit);
		return BROKEN("bit %d is wrong in %" PRIu64 " words, from offset %#" PRIx64 " on",
			      bit, errors->count, errors->offset);
	}
	ladder_look_at(ladder, "the memory chip that holds that byte");
	return BROKEN("bit %d of the byte at offset %#" PRIx64 " is stuck at %d", bit % 8,
		      errors->offset + bit / 8, (int)(errors->read >> bit & 1));
}

static uint64_t next_block(uint64_t offset, uint64_t size, bool full)
{
	uint64_t last = (size - 1) / PATTERN_BLOCK_SIZE * PATTERN_BLOCK_SIZE;

	if (full || !offset || offset == last)
		return offset + PATTERN_BLOCK_SIZE;
	return 2 * offset < last ? 2 * offset : last;
}

/* Writes a pattern, or with @errors reads it back. Sets @covered to the bytes that it moved. */
static struct tsr_error *sweep(struct ladder *ladder, struct window *window, unsigned int round,
			       struct errors *errors, uint64_t *covered)
{
	uint64_t size = window->size, rounds = COUNT(keys);

	*covered = 0;
	for (uint64_t at = 0; at < size; at = next_block(at, size, ladder->full)) {
		uint64_t length = size - at < PATTERN_BLOCK_SIZE ? size - at : PATTERN_BLOCK_SIZE;
		double sweeps = 2.0 * round + !!errors + (double)at / (double)size;

		if (!errors)
			patterns_fill(window->block, at, length, round);
		TRY(window->move(window, at, length, !errors));
		if (errors)
			compare(window->block, at, length, round, errors);
		*covered += length;
		ladder_progress(ladder, sweeps / (2.0 * (double)rounds));
	}
	return NULL;
}

struct tsr_error *patterns_test(struct ladder *ladder, struct window *window)
{
	uint64_t covered = 0;

	for (unsigned int round = 0; round < COUNT(keys); round++) {
		struct errors errors = { 0 };

		TRY(sweep(ladder, window, round, NULL, &covered));
		usleep(HOLD_US);
		TRY(sweep(ladder, window, round, &errors, &covered));
		if (errors.count)
			return diagnose(ladder, &errors, round, window->size);
	}
	if (covered == window->size)
		return ladder_pass(ladder, "%zu patterns in every word of %s", COUNT(keys),
				   SIZE_TEXT(covered));
	return ladder_pass(ladder, "%zu patterns in %s spread over %s (--full tests it all)",
			   COUNT(keys), SIZE_TEXT(covered), SIZE_TEXT(window->size));
}
