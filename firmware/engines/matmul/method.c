// SPDX-License-Identifier: MIT
/*
 * Choosing how to multiply: which factor is a, and which dimensions the vectors go along. Each way
 * that applies is reckoned in cycles of a core that multiplies one chunk of f32 in each.
 */
#include "engines/matmul/plan.h"

#include "engines/scalar.h"

#define FEW_ROWS 16 /* or fewer do not pay for packing b */
#define NEAR_BYTES (32 << 10) /* a b of this size is no slower where it lies */
#define DOT_ROWS 32 /* the most */
#define BYTES_OF_CYCLE 24 /* from the outer caches */

/* Both factors over all dimensions: those of the result, and then those of the sum. */
struct domain {
	const struct tsr_task *task;
	const struct tsr_isa_dim *out;
	struct tsr_isa_dim dims[2][2 * TSR_ISA_MAX_RANK];
	struct tsr_group batch;
	struct tsr_group own[2];
	struct tsr_group k;
};

struct way {
	enum tsr_matmul_method method;
	int a; /* its operand */
	struct tsr_group batch;
	struct tsr_group m;
	struct tsr_group n;
	struct tsr_group k;
	int64_t run;
	enum tsr_word word;
	int terms;
	bool in_place[2]; /* a and b */
	double summing; /* cycles for each entry of the batch */
	double total;
};

static void find_domain(struct domain *domain, const struct tsr_task *task)
{
	const struct tsr_isa_instr *instr = task->instr;
	const struct tsr_isa_dim *left = tsr_task_dims(task, &task->operands[0]);
	const struct tsr_isa_dim *right = tsr_task_dims(task, &task->operands[1]);
	int batch = instr->ranks[0], m = instr->ranks[1], n = instr->ranks[2], k = instr->ranks[3];
	int rank = batch + m + n, larger;

	domain->task = task;
	domain->out = tsr_task_dims(task, &task->operands[instr->num_inputs]);
	for (int d = 0; d < rank; d++) {
		struct tsr_isa_dim absent = { domain->out[d].size, 0 };

		domain->dims[0][d] = d < batch + m ? left[d] : absent;
		domain->dims[1][d] = d < batch	   ? right[d] :
				     d < batch + m ? absent :
						     right[d - m + k];
	}
	for (int d = 0; d < k; d++) {
		domain->dims[0][rank + d] = left[batch + m + d];
		domain->dims[1][rank + d] = right[batch + d];
	}
	domain->batch = tsr_group_range(0, batch);
	domain->own[0] = tsr_group_range(batch, m);
	domain->own[1] = tsr_group_range(batch + m, n);
	domain->k = tsr_group_range(rank, k);
	tsr_group_sort(&domain->batch, domain->out);
	tsr_group_sort(&domain->own[0], domain->out);
	tsr_group_sort(&domain->own[1], domain->out);
	larger = tsr_group_size(&domain->own[1], domain->out) >
		 tsr_group_size(&domain->own[0], domain->out);
	tsr_group_sort(&domain->k, domain->dims[larger]);
}

static int64_t size_of(const struct domain *domain, const struct tsr_group *group)
{
	return tsr_group_size(group, domain->dims[0]);
}

/* The inner dimensions of @group that together are one run of memory. */
static struct tsr_group adjacent(struct tsr_group group, const struct tsr_isa_dim *dims)
{
	unsigned int rank = 0;

	for (int64_t run = 1; rank < group.rank && dims[group.dims[rank]].stride == run; rank++)
		run *= dims[group.dims[rank]].size;
	group.rank = rank;
	return group;
}

static int64_t run_of(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	struct tsr_group inner = adjacent(*group, dims);

	return tsr_group_size(&inner, dims);
}

/* Elements from the first to the highest, along @group. */
static int64_t reach_of(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t reach = 0;

	for (unsigned int i = 0; i < group->rank; i++)
		reach += (dims[group->dims[i]].size - 1) * tsr_most(dims[group->dims[i]].stride, 0);
	return reach;
}

/* What can multiply by @operand where it lies, as b. */
static const struct tsr_multiplier *direct_for(const struct tsr_matmul *plan,
					       const struct tsr_isa_view *view)
{
	return view->binding == TSR_ISA_IOTA ? NULL :
					       plan->simd->multipliers->of[plan->type][view->type];
}

static bool is_native(const struct tsr_matmul *plan, const struct tsr_isa_view *view)
{
	return direct_for(plan, view) == plan->multiplier;
}

