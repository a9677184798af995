// SPDX-License-Identifier: MIT
/*
 * Collectives as exchanges. A large tensor goes round a ring, so that what a member sends does not
 * grow with the team, and a piece at a time, so that it is reduced and sent on from the cache. A
 * small one takes as many steps as it takes to double one up to the team's size.
 *
 * Members get the same bits because each element is reduced by one of them alone, or else by all of
 * them in the same order.
 */
#include "compiler/expand/schedules.h"

#include "compiler/expand/expand.h"

#define PIECE_BYTES (128 << 10)
#define SMALL_BYTES (64 << 10) /* from all members together */
#define MAX_UNROLLED 3 /* trips */
#define MAX_CHAINED 8 /* parts that one loop reduces */

/* Piece k of a tensor has @size elements, from @base + k * @stride. */
struct ring {
	const struct tsr_team *team;
	struct tsr_route route; /* to the next member */
	struct tsr_value *rank;
	struct tsr_value *base; /* or NULL */
	int64_t size, stride;
	struct tsr_value *source; /* what is reduced or sent; NULL for the result itself */
};

static int64_t size_of_element(const struct tsr_value *x)
{
	return tsr_types[x->type->element].size;
}

static bool is_small(const struct tsr_value *x, int copies)
{
	return x->type->count <= SMALL_BYTES / size_of_element(x) / copies;
}

static int64_t divide_up(int64_t a, int64_t b)
{
	return (a + b - 1) / b;
}

/* The size of the fewest equal pieces that cover @count elements of @x. The last may overlap. */
static int64_t piece_size(const struct tsr_value *x, int64_t count)
{
	return divide_up(count, divide_up(count, PIECE_BYTES / size_of_element(x)));
}

static struct tsr_value *number(struct tsr_builder *b, int64_t value)
{
	return tsr_make_bits(b, tsr_tensor_type(b->module, TSR_S64, 0, NULL), value);
}

static struct tsr_value *read_at(struct tsr_builder *b, struct tsr_value *x,
				 struct tsr_value *start, int64_t size)
{
	return tsr_make_dynamic_slice(b, x, &start, &size);
}

static struct tsr_value *write_at(struct tsr_builder *b, struct tsr_value *x,
				  struct tsr_value *start, struct tsr_value *part)
{
	return tsr_make_update(b, x, part, &start);
}

static struct tsr_value *repeat(struct tsr_builder *b, int64_t trips, struct tsr_value *state,
				tsr_loop_step *step, struct ring ring)
{
	if (trips > MAX_UNROLLED)
		tsr_make_loop(b, trips, 1, &state, step, &ring);
	for (int64_t i = 0; trips <= MAX_UNROLLED && i < trips; i++)
		step(b, number(b, i), &state, &ring);
	return state;
}

static struct tsr_value *combine(struct tsr_builder *b, const struct tsr_team *team,
				 struct tsr_value *earlier, struct tsr_value *later)
{
	if (!team->reducer)
		return tsr_make_binary(b, TSR_OP_ADD, earlier, later);
	return tsr_apply_region(b, team->reducer, (struct tsr_value *[]){ earlier, later });
}

/* A ring starts each piece at another member. Any other reducer must see them in their order. */
static bool commutes(const struct tsr_team *team)
{
	const struct tsr_region *body = team->reducer;
	const struct tsr_op *op = body ? body->first : NULL;

	if (!body)
		return true;
	return tsr_op_is(op, TSR_TRAIT_COMMUTES) && body->last->operands[0] == op->results &&
	       ((op->operands[0] == &body->args[0] && op->operands[1] == &body->args[1]) ||
		(op->operands[0] == &body->args[1] && op->operands[1] == &body->args[0]));
}

/* Reduces the parts of @x in their order. Many are first reduced with their neighbours. */
static struct tsr_value *fold_parts(struct tsr_builder *b, const struct tsr_team *team,
				    struct tsr_value *x)
{
	int64_t rows = team->size, size = x->type->count / rows;
	struct tsr_value *total;

	x = tsr_make_reshape(b, x, 2, (int64_t[]){ rows, size });
	for (; rows > MAX_CHAINED; rows = x->type->dims[0]) {
		const int64_t limits[] = { rows - rows % 2, size }, strides[] = { 2, 1 };
		struct tsr_value *even = tsr_make_slice(b, x, (int64_t[]){ 0, 0 }, limits, strides);
		struct tsr_value *odd = tsr_make_slice(b, x, (int64_t[]){ 1, 0 }, limits, strides);
		struct tsr_value *parts[2] = { combine(b, team, even, odd) };

		parts[1] = tsr_make_range(b, x, 0, rows - 1, rows);
		x = tsr_make_concatenate(b, 0, 1 + (int)(rows % 2), parts);
	}
	total = tsr_make_range(b, x, 0, 0, 1);
	for (int64_t row = 1; row < rows; row++)
		total = combine(b, team, total, tsr_make_range(b, x, 0, row, row + 1));
	return tsr_make_reshape(b, total, 1, &size);
}

