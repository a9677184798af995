// SPDX-License-Identifier: MIT
/*
 * Running a chain on a tile, a block of vectors at a time. A block is two halves, of which the
 * second may overlap the first, so a few widths cover any length and touch nothing past it.
 * Where lines are short, each half goes down several of them instead.
 */
#include "engines/simd/bfloat.h"
#include "engines/simd/outlined.h"
#include "engines/simd/plain.h"

/* A block, and a few temporaries, must fit in the registers. */
#define WIDEST (TSR_VECTOR_SIZE == 64 ? 16 : 12)
#define NARROW 4 /* or fewer vectors are not worth a branch on how an operand lies */
#define TALL 6 /* lines in a half that goes down */
#define VECTORS(count) ((int64_t)(count)*TSR_VECTOR_SIZE)
#define EACH UNROLL for (int i = 0; i < count; i++)

/*
 * Each vector is finished in its turn. A compiler that is free to reorder them loads all the
 * operands first, runs out of registers, and goes through the stack.
 */
#ifdef X86
#define SETTLE(vector) __asm__ volatile("" : "+v"(vector) : : "memory")
#else
#define SETTLE(vector) ((void)0)
#endif
#define HOLD(expression)                      \
	EACH                                  \
	{                                     \
		SETTLE(held[i]);              \
		held[i] = (vf32)(expression); \
		SETTLE(held[i]);              \
	}
#define HELD ((vu32)held[i])

enum {
	BEFORE_PLAIN = TSR_LINK_PLAIN - 1,
#define NAME(name, type, form, expression) DO_##name,
	PLAIN_OPERATIONS(NAME) AFTER_PLAIN
};

_Static_assert(VECTORS(WIDEST) <= TSR_SPILL_SIZE, "a block does not fit in a spill");
_Static_assert((int)AFTER_PLAIN < (int)TSR_LINK_REVERSED, "too many operations for a byte");

struct block {
	const struct tsr_grid *values;
	char *spills;
	int64_t line;
	int64_t start; /* bytes along the line */
	int64_t shift; /* bytes from the first half to the second */
	int64_t drop; /* and lines, if they go down */
};

/* Where the two halves of a block are. @step is zero if one vector stands for all. */
struct halves {
	char *first;
	char *second;
	int64_t step; /* bytes */
};

INLINE struct halves locate(const struct block *block, uint16_t place, int count, bool down)
{
	const struct tsr_grid *grid;
	char *at;

	if (place >= TSR_SPILLED) {
		at = block->spills + (size_t)(place - TSR_SPILLED) * TSR_SPILL_SIZE;
		return (struct halves){ at, at + VECTORS(count / 2), VECTORS(1) };
	}
	grid = &block->values[place];
	at = grid->at + block->line * grid->line;
	if (!grid->lane)
		return (struct halves){ at, at + (down ? block->drop * grid->line : 0),
					down ? grid->line : 0 };
	at += block->start;
	return (struct halves){ at, at + block->shift + (down ? block->drop * grid->line : 0),
				down ? grid->line : VECTORS(1) };
}

INLINE vu32 *vector_of(struct halves halves, int i, int count, bool down)
{
	int64_t step = count > NARROW && !down ? VECTORS(1) : halves.step;

	return (vu32 *)(i < count / 2 ? halves.first + i * step :
					halves.second + (i - count / 2) * step);
}

/* Runs the statements with OF(@name) as vector i of the operand at @place. */
#define WITH(name, place, ...)                                                         \
	do {                                                                           \
		const struct halves name##_halves = locate(block, place, count, down); \
                                                                                       \
		if (count > NARROW && !down && !name##_halves.step) {                  \
			const vu32 name##_all = *(vu32 *)name##_halves.first;          \
			const bool name##_repeats = true;                              \
                                                                                       \
			__VA_ARGS__;                                                   \
		} else {                                                               \
			const vu32 name##_all = { 0 };                                 \
			const bool name##_repeats = false;                             \
                                                                                       \
			__VA_ARGS__;                                                   \
		}                                                                      \
	} while (0)