/* To multiply and add the vectors that cover @count lanes. */
static double vectors_cost(const struct tsr_matmul *plan, int64_t count)
{
	static const uint8_t weights[TSR_NUM_VECTOR_TYPES] = { 2, 2, 6, 6, 1, 1 };
	int64_t vector = plan->simd->multipliers->vector;

	return (double)(tsr_pieces(count * plan->size, vector) * weights[plan->type]) *
	       (vector == 32 ? 0.5 : 1);
}

/* To copy a matrix of elements of @size between memory and lines of adjacent lanes. */
static double move_cost(const struct tsr_group *lines, const struct tsr_group *lanes,
			const struct tsr_isa_dim *dims, int64_t size)
{
	int64_t width = tsr_group_size(lanes, dims), run = run_of(lanes, dims);
	double count = (double)tsr_group_size(lines, dims) * (double)width;

	if (run > 1 || width == 1)
		return count / (double)run * (2 + 1.5 * (double)tsr_pieces(run * size, 64));
	if (tsr_least(run_of(lines, dims), width) * size >= 16)
		return count * (double)size / 8;
	return count * 1.2;
}

static double pack_cost(const struct tsr_matmul *plan, const struct domain *domain, int operand,
			const struct tsr_group *lines, const struct tsr_group *lanes)
{
	const struct tsr_isa_view *view = &domain->task->operands[operand];
	double cost =
		60 + move_cost(lines, lanes, domain->dims[operand], tsr_elements[view->type].size);
	double chunks = (double)size_of(domain, lines) *
			(double)tsr_pieces(size_of(domain, lanes), TSR_CHUNK);

	if (is_native(plan, view))
		return cost;
	/* A conversion between vector types may go an element at a time. */
	return cost +
	       chunks * (tsr_elements[tsr_elements[view->type].wide].size == plan->size ? 3 : 16);
}

/* A is packed in the direction in which it lies. */
static bool lies_along_k(const struct domain *domain, int operand, const struct tsr_group *own,
			 const struct tsr_group *k)
{
	return run_of(k, domain->dims[operand]) >= run_of(own, domain->dims[operand]);
}

static bool is_byte(const struct tsr_isa_view *view)
{
	return view->type == TSR_ISA_S8 || view->type == TSR_ISA_U8;
}

static bool fits_s16(const struct tsr_isa_view *view)
{
	return view->type >= TSR_ISA_PRED && view->type <= TSR_ISA_S16;
}

static bool choose_word(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	const struct tsr_isa_view *a = &domain->task->operands[way->a];
	const struct tsr_isa_view *b = &domain->task->operands[!way->a];
	bool vnni = plan->simd->extensions & TSR_SIMD_VNNI;

	way->terms = 2;
	if (plan->type == TSR_ISA_F32) {
		way->word = TSR_WORD_BF16;
		return plan->simd->extensions & TSR_SIMD_BF16 && a->type == TSR_ISA_BF16 &&
		       b->type == TSR_ISA_BF16;
	}
	way->word = vnni ? TSR_WORD_S16_VNNI : TSR_WORD_S16;
	if (vnni && is_byte(a) && is_byte(b)) {
		way->word = b->type == TSR_ISA_S8 ? TSR_WORD_U8_S8 : TSR_WORD_S8_U8;
		way->terms = 4;
	}
	return plan->type <= TSR_ISA_U32 && fits_s16(a) && fits_s16(b);
}

/* The part that is the same however b is fetched. */
static double tiles_cost(const struct tsr_matmul *plan, const struct domain *domain,
			 struct way *way)
{
	int64_t m = size_of(domain, &way->m), n = size_of(domain, &way->n);
	double words = (double)tsr_pieces(size_of(domain, &way->k), way->terms);
	double line = vectors_cost(plan, n), cost;

	if (way->terms > 1 && plan->type != TSR_ISA_F32 && way->word != TSR_WORD_S16)
		line /= 2;
	/* A narrow or a low tile waits for its loads, or for its own sums. */
	cost = (words + 2) *
	       ((double)m * (line < 2 ? line + 0.3 : line) + (m < 4 ? line / 2 + 2 : 0));
	way->in_place[0] = is_native(plan, &domain->task->operands[way->a]);
	if (way->in_place[0])
		return cost;
	return cost + (lies_along_k(domain, way->a, &way->m, &way->k) ?
			       pack_cost(plan, domain, way->a, &way->m, &way->k) :
			       pack_cost(plan, domain, way->a, &way->k, &way->m));
}

/* Each of these completes a way, or returns false if that does not apply. */
typedef bool way_fn(const struct tsr_matmul *plan, const struct domain *domain, struct way *way);

