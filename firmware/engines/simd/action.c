// SPDX-License-Identifier: MIT
/*
 * Running the actions of a routine. The next is chosen by comparisons, the likeliest kinds first:
 * processors predict those far better than they do a jump through a table.
 */
#include "engines/routine/action.h"

#include "engines/simd/map.h"
#include "engines/simd/outlined.h"
#include "engines/simd/plain.h"

#define ANYWHERE __attribute__((aligned(1), may_alias))

typedef uint16_t u16 ANYWHERE;
typedef int32_t s32 ANYWHERE;
typedef uint32_t u32 ANYWHERE;
typedef int64_t s64 ANYWHERE;
typedef uint64_t u64 ANYWHERE;
typedef float f32 ANYWHERE;
typedef double f64 ANYWHERE;

/* NOLINTBEGIN(bugprone-macro-parentheses): these take types */
#define REGISTER(type, offset) (*(type *)(r + (offset)))
#define SCALAR(type, field, number) REGISTER(type, action->field)
#define PART(type, field, number) REGISTER(type, act->field + (i & masks[number]))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A copy of the masks can stay in the processor's registers, whatever the loop stores. */
#define EACH_VECTOR(type, expression)                                                          \
	do {                                                                                   \
		const struct tsr_action copy = *action, *act = &copy;                          \
		const size_t masks[] = { action->masks[0], action->masks[1], action->masks[2], \
					 action->masks[3] };                                   \
		size_t i = 0;                                                                  \
                                                                                               \
		do {                                                                           \
			REGISTER(type, act->to + i) = (type)(expression);                      \
		} while ((i += TSR_VECTOR_SIZE) < act->bytes);                                 \
	} while (0)

#define TERM_NONE(x, y) (x)
#define TERM_MUL(x, y) ((x) * (y))
#define TERM_ADD(x, y) ((x) + (y))
#define TERM_SUB(x, y) ((x) - (y))
#define TERM(read, type, left, join, right)                          \
	TERM_##join(TERM_##left(read(type, a, 0), read(type, b, 1)), \
		    TERM_##right(read(type, c, 2), read(type, d, 3)))

/* clang-format off */
#define TERMS_FROM(X, type, left, join) \
	X(type, left, join, NONE) X(type, left, join, MUL) X(type, left, join, ADD) X(type, left, join, SUB)
#define TERMS_BY(X, type, join) \
	TERMS_FROM(X, type, NONE, join) TERMS_FROM(X, type, MUL, join) \
	TERMS_FROM(X, type, ADD, join) TERMS_FROM(X, type, SUB, join)
#define TERMS(X, type) TERMS_BY(X, type, MUL) TERMS_BY(X, type, ADD) TERMS_BY(X, type, SUB)
/* clang-format on */