static struct ring make_ring(struct tsr_builder *b, const struct tsr_team *team, int64_t size)
{
	struct ring ring = { .team = team, .size = size, .stride = size };

	ring.route = tsr_make_shift(b, team, 1, team->size);
	ring.rank = tsr_make_rank(b, team);
	return ring;
}

/* The rank that is @more ahead of this member's, and then @step ahead or behind, as @code says. */
static struct tsr_value *rank_at(struct tsr_builder *b, const struct ring *ring,
				 enum tsr_opcode code, struct tsr_value *step, int more)
{
	int size = ring->team->size;
	struct tsr_value *rank = tsr_make_with(b, TSR_OP_ADD, ring->rank, size + more);

	return tsr_make_with(b, TSR_OP_REM, tsr_make_binary(b, code, rank, step), size);
}

static struct tsr_value *start_of(struct tsr_builder *b, const struct ring *ring,
				  struct tsr_value *rank)
{
	struct tsr_value *start = tsr_make_with(b, TSR_OP_MUL, rank, ring->stride);

	return ring->base ? tsr_make_binary(b, TSR_OP_ADD, start, ring->base) : start;
}

/* Where the piece starts that belongs to the member @step + @more behind this one. */
static struct tsr_value *behind(struct tsr_builder *b, const struct ring *ring,
				struct tsr_value *step, int more)
{
	return start_of(b, ring, rank_at(b, ring, TSR_OP_SUB, step, -more));
}

static void pass_on(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **all,
		    void *context)
{
	const struct ring *ring = context;
	struct tsr_place sent = { *all, behind(b, ring, step, 0) };
	struct tsr_place received = { *all, behind(b, ring, step, 1) };

	*all = tsr_make_exchange(b, ring->route, sent, received, ring->size);
}

/* Gives @all with every member's piece, of which this one's is @own. */
static struct tsr_value *gather_round(struct tsr_builder *b, struct ring ring,
				      struct tsr_value *all, struct tsr_value *own)
{
	all = write_at(b, all, start_of(b, &ring, ring.rank), own);
	return repeat(b, ring.team->size - 1, all, pass_on, ring);
}

static void add_and_pass_on(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **sum,
			    void *context)
{
	const struct ring *ring = context;
	struct tsr_value *room = tsr_make_undefined(b, (*sum)->type->element, ring->size);
	struct tsr_value *theirs =
		tsr_make_exchange(b, ring->route, (struct tsr_place){ *sum, NULL },
				  (struct tsr_place){ room, NULL }, ring->size);

	*sum = combine(b, ring->team, theirs,
		       read_at(b, ring->source, behind(b, ring, step, 2), ring->size));
}

/* This member's piece of the ring's source, reduced over all members. */
static struct tsr_value *reduce_round(struct tsr_builder *b, struct ring ring)
{
	struct tsr_value *first =
		read_at(b, ring.source, behind(b, &ring, number(b, 0), 1), ring.size);

	return repeat(b, ring.team->size - 1, first, add_and_pass_on, ring);
}

/* Bruck's way. Parts are collected from this member's on, and turned into their order at the end. */
static struct tsr_value *gather_by_doubling(struct tsr_builder *b, const struct tsr_team *team,
					    struct tsr_value *x, struct tsr_value *all)
{
	int64_t size = x->type->count, total = all->type->count;
	struct tsr_value *turn = tsr_make_with(b, TSR_OP_MUL, tsr_make_rank(b, team), size);

	all = write_at(b, all, NULL, x);
	for (int have = 1; have < team->size; have *= 2) {
		struct tsr_route route = tsr_make_shift(b, team, team->size - have, team->size);
		int parts = have < team->size - have ? have : team->size - have;

		all = tsr_make_exchange(b, route, (struct tsr_place){ all, NULL },
					(struct tsr_place){ all, number(b, have * size) },
					parts * size);
	}
	all = tsr_make_concatenate(b, 0, 2, (struct tsr_value *[]){ all, all });
	return read_at(b, all, tsr_make_binary(b, TSR_OP_SUB, number(b, total), turn), total);
}

struct tsr_value *tsr_schedule_gather(struct tsr_builder *b, const struct tsr_team *team,
				      struct tsr_value *x)
{
	struct tsr_value *all =
		tsr_make_undefined(b, x->type->element, x->type->count * team->size);

	if (team->size > 3 && is_small(x, team->size))
		return gather_by_doubling(b, team, x, all);
	return gather_round(b, make_ring(b, team, x->type->count), all, x);
}

static void swap_parts(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **all,
		       void *context)
{
	const struct ring *ring = context;
	struct tsr_value *to = rank_at(b, ring, TSR_OP_ADD, step, 1);
	struct tsr_value *from = rank_at(b, ring, TSR_OP_SUB, step, -1);
	struct tsr_place sent = { ring->source, start_of(b, ring, to) };
	struct tsr_place received = { *all, start_of(b, ring, from) };

	*all = tsr_make_exchange(b, tsr_make_any_route(b, ring->team, to, from), sent, received,
				 ring->size);
}