static bool by_panels(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	way->method = TSR_MATMUL_PANELS;
	way->summing =
		tiles_cost(plan, domain, way) + pack_cost(plan, domain, !way->a, &way->k, &way->n);
	return true;
}

static bool by_words(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	if (!choose_word(plan, domain, way))
		return false;
	by_panels(plan, domain, way);
	way->summing += 600; /* entries of a batch cannot share a block */
	return true;
}

static bool by_stream(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	const struct tsr_isa_view *b = &domain->task->operands[!way->a];
	const struct tsr_isa_dim *dims = domain->dims[!way->a];
	struct tsr_group inner = adjacent(way->n, dims),
			 outer = { way->n.rank - inner.rank, { 0 } };
	int64_t m = size_of(domain, &way->m), n = size_of(domain, &inner);
	int64_t span = reach_of(&way->k, dims) + n;
	bool like_a_panel = n <= 64 && span <= 2 * n * size_of(domain, &way->k);

	if (!direct_for(plan, b) || (outer.rank && !inner.rank))
		return false;
	if (is_native(plan, b) ? m > FEW_ROWS && !like_a_panel && span * plan->size > NEAR_BYTES :
				 m > FEW_ROWS / 2)
		return false;
	for (unsigned int i = 0; i < outer.rank; i++)
		outer.dims[i] = way->n.dims[inner.rank + i];
	way->method = TSR_MATMUL_STREAM;
	way->batch = tsr_group_join(outer, &way->batch);
	way->n = inner;
	way->in_place[1] = true;
	way->summing = tiles_cost(plan, domain, way);
	return true;
}

static bool by_dots(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	const struct tsr_isa_view *views = domain->task->operands;
	int64_t m = size_of(domain, &way->m), n = size_of(domain, &way->n), runs;
	double each;

	if (m > DOT_ROWS || m > n)
		return false;
	tsr_group_sort(&way->k, domain->dims[!way->a]);
	way->method = TSR_MATMUL_DOTS;
	way->run = run_of(&way->k, domain->dims[!way->a]);
	way->in_place[1] = way->run > 1 && direct_for(plan, &views[!way->a]);
	if (!way->in_place[1]) {
		way->run = size_of(domain, &way->k);
		way->summing += pack_cost(plan, domain, !way->a, &way->n, &way->k);
	}
	way->in_place[0] = is_native(plan, &views[way->a]) &&
			   run_of(&way->k, domain->dims[way->a]) >= way->run;
	if (!way->in_place[0])
		way->summing += pack_cost(plan, domain, way->a, &way->m, &way->k);
	runs = size_of(domain, &way->k) / way->run;
	each = (double)runs * (vectors_cost(plan, way->run) * (m < 4 ? 1.3 : 1.1) + 0.5) + 4;
	way->summing += (double)m * (double)tsr_whole(n, 4) * each;
	return true;
}

static bool by_lanes(const struct tsr_matmul *plan, const struct domain *domain, struct way *way)
{
	struct tsr_group rest = way->n;
	int64_t m = size_of(domain, &way->m);

	way->n.rank = 0;
	for (unsigned int i = 0; i < way->batch.rank; i++) {
		uint8_t dim = way->batch.dims[i];

		if (!way->n.rank && domain->dims[0][dim].stride == 1 &&
		    domain->dims[1][dim].stride == 1)
			way->n.dims[way->n.rank++] = dim;
		else
			rest.dims[rest.rank++] = dim;
	}
	way->method = TSR_MATMUL_LANES;
	way->batch = rest;
	way->in_place[0] = way->in_place[1] = true;
	way->summing = ((double)size_of(domain, &way->k) + 2) * (1.3 * (double)m + 2) *
		       vectors_cost(plan, size_of(domain, &way->n));
	return way->n.rank && is_native(plan, &domain->task->operands[0]) &&
	       is_native(plan, &domain->task->operands[1]);
}

/* The epilogue works in whole chunks, and moves each operand that is not the same for all lines. */
static double finishing_cost(const struct domain *domain, const struct way *way)
{
	const struct tsr_task *task = domain->task;
	double cost = (double)size_of(domain, &way->m) *
		      (double)tsr_pieces(size_of(domain, &way->n), TSR_CHUNK) *
		      task->instr->num_vops;

	for (int i = 2; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_dim *dims = tsr_task_dims(task, &task->operands[i]);

		if ((!way->m.rank || dims[way->m.dims[0]].stride) &&
		    (!way->n.rank || dims[way->n.dims[0]].stride))
			cost += move_cost(&way->m, &way->n, dims,
					  tsr_elements[task->operands[i].type].size);
	}
	return cost;
}