#define SCALAR_TERM(type, left, join, right)                                        \
	case TSR_TERM(TSR_TERM_##left, TSR_TERM_##join, TSR_TERM_##right):          \
		REGISTER(type, action->to) = TERM(SCALAR, type, left, join, right); \
		return;
#define VECTOR_TERM(type, left, join, right)                               \
	case TSR_TERM(TSR_TERM_##left, TSR_TERM_##join, TSR_TERM_##right): \
		EACH_VECTOR(type, TERM(PART, type, left, join, right));    \
		return;
#define TERM_FUNCTION(name, X, type)                               \
	INLINE void name(const struct tsr_action *action, char *r) \
	{                                                          \
		switch (action->form) {                            \
			TERMS(X, type)                             \
		default:                                           \
			__builtin_unreachable();                   \
		}                                                  \
	}

TERM_FUNCTION(term_f32, SCALAR_TERM, f32)
TERM_FUNCTION(term_f64, SCALAR_TERM, f64)
TERM_FUNCTION(terms_f32, VECTOR_TERM, vf32)
TERM_FUNCTION(terms_f64, VECTOR_TERM, vf64)

#define FORM(code, T, t, result, expression)                                                \
	case TSR_FORM_##code##_##T: {                                                       \
		t a = REGISTER(t, act->a), b __attribute__((unused)) = REGISTER(t, act->b); \
                                                                                            \
		REGISTER(result, act->to) = expression;                                     \
		return;                                                                     \
	}
#define CONVERSION(F, T, from, into)                                    \
	case TSR_FORM_##F##_TO_##T:                                     \
		REGISTER(into, act->to) = (into)REGISTER(from, act->a); \
		return;

/* Data decides this, so it must not be a branch. */
INLINE uint32_t chosen(const struct tsr_action *act, const char *r)
{
	return act->c ^ ((act->b ^ act->c) & -(uint32_t)(REGISTER(const u32, act->a) != 0));
}

#define ROTATED(value, by) ((value) << (by) | (value) >> (32 - (by)))

INLINE void word(const struct tsr_action *act, char *r)
{
	switch (__builtin_expect(act->form, TSR_FORM_ADD_U32)) {
		TSR_WORD_FORMS(FORM)
	case TSR_FORM_SELECT_32:
		REGISTER(u32, act->to) = REGISTER(u32, chosen(act, r));
		return;
	case TSR_FORM_ROTATE:
		REGISTER(u32, act->to) = ROTATED(REGISTER(u32, act->a), act->c);
		return;
	case TSR_FORM_ROTATE_XOR:
		REGISTER(u32, act->to) =
			ROTATED(REGISTER(u32, act->a), act->c) ^ REGISTER(u32, act->b);
		return;
	case TSR_FORM_WRAP:
		REGISTER(u32, act->to) = REGISTER(u32, act->a) +
					 (REGISTER(u32, act->b) & -(REGISTER(u32, act->a) >> 31));
		return;
	case TSR_FORM_MOVE_32:
		REGISTER(u32, act->to) = REGISTER(u32, act->a);
		return;
	case TSR_FORM_FLAG:
		REGISTER(u32, act->to) = r[act->a] != 0;
		return;
	default:
		__builtin_unreachable();
	}
}

INLINE void scalar(const struct tsr_action *act, char *r)
{
	switch (act->form) {
		TSR_SCALAR_FORMS(FORM)
		TSR_CONVERTING_FORMS(CONVERSION)
	case TSR_FORM_SELECT_64:
		REGISTER(u64, act->to) = REGISTER(u64, chosen(act, r));
		return;
	case TSR_FORM_MOVE_64:
		REGISTER(u64, act->to) = REGISTER(u64, act->a);
		return;
	default:
		__builtin_unreachable();
	}
}

enum {
	BEFORE_LINKS = TSR_PLAIN_LINK - 1,
#define NAME(name, type, form, expression) DO_##name,
	PLAIN_OPERATIONS(NAME)
};

#define DEFINE(name, type, form, expression)  \
	INLINE type name##_of(type a, type b) \
	{                                     \
		return (type)(expression);    \
	}
PLAIN_OPERATIONS(DEFINE)

INLINE void plain(const struct tsr_action *action, char *r)
{
	switch (action->form) {
#define CASE(name, type, form, expression)                                        \
	case DO_##name:                                                           \
		EACH_VECTOR(type, name##_of(PART(type, a, 0), PART(type, b, 1))); \
		return;
		PLAIN_OPERATIONS(CASE)
	case TSR_PLAIN_SELECT:
		EACH_VECTOR(vu32,
			    CHOOSE(PART(vu32, a, 0) == 0, PART(vu32, c, 2), PART(vu32, b, 1)));
		return;
	case TSR_PLAIN_ROTATE:
		EACH_VECTOR(vu32, ROTATED(PART(vu32, a, 0), act->c));
		return;
	case TSR_PLAIN_ROTATE_XOR:
		EACH_VECTOR(vu32, ROTATED(PART(vu32, a, 0), act->c) ^ PART(vu32, b, 1));
		return;
	default:
		__builtin_unreachable();
	}
}

INLINE void move_element(char *to, const char *from, size_t size)
{
	if (__builtin_expect(size == 4, 1))
		*(u32 *)to = *(const u32 *)from;
	else if (size == 8)
		*(u64 *)to = *(const u64 *)from;
	else if (size == 1)
		*to = *from;
	else
		*(u16 *)to = *(const u16 *)from;
}

INLINE char *aim(const struct tsr_action *act, char *r, uint32_t pointer)
{
	char *at = REGISTER(char *, pointer);
	int64_t index;

	if (__builtin_expect(act->index_type == TSR_ISA_S32, 1))
		index = REGISTER(s32, act->b);
	else if (act->index_type == TSR_NO_INDEX)
		return at;
	else
		index = tsr_element_read_index(r + act->b, act->index_type);
	if (__builtin_expect((uint64_t)index > (uint64_t)act->c, 0))
		index = index < 0 ? 0 : act->c;
	return at + index * act->d;
}

/* The first @bytes of a vector, which are fewer than all. The rest is zero, or is left alone. */
INLINE vu32 load_part(const char *from, size_t bytes)
{
#ifdef HAS_MASKS
	return (vu32)_mm512_maskz_loadu_epi8(((uint64_t)1 << bytes) - 1, from);
#else
	vu32 value = { 0 };

#ifdef X86
	if (bytes % 4 == 0)
		return (vu32)_mm256_maskload_epi32(
			(const int *)from, (__m256i)((vs32){ EXCHANGED(0) } < (int32_t)bytes / 4));
#endif
	memcpy(&value, from, bytes);
	return value;
#endif
}

INLINE void store_part(char *to, const char *from, size_t bytes)
{
#ifdef HAS_MASKS
	_mm512_mask_storeu_epi8(to, ((uint64_t)1 << bytes) - 1, (__m512i) * (const vu32 *)from);
#else
	size_t i = 0;

	for (; i + 4 <= bytes; i += 4)
		*(volatile u32 *)(to + i) = *(const u32 *)(from + i);
	for (; i < bytes; i++)
		*(volatile char *)(to + i) = from[i];
#endif
}

/* Copies @bytes, and fills whole vectors from there with zeros, up to @room. */
INLINE void read_line(char *to, const char *from, size_t bytes, size_t room)
{
	size_t i = 0;

	for (; i + TSR_VECTOR_SIZE <= bytes; i += TSR_VECTOR_SIZE)
		*(vu32 *)(to + i) = *(const vu32 *)(from + i);
	for (; i < room; i += TSR_VECTOR_SIZE)
		*(vu32 *)(to + i) = i < bytes ? load_part(from + i, bytes - i) : (vu32){ 0 };
}

INLINE void write_line(char *to, const char *from, size_t bytes, size_t mask)
{
	size_t i = 0;

	for (; i + TSR_VECTOR_SIZE <= bytes; i += TSR_VECTOR_SIZE)
		*(vu32 *)(to + i) = *(const vu32 *)(from + (i & mask));
	if (i < bytes)
		store_part(to + i, from + (i & mask), bytes - i);
}

INLINE void spread(char *to, const char *from, size_t size)
{
	vu64 copies;

	if (__builtin_expect(size == 4, 1)) {
		copies = splat(from, 4);
	} else if (size == 8) {
		copies = splat(from, 8);
		UNROLL
		for (size_t i = VECTORS_IN_CHUNK(vu32); i < VECTORS_IN_CHUNK(vu64); i++)
			((vu64 *)to)[i] = copies;
	} else {
		copies = size == 1 ? splat(from, 1) : splat(from, 2);
	}
	UNROLL
	for (size_t i = 0; i < VECTORS_IN_CHUNK(vu32); i++)
		((vu64 *)to)[i] = copies;
}

INLINE void shuffle(char *to, const char *r, const struct tsr_shuffle *entry)
{
#ifdef HAS_MASKS
	const vu32 *from = (const vu32 *)(r + entry->from);
	__m512i words = _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)entry->words));

	*(vu32 *)to = (vu32)_mm512_mask_blend_epi32(
		_mm512_test_epi32_mask(words, _mm512_set1_epi32(2 * LANES32)),
		_mm512_permutex2var_epi32((__m512i)from[0], words, (__m512i)from[1]),
		_mm512_permutex2var_epi32((__m512i)from[2], words, (__m512i)from[3]));