#define OF(name) (name##_repeats ? name##_all : *vector_of(name##_halves, i, count, down))

INLINE vu32 rotated(vu32 value, uint32_t by)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_rolv_epi32((__m512i)value, _mm512_set1_epi32((int)by));
#else
	return value << by | value >> (32 - by);
#endif
}

INLINE vu32 selected(vu32 condition, vu32 then, vu32 otherwise)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_mask_blend_epi32(
		_mm512_test_epi32_mask((__m512i)condition, (__m512i)condition), (__m512i)otherwise,
		(__m512i)then);
#else
	return CHOOSE(condition == 0, otherwise, then);
#endif
}

#define OPERATION(name, type, form, expression)                        \
	INLINE vu32 name##_of(vu32 x, vu32 y)                          \
	{                                                              \
		type a = (type)x, b __attribute__((unused)) = (type)y; \
                                                                       \
		return (vu32)(expression);                             \
	}

PLAIN_OPERATIONS(OPERATION)

#define WITH_NONE(code, expression) \
	case code:                  \
		HOLD(expression);   \
		break;
#define WITH_ONE(code, expression)                       \
	case code:                                       \
		WITH(b, link->second, HOLD(expression)); \
		break;
#define WITH_TWO(code, expression)                                             \
	case code:                                                             \
		WITH(b, link->second, WITH(c, link->third, HOLD(expression))); \
		break;

