// SPDX-License-Identifier: MIT
/*
 * rng_bit_generator: Threefry-2x32 and Philox-4x32, from Salmon and others, "Parallel random
 * numbers: as easy as 1, 2, 3". The state, the counters and the order of the words are XLA's.
 */
#include "compiler/expand/expand.h"

/* The state's words, as scalars: a key, a counter, and for Philox the counter's high half. */
enum {
	KEY,
	COUNTER,
	COUNTER_HIGH,
	STATE_WORDS
};

/* Writes the low and the high half of @x. */
static void halve(struct tsr_builder *b, struct tsr_value *x, struct tsr_value **halves)
{
	halves[0] = tsr_make_convert(b, x, TSR_U32);
	halves[1] = tsr_make_convert(b, tsr_make_with(b, TSR_OP_SHR_LOGICAL, x, 32), TSR_U32);
}

static struct tsr_value *unhalve(struct tsr_builder *b, struct tsr_value *const *halves)
{
	struct tsr_value *high =
		tsr_make_with(b, TSR_OP_SHL, tsr_make_convert(b, halves[1], TSR_U64), 32);

	return tsr_make_binary(b, TSR_OP_OR, tsr_make_convert(b, halves[0], TSR_U64), high);
}

static struct tsr_value *with_scalar(struct tsr_builder *b, enum tsr_opcode code,
				     struct tsr_value *x, struct tsr_value *scalar)
{
	return tsr_make_binary(b, code, x, tsr_make_broadcast(b, scalar, x->type, 0));
}

static void threefry(struct tsr_builder *b, struct tsr_value *seed, struct tsr_value **x)
{
	static const int rotations[] = { 13, 15, 26, 6, 17, 29, 16, 24 };
	struct tsr_value *key[3];

	halve(b, seed, key);
	key[2] = tsr_make_with(b, TSR_OP_XOR, tsr_make_binary(b, TSR_OP_XOR, key[0], key[1]),
			       0x1bd11bda);
	for (int round = 0;; round++) {
		int by = rotations[round % 8], turn = round / 4;
		struct tsr_value *up;

		if (round % 4 == 0) {
			x[0] = with_scalar(b, TSR_OP_ADD, x[0], key[turn % 3]);
			x[1] = with_scalar(b, TSR_OP_ADD, x[1],
					   tsr_make_with(b, TSR_OP_ADD, key[(turn + 1) % 3], turn));
		}
		if (round == 20)
			return;
		x[0] = tsr_make_binary(b, TSR_OP_ADD, x[0], x[1]);
		up = tsr_make_with(b, TSR_OP_SHL, x[1], by);
		x[1] = tsr_make_binary(b, TSR_OP_OR, up,
				       tsr_make_with(b, TSR_OP_SHR_LOGICAL, x[1], 32 - by));
		x[1] = tsr_make_binary(b, TSR_OP_XOR, x[0], x[1]);
	}
}

static void philox(struct tsr_builder *b, struct tsr_value *seed, struct tsr_value **x)
{
	static const uint32_t multipliers[] = { 0xcd9e8d57, 0xd2511f53 };
	static const uint32_t increments[] = { 0x9e3779b9, 0xbb67ae85 };
	struct tsr_value *key[2];

	halve(b, seed, key);
	for (int round = 0; round < 10; round++) {
		struct tsr_value *const crossed[] = { x[2], x[0] };

		for (size_t i = 0; i < 2; i++) {
			struct tsr_value *wide = tsr_make_convert(b, crossed[i], TSR_U64),
					 *product[2];

			halve(b, tsr_make_with(b, TSR_OP_MUL, wide, multipliers[i]), product);
			x[2 * i] = with_scalar(
				b, TSR_OP_XOR,
				tsr_make_binary(b, TSR_OP_XOR, product[1], x[2 * i + 1]), key[i]);
			x[2 * i + 1] = product[0];
			key[i] = tsr_make_with(b, TSR_OP_ADD, key[i], increments[i]);
		}
	}
}

static struct tsr_value *counters(struct tsr_builder *b, struct tsr_value *first, int64_t count)
{
	const struct tsr_ir_type *type = tsr_tensor_type(b->module, TSR_U64, 1, &count);

	return with_scalar(b, TSR_OP_ADD, tsr_make_iota(b, type, 0), first);
}

/*
 * Lays out the @count vectors of @words as [outer, length, inner], taking from each in turn along
 * the middle dimension, and cuts that to @length.
 */
static struct tsr_value *interleave(struct tsr_builder *b, struct tsr_value **words, int count,
				    int64_t outer, int64_t length, int64_t inner)
{
	int64_t groups = (length + count - 1) / count;
	struct tsr_value *all;

	for (int i = 0; i < count; i++)
		words[i] =
			tsr_make_reshape(b, words[i], 3, (int64_t[]){ outer * groups, 1, inner });
	all = tsr_make_concatenate(b, 1, count, words);
	all = tsr_make_reshape(b, all, 3, (int64_t[]){ outer, groups * count, inner });
	return tsr_make_range(b, all, 1, 0, length);
}