struct tsr_value *tsr_schedule_all_to_all(struct tsr_builder *b, const struct tsr_team *team,
					  struct tsr_value *x)
{
	struct ring ring = make_ring(b, team, x->type->count / team->size);
	struct tsr_value *all = tsr_make_undefined(b, x->type->element, x->type->count);
	struct tsr_value *own = start_of(b, &ring, ring.rank);

	ring.source = x;
	all = write_at(b, all, own, read_at(b, x, own, ring.size));
	return repeat(b, team->size - 1, all, swap_parts, ring);
}

static void scatter_a_piece(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **part,
			    void *context)
{
	struct ring ring = *(struct ring *)context;

	ring.base = tsr_make_with(b, TSR_OP_MIN, tsr_make_with(b, TSR_OP_MUL, step, ring.size),
				  ring.stride - ring.size);
	*part = write_at(b, *part, ring.base, reduce_round(b, ring));
}

struct tsr_value *tsr_schedule_reduce_scatter(struct tsr_builder *b, const struct tsr_team *team,
					      struct tsr_value *x)
{
	int64_t size = x->type->count / team->size;
	struct ring ring;

	if (!commutes(team))
		return fold_parts(b, team, tsr_schedule_all_to_all(b, team, x));
	ring = make_ring(b, team, piece_size(x, size));
	ring.stride = size;
	ring.source = x;
	if (ring.size == size)
		return reduce_round(b, ring);
	return repeat(b, divide_up(size, ring.size), tsr_make_undefined(b, x->type->element, size),
		      scatter_a_piece, ring);
}

/* A block has a piece for each member. */
static void reduce_a_block(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **all,
			   void *context)
{
	struct ring ring = *(struct ring *)context;

	ring.base = tsr_make_with(b, TSR_OP_MUL, step, ring.size * ring.team->size);
	if (!ring.source)
		ring.source = *all;
	*all = gather_round(b, ring, *all, reduce_round(b, ring));
}

static struct tsr_value *reduce_padded(struct tsr_builder *b, const struct tsr_team *team,
				       struct tsr_value *x, int64_t padding)
{
	struct tsr_value *zero = tsr_make_scalar(b, x->type->element, 0);
	struct tsr_value *padded = tsr_make_pad(b, x, zero, &(int64_t){ 0 }, &padding, NULL);

	return tsr_make_range(b, tsr_schedule_reduce(b, team, padded, true), 0, 0, x->type->count);
}

struct tsr_value *tsr_schedule_reduce(struct tsr_builder *b, const struct tsr_team *team,
				      struct tsr_value *x, bool in_place)
{
	int64_t count = x->type->count, size = PIECE_BYTES / size_of_element(x), blocks, done;
	struct tsr_value *all, *rest;
	struct ring ring;

	if (is_small(x, team->size))
		return fold_parts(b, team, tsr_schedule_gather(b, team, x));
	if (count < size * team->size || !commutes(team))
		size = divide_up(count, team->size);
	if (size * team->size > count)
		return reduce_padded(b, team, x, size * team->size - count);
	if (!commutes(team))
		return tsr_schedule_gather(b, team, tsr_schedule_reduce_scatter(b, team, x));

	ring = make_ring(b, team, size);
	ring.source = in_place ? NULL : x;
	blocks = count / (size * team->size);
	done = blocks * size * team->size;
	all = repeat(b, blocks, in_place ? x : tsr_make_undefined(b, x->type->element, count),
		     reduce_a_block, ring);
	if (done == count)
		return all;
	rest = tsr_make_range(b, in_place ? all : x, 0, done, count);
	return write_at(b, all, number(b, done), tsr_schedule_reduce(b, team, rest, false));
}

/* Each member sends one piece on while the one before it sends the next. */
static void relay_a_piece(struct tsr_builder *b, struct tsr_value *step, struct tsr_value **x,
			  void *context)
{
	const struct ring *ring = context;
	struct tsr_route receive = ring->route, send = ring->route;
	struct tsr_place piece = { *x, tsr_make_with(b, TSR_OP_MUL, step, ring->size) };

	receive.to = tsr_make_scalar(b, TSR_S32, TSR_NOBODY);
	send.from = receive.to;
	piece.tensor = tsr_make_exchange(b, receive, piece, piece, ring->size);
	*x = tsr_make_exchange(b, send, piece, piece, ring->size);
}

struct tsr_value *tsr_schedule_broadcast(struct tsr_builder *b, const struct tsr_team *team,
					 struct tsr_value *x)
{
	int64_t count = x->type->count;

	if (!is_small(x, 1)) {
		struct ring chain = { .route = tsr_make_shift(b, team, 1, team->size - 1),
				      .size = piece_size(x, count) };

		return repeat(b, divide_up(count, chain.size), x, relay_a_piece, chain);
	}
	for (int have = 1; have < team->size; have *= 2) {
		int senders = have < team->size - have ? have : team->size - have;
		struct tsr_place whole = { x, NULL };

		x = tsr_make_exchange(b, tsr_make_shift(b, team, have, senders), whole, whole,
				      count);
	}
	return x;
}