#define CASE_UNARY(name) WITH_NONE(DO_##name, name##_of(HELD, HELD))
#define CASE_COMMUTES(name) WITH_ONE(DO_##name, name##_of(HELD, OF(b)))
#define CASE_BINARY(name)   \
	CASE_COMMUTES(name) \
	WITH_ONE(DO_##name + TSR_LINK_REVERSED, name##_of(OF(b), HELD))
#define CASE(name, type, form, expression) CASE_##form(name)

#define PRODUCTS(first, t)                                                                         \
	WITH_TWO((first) + TSR_LINK_PLUS_PRODUCT, add_##t##_of(HELD, mul_##t##_of(OF(b), OF(c))))  \
	WITH_TWO((first) + TSR_LINK_MINUS_PRODUCT, sub_##t##_of(HELD, mul_##t##_of(OF(b), OF(c)))) \
	WITH_TWO((first) + TSR_LINK_PRODUCT_MINUS, sub_##t##_of(mul_##t##_of(OF(b), OF(c)), HELD)) \
	WITH_NONE((first) + TSR_LINK_SQUARE, mul_##t##_of(HELD, HELD))

INLINE void compute(const struct tsr_link *link, const struct block *block, vf32 *held, int count,
		    bool down)
{
	struct halves aside;

	switch (link->operation) {
		PLAIN_OPERATIONS(CASE)
		PRODUCTS(TSR_LINK_F32_PRODUCTS, f32)
		PRODUCTS(TSR_LINK_F64_PRODUCTS, f64)
		WITH_TWO(TSR_LINK_SELECT_BY, selected(HELD, OF(b), OF(c)))
		WITH_TWO(TSR_LINK_SELECT_THEN, selected(OF(b), HELD, OF(c)))
		WITH_TWO(TSR_LINK_SELECT_ELSE, selected(OF(b), OF(c), HELD))
		WITH_NONE(TSR_LINK_ROTATE, rotated(HELD, link->third))
		WITH_NONE(TSR_LINK_ROUND_BF16, nearest_bf16(HELD))
	default:
		aside = locate(block, link->result | TSR_SPILLED, count, down);
		WITH(b, link->second, EACH((vu32 *)aside.first)[i] = HELD + OF(b));
	}
}

INLINE void run_block(const struct tsr_chain *chain, const struct block *block, int count,
		      bool down)
{
	const struct tsr_link *link = chain->links, *end = link + chain->length;
	vf32 held[WIDEST];

	while (link < end) {
		WITH(a, link->first, EACH held[i] = (vf32)OF(a));
		do {
			compute(link, block, held, count, down);
			if (link->flags & TSR_LINK_STORE) {
				struct halves to = locate(block, link->result, count, down);

				EACH *vector_of(to, i, count, down) = HELD;
			}
		} while (++link < end && !(link->flags & TSR_LINK_LOAD));
	}
}

/* One function for each width, which has all the registers to itself. */
#define WIDTH(count)                                                                              \
	static __attribute__((noinline)) void run_##count(const struct tsr_chain *chain,          \
							  const struct block *first, int64_t end) \
	{                                                                                         \
		struct block block = *first;                                                      \
                                                                                                  \
		do                                                                                \
			run_block(chain, &block, count, false);                                   \
		while ((block.start += VECTORS(count)) < end);                                    \
	}

WIDTH(2)
WIDTH(4)
WIDTH(8)
WIDTH(12)
#if WIDEST == 16
WIDTH(16)
#define run_widest run_16
#else
#define run_widest run_12
#endif

/* One block, of at least a vector and at most the widest. */
INLINE void run_rest(const struct tsr_chain *chain, struct block *block, int64_t bytes)
{
	if (bytes > VECTORS(12)) {
		block->shift = bytes - VECTORS(WIDEST / 2);
		run_widest(chain, block, 0);
	} else if (bytes > VECTORS(8)) {
		block->shift = bytes - VECTORS(6);
		run_12(chain, block, 0);
	} else if (bytes > VECTORS(4)) {
		block->shift = bytes - VECTORS(4);
		run_8(chain, block, 0);
	} else if (bytes > VECTORS(2)) {
		block->shift = bytes - VECTORS(2);
		run_4(chain, block, 0);
	} else {
		block->shift = bytes - VECTORS(1);
		run_2(chain, block, 0);
	}
	block->start += bytes;
}

static __attribute__((noinline)) void run_down(const struct tsr_chain *chain,
					       const struct block *first, int64_t end)
{
	struct block block = *first;

	for (; block.line < end; block.line += TALL + block.drop)
		run_block(chain, &block, 2 * TALL, true);
}

/* Takes what it can of lines of up to four vectors, in columns of one or two, and returns how many. */
static int64_t run_columns(const struct tsr_chain *chain, struct block block, int64_t lines,
			   int64_t bytes)
{
	block.drop = bytes == VECTORS(1) && lines >= 2 * (int64_t)TALL ? TALL : 0;
	lines -= block.drop ? lines % (2 * (int64_t)TALL) : lines % TALL;
	for (int64_t taken; block.start < bytes; block.start += taken) {
		taken = bytes - block.start;
		if (taken > VECTORS(2))
			taken = taken < VECTORS(3) ? VECTORS(1) : VECTORS(2);
		block.shift = taken - VECTORS(1);
		run_down(chain, &block, lines);
	}
	return lines;
}

/* Blocks of a line never overlap each other, since a result may replace an operand. */
void VARIANT(tsr_simd_chain)(const struct tsr_chain *chain, const struct tsr_grid *values,
			     char *spills, int64_t lines, int64_t bytes)
{
	int64_t rest = (int64_t)((uint64_t)bytes % VECTORS(WIDEST));
	struct block block = { .values = values };

	block.spills = spills;
	if (rest && rest < VECTORS(1))
		rest += VECTORS(WIDEST);
	if (bytes <= VECTORS(4) && lines >= TALL)
		block.line = run_columns(chain, block, lines, bytes);
	for (; block.line < lines; block.line++) {
		block.start = 0;
		block.shift = VECTORS(WIDEST / 2);
		if (bytes > rest)
			run_widest(chain, &block, bytes - rest);
		block.start = bytes - rest;
		if (rest > VECTORS(WIDEST))
			run_rest(chain, &block, VECTORS(WIDEST - 4));
		if (rest)
			run_rest(chain, &block, bytes - block.start);
	}
}