/* The dimension along which pairs of words lie: the first even one, or else the first longest. */
static int paired_axis(const struct tsr_ir_type *type)
{
	int longest = 0;

	for (int i = 0; i < type->rank; i++) {
		if (type->dims[i] % 2 == 0)
			return i;
		if (type->dims[i] > type->dims[longest])
			longest = i;
	}
	return longest;
}

static struct tsr_value *threefry_bits(struct tsr_builder *b, struct tsr_value **state,
				       const struct tsr_ir_type *type)
{
	bool wide = tsr_types[type->element].bits == 64;
	int64_t sizes[3] = { 1, 1, 1 }, used;
	int axis = paired_axis(type);
	struct tsr_value *x[2];

	for (int i = 0; i < type->rank; i++)
		sizes[(i >= axis) + (i > axis)] *= type->dims[i];
	used = wide ? type->count : sizes[0] * ((sizes[1] + 1) / 2) * sizes[2];
	halve(b, counters(b, state[COUNTER], used), x);
	threefry(b, state[KEY], x);
	state[COUNTER] = tsr_make_with(b, TSR_OP_ADD, state[COUNTER], used);
	return wide ? unhalve(b, x) : interleave(b, x, 2, sizes[0], sizes[1], sizes[2]);
}

/* The high half of the counter, once its low half has moved on to @low. */
static struct tsr_value *carried(struct tsr_builder *b, struct tsr_value *const *state,
				 struct tsr_value *low)
{
	struct tsr_value *before = tsr_make_broadcast(b, state[COUNTER], low->type, 0);
	struct tsr_value *carry = tsr_make_compare(b, TSR_DIR_LT, low, before);

	return with_scalar(b, TSR_OP_ADD, tsr_make_convert(b, carry, TSR_U64), state[COUNTER_HIGH]);
}

static struct tsr_value *philox_bits(struct tsr_builder *b, struct tsr_value **state,
				     const struct tsr_ir_type *type)
{
	int each = tsr_types[type->element].bits == 64 ? 2 : 4;
	int64_t used = (type->count + each - 1) / each;
	struct tsr_value *low = counters(b, state[COUNTER], used), *x[4];

	halve(b, low, x);
	halve(b, carried(b, state, low), x + 2);
	philox(b, state[KEY], x);
	low = tsr_make_with(b, TSR_OP_ADD, state[COUNTER], used);
	state[COUNTER_HIGH] = carried(b, state, low);
	state[COUNTER] = low;
	if (each == 2) {
		x[0] = unhalve(b, x);
		x[1] = unhalve(b, x + 2);
	}
	return interleave(b, x, each, 1, type->count, 1);
}

/* A state of 32-bit words has the low half of each 64-bit one first. Returns how many there are. */
static int unpack_state(struct tsr_builder *b, struct tsr_value *packed, struct tsr_value **state)
{
	int each = 64 / tsr_types[packed->type->element].bits,
	    count = (int)packed->type->count / each;

	packed = tsr_make_convert(b, packed, each == 1 ? TSR_U64 : TSR_U32);
	for (int i = 0; i < count; i++) {
		struct tsr_value *parts[2] = { NULL };

		for (int j = 0, at = i * each; j < each; j++, at++)
			parts[j] = tsr_make_reshape(b, tsr_make_range(b, packed, 0, at, at + 1), 0,
						    NULL);
		state[i] = each == 1 ? parts[0] : unhalve(b, parts);
	}
	if (count < STATE_WORDS)
		state[COUNTER_HIGH] = state[KEY];
	return count;
}

static struct tsr_value *pack_state(struct tsr_builder *b, struct tsr_value **state, int count,
				    enum tsr_type type)
{
	struct tsr_value *parts[2 * STATE_WORDS];
	int total = 0;

	for (int i = 0; i < count; i++) {
		struct tsr_value *word = tsr_make_reshape(b, state[i], 1, &(int64_t){ 1 });

		parts[total++] = word;
		if (tsr_types[type].bits == 32)
			halve(b, word, &parts[total++ - 1]);
	}
	return tsr_make_convert(b, tsr_make_concatenate(b, 0, total, parts), type);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *state[STATE_WORDS] = { NULL }, *results[2], *bits;
	const struct tsr_ir_type *type;
	int count;

	if (op->code != TSR_OP_RNG_BIT_GENERATOR)
		return false;
	type = op->results[1].type;
	count = unpack_state(b, op->operands[0], state);
	if (tsr_attr_int(op, TSR_ATTR_RNG_ALGORITHM) == TSR_RNG_THREE_FRY)
		bits = threefry_bits(b, state, type);
	else
		bits = philox_bits(b, state, type);
	bits = tsr_make_convert(b, bits, tsr_unsigned_of(tsr_types[type->element].bits));
	results[0] = pack_state(b, state, count, op->results->type->element);
	results[1] = tsr_make_bitcast(b, tsr_make_reshape(b, bits, type->rank, type->dims),
				      type->element);
	return tsr_become_all(op, results);
}

void tsr_expand_random_bits(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