static struct way cheapest_way(const struct tsr_matmul *plan, const struct domain *domain)
{
	static way_fn *const ways[] = { by_panels, by_words, by_stream, by_dots, by_lanes };
	struct way best = { .total = -1 };

	for (size_t i = 0; i < 2 * sizeof(ways) / sizeof(ways[0]); i++) {
		int a = i % 2;
		struct way way = { .a = a,
				   .batch = domain->batch,
				   .m = domain->own[a],
				   .n = domain->own[!a],
				   .k = domain->k,
				   .terms = 1 };

		if (!ways[i / 2](plan, domain, &way))
			continue;
		way.total = (way.summing + finishing_cost(domain, &way) + 10) *
			    (double)size_of(domain, &way.batch);
		if (best.total < 0 || way.total < best.total)
			best = way;
	}
	return best;
}

static bool init_factor(struct tsr_factor *factor, const struct tsr_matmul *plan,
			const struct domain *domain, const struct way *way,
			const struct tsr_group *own)
{
	const struct tsr_isa_view *view = &domain->task->operands[factor->operand];
	const struct tsr_isa_dim *dims = domain->dims[factor->operand];
	struct tsr_group lines = tsr_group_join(factor->along_k ? *own : way->k, &way->batch);
	struct tsr_fw_arena *arena = domain->task->arena;
	int64_t size = tsr_elements[view->type].size;

	if (plan->terms == 1) {
		factor->widen = plan->simd->converts->widen[view->type];
		factor->convert =
			tsr_converter(plan->simd, tsr_elements[view->type].wide, plan->type);
	} else if (plan->terms == 2) {
		factor->convert = plan->simd->multipliers->to_s16[view->type];
	}
	if (!tsr_matrix_init_dims(&factor->matrix, arena, view, dims, &lines,
				  factor->along_k ? &way->k : own))
		return false;
	if (!factor->in_place)
		return true;
	factor->k_reach = reach_of(&way->k, dims) * size;
	factor->end =
		factor->k_reach + (reach_of(own, dims) + reach_of(&way->batch, dims) + 1) * size;
	return tsr_axis_init(&factor->batch, arena, dims, &way->batch, size) &&
	       tsr_axis_init(&factor->own, arena, dims, own, size) &&
	       tsr_axis_init(&factor->k, arena, dims, &way->k, size);
}

/* What it takes to bring each factor from memory once, for one entry of the batch. */
static double memory_cost(const struct tsr_matmul *plan)
{
	return (double)plan->k / BYTES_OF_CYCLE *
	       (double)(plan->m * tsr_elements[plan->a.matrix.type].size +
			plan->n * tsr_elements[plan->b.matrix.type].size);
}

bool tsr_matmul_choose(struct tsr_matmul *plan, const struct tsr_task *task,
		       struct tsr_matmul_shape *shape)
{
	struct domain domain;
	struct way way;
	bool dots;

	find_domain(&domain, task);
	plan->multiplier = plan->simd->multipliers->of[plan->type][plan->type];
	way = cheapest_way(plan, &domain);
	dots = way.method == TSR_MATMUL_DOTS;

	plan->method = way.method;
	plan->direct = direct_for(plan, &task->operands[!way.a]);
	plan->word = way.word;
	plan->terms = way.terms;
	plan->flip = way.terms == 4 && task->operands[0].type == task->operands[1].type;
	plan->run = way.run;
	plan->batches = size_of(&domain, &way.batch);
	plan->m = size_of(&domain, &way.m);
	plan->n = size_of(&domain, &way.n);
	plan->k = size_of(&domain, &way.k);
	plan->a = (struct tsr_factor){
		.operand = way.a,
		.along_k = dots || lies_along_k(&domain, way.a, &way.m, &way.k),
		.in_place = way.in_place[0],
	};
	plan->b = (struct tsr_factor){
		.operand = !way.a,
		.along_k = dots || (way.terms > 1 && lies_along_k(&domain, !way.a, &way.n, &way.k)),
		.in_place = way.in_place[1],
	};
	if (!init_factor(&plan->a, plan, &domain, &way, &way.m) ||
	    !init_factor(&plan->b, plan, &domain, &way, &way.n))
		return false;
	*shape = (struct tsr_matmul_shape){ tsr_group_join(way.m, &way.batch), way.n,
					    way.summing + memory_cost(plan) };
	return true;
}