#else
	const u32 *from = (const u32 *)(r + entry->from);

	for (size_t i = 0; i < sizeof(entry->words); i += LANES32) {
		vu32 words = { 0 };

		UNROLL
		for (int j = 0; j < LANES32; j++)
			words[j] = from[entry->words[i + j]];
		*(vu32 *)(to + 4 * i) = words;
	}
#endif
}

/* Whole vectors are stored, since a load cannot take its bytes from several stores in flight. */
INLINE void pick_words(char *to, const char *from, const int32_t *offsets, size_t count)
{
	for (size_t i = 0; i < count; i += LANES32) {
		vu32 words = { 0 };

		UNROLL
		for (int j = 0; j < LANES32; j++)
			words[j] = *(const u32 *)(from + offsets[i + j]);
		*(vu32 *)(to + 4 * i) = words;
	}
}

INLINE void call(const struct tsr_call *call, char *r)
{
	struct tsr_grid grids[4];

	UNROLL
	for (int i = 0; i < 4; i++)
		grids[i] = (struct tsr_grid){ r + call->grids[i].at, call->grids[i].line,
					      call->grids[i].lane };
	call->map(&grids[0], &grids[1], &grids[2], &grids[3], call->lines, call->lanes);
}

INLINE void move_lines(const struct tsr_action *action, char *r)
{
	const struct tsr_action act = *action;

	if (act.kind == TSR_ACT_READ) {
		const char *from = REGISTER(char *, act.a);

		for (int64_t i = 0; i < act.b; i++)
			read_line(r + act.to + i * act.d, from + i * act.c, act.bytes, act.d);
	} else if (act.kind == TSR_ACT_WRITE) {
		char *to = REGISTER(char *, act.to);

		for (int64_t i = 0; i < act.b; i++)
			write_line(to + i * act.c, r + act.a + i * act.d, act.bytes, act.masks[0]);
	} else {
		const char *from = REGISTER(char *, act.a);

		for (int64_t i = 0; i < act.b; i++)
			spread(r + act.to + i * act.d, from + i * act.c, act.bytes);
	}
}

INLINE void move_by_table(const struct tsr_action *action, char *r, const char *data)
{
	const struct tsr_action act = *action;

	if (act.kind == TSR_ACT_SHUFFLE) {
		const struct tsr_shuffle *table = (const void *)(data + act.c);

		for (size_t i = 0; i < act.b; i++)
			shuffle(r + act.to + i * TSR_WIDEST_VECTOR, r, &table[i]);
	} else if (act.kind == TSR_ACT_PICK) {
		const int32_t *table = (const void *)(data + act.c);
		const char *from = REGISTER(char *, act.a);

		if (act.bytes == 4)
			pick_words(r + act.to, from, table, act.b);
		for (size_t i = 0; act.bytes != 4 && i < act.b; i++)
			move_element(r + act.to + i * act.bytes, from + table[i], act.bytes);
	} else {
		const struct tsr_placing *table = (const void *)(data + act.c);
		char *to = REGISTER(char *, act.to);

		for (size_t i = 0; i < act.b; i++)
			move_element(to + table[i].to, r + table[i].from, act.bytes);
	}
}

INLINE void start_or_end(const struct tsr_action *act, char *r, const struct tsr_stage *stage)
{
	switch (act->kind) {
	case TSR_ACT_SET:
		REGISTER(u64, act->to) = act->wide;
		break;
	case TSR_ACT_INITIALIZE:
		memcpy(r + act->to, stage->data + act->c, act->b);
		break;
	case TSR_ACT_POINT:
		REGISTER(char *, act->to) = stage->bindings[act->a] + act->wide;
		break;
	case TSR_ACT_POINT_WITHIN:
		REGISTER(char *, act->to) = r + act->a;
		break;
	case TSR_ACT_IMPORT:
		if (act->c)
			read_line(r + act->to, stage->bindings[act->a] + act->wide, act->b, act->c);
		else
			move_element(r + act->to, stage->bindings[act->a] + act->wide, act->b);
		break;
	default:
		write_line(stage->bindings[act->a] + act->wide, r + act->to, act->b, SIZE_MAX);
	}
}

INLINE void on_vectors(const struct tsr_action *act, char *r, const struct tsr_stage *stage)
{
	if (act->kind == TSR_ACT_TERMS_F32)
		terms_f32(act, r);
	else if (act->kind == TSR_ACT_PLAIN)
		plain(act, r);
	else if (act->kind == TSR_ACT_GET_LINE)
		read_line(r + act->to, aim(act, r, act->a), act->bytes, act->masks[1]);
	else if (act->kind == TSR_ACT_PUT_LINE)
		write_line(aim(act, r, act->to), r + act->a, act->bytes, act->masks[0]);
	else if (act->kind == TSR_ACT_CALL)
		call((const void *)(stage->data + act->a), r);
	else if (act->kind == TSR_ACT_SPREAD)
		spread(r + act->to, r + act->a, act->bytes);
	else if (act->kind == TSR_ACT_TERMS_F64)
		terms_f64(act, r);
	else if (act->kind <= TSR_ACT_SPREAD_LINES)
		move_lines(act, r);
	else if (act->kind <= TSR_ACT_SHUFFLE)
		move_by_table(act, r, stage->data);
	else
		start_or_end(act, r, stage);
}

/* These two return the action to go on with, or NULL to leave for instruction @next. */
INLINE const struct tsr_action *jump(const struct tsr_action *act, int64_t *left, uint32_t *next)
{
	*left -= act->d;
	*next = act->b;
	return act->c && *left > 0 ? act + act->c : NULL;
}

INLINE const struct tsr_action *control(const struct tsr_action *act, char *r, int64_t *left,
					uint32_t *next)
{
	bool less;

	if (act->kind == TSR_ACT_COUNT) {
		if (act->form == 4)
			REGISTER(u32, act->to) = REGISTER(u32, act->a) + REGISTER(u32, act->b);
		else
			REGISTER(u64, act->to) = REGISTER(u64, act->a) + REGISTER(u64, act->b);
		act = jump(act + 1, left, next);
		if (!act)
			return NULL;
	} else if (act->kind != TSR_ACT_TEST) {
		return act->kind == TSR_ACT_BRANCH && r[act->a] ? act + 1 : jump(act, left, next);
	}
	less = act->form == 4 ? REGISTER(s32, act->a) < REGISTER(s32, act->b) :
				REGISTER(s64, act->a) < REGISTER(s64, act->b);
	REGISTER(u32, act->to) = less;
	return less ? act + 2 : jump(act + 1, left, next);
}

uint32_t VARIANT(tsr_simd_act)(const struct tsr_action *act, struct tsr_stage *stage)
{
	char *r = stage->registers;
	int64_t left = stage->left;
	uint32_t next = 0;

	for (;;) {
		unsigned int kind = act->kind;

		if (kind == TSR_ACT_TERM_F32) {
			term_f32(act, r);
		} else if (kind >= TSR_ACT_TERMS_F32) {
			on_vectors(act, r, stage);
		} else if (kind == TSR_ACT_WORD) {
			word(act, r);
		} else if (kind >= TSR_ACT_JUMP) {
			act = control(act, r, &left, &next);
			if (!act)
				break;
			continue;
		} else if (kind == TSR_ACT_GET) {
			move_element(r + act->to, aim(act, r, act->a), act->bytes);
		} else if (kind == TSR_ACT_PUT) {
			move_element(aim(act, r, act->to), r + act->a, act->bytes);
		} else if (kind == TSR_ACT_TERM_F64) {
			term_f64(act, r);
		} else if (kind == TSR_ACT_SCALAR) {
			scalar(act, r);
		} else {
			REGISTER(char *, act->to) = aim(act, r, act->a);
		}
		act++;
	}
	stage->left = left;
	return next;
}
