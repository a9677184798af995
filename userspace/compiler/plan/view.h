/* SPDX-License-Identifier: MIT */
/*
 * Arrays, and the algebra of views on them. A view is a value whose dimensions are shared and
 * never changed, so each function here returns a new one, in the module's scratch memory.
 */
#ifndef TSR_COMPILER_PLAN_VIEW_H
#define TSR_COMPILER_PLAN_VIEW_H

#include <tessera/isa.h>

#include "compiler/ir/ir.h"

#define TSR_VIEW_MAX_RANK TSR_ISA_MAX_RANK

/* In the list that tsr_view_arrange() takes: a dimension along which the view repeats. */
#define TSR_NEW_DIM (-1)

enum tsr_array_kind {
	TSR_ARRAY_SCRATCH,
	TSR_ARRAY_ARGUMENT, /* only read */
	TSR_ARRAY_RESULT, /* and the argument that it aliases, if there is one */
	TSR_ARRAY_CONSTANT,
	TSR_ARRAY_IOTA,
};

/* A run of bytes. All its writes come before all its reads, unless MOVE steps write it. */
struct tsr_array {
	enum tsr_array_kind kind;
	uint32_t id; /* below the plan's array_count: an index for side tables */
	uint64_t size;
	const void *data; /* of a constant */
	const struct tsr_view *whole; /* of a scratch tensor, as it was made; or NULL */
	bool layered; /* a later write covers part of an earlier one */
	struct tsr_step *loop; /* the head of the loop whose state it is */
	struct tsr_array *replaces; /* the state whose next value it is */
	struct tsr_held *viewers; /* the lowering's list of the values that look at it */

	struct tsr_array *host; /* whose memory it shares: see tsr_array_home() */
	uint32_t binding;
	uint64_t offset;
};

struct tsr_view {
	struct tsr_array *array; /* NULL if the view is empty */
	enum tsr_isa_type type;
	int rank;
	int64_t offset;
	const struct tsr_isa_dim *dims;
	const struct tsr_index *indices;
	int64_t reach; /* of a table: how far past each of these positions a kernel may go */
};

/* As struct tsr_isa_index. */
struct tsr_index {
	const struct tsr_index *next;
	struct tsr_view view;
	int64_t limit, stride;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @index */
#define tsr_for_each_index(index, view) \
	for (const struct tsr_index *index = (view)->indices; index; index = index->next)
/* NOLINTEND(bugprone-macro-parentheses) */

struct tsr_isa_type_info {
	const char *name;
	uint8_t size;
	uint8_t vector; /* the type that reading it gives */
};

extern const struct tsr_isa_type_info tsr_isa_type_table[TSR_ISA_NUM_TYPES];

static inline int tsr_view_element_size(const struct tsr_view *view)
{
	return tsr_isa_type_table[view->type].size;
}

/* The array that stands for all that share memory with @array. */
struct tsr_array *tsr_array_home(struct tsr_array *array);

/* Its elements, or INT64_MAX if they are more. */
int64_t tsr_view_count(const struct tsr_view *view);

/* The same, counting a broadcast dimension as one. */
int64_t tsr_view_distinct(const struct tsr_view *view);

void tsr_view_sizes(const struct tsr_view *view, int64_t *sizes);

/* Lists the dimensions from the largest stride to the smallest. Ties keep their order. */
void tsr_view_order(const struct tsr_view *view, int *order);

/* Whether @view names each element of its array exactly once, going forwards. */
bool tsr_view_is_whole(const struct tsr_view *view);

/* Whether the two have the same type and positions, in whatever arrays. */
bool tsr_view_is_like(const struct tsr_view *a, const struct tsr_view *b);

static inline bool tsr_view_equal(const struct tsr_view *a, const struct tsr_view *b)
{
	return a->array == b->array && tsr_view_is_like(a, b);
}

/* Gives @view a copy of its dimensions, and returns that for the caller to change. */
struct tsr_isa_dim *tsr_view_edit(struct tsr_module *module, struct tsr_view *view);

/* @order lists the dimensions from the slowest to the fastest, and is NULL for row-major. */
struct tsr_view tsr_view_dense(struct tsr_module *module, struct tsr_array *array,
			       enum tsr_isa_type type, int rank, const int64_t *sizes,
			       const int *order);

/*
 * Transposes and broadcasts: dimension d of the result is @from[d], or repeats @sizes[d] times if
 * that is TSR_NEW_DIM. A dimension that is left out stays at its first index.
 */
struct tsr_view tsr_view_arrange(struct tsr_module *module, struct tsr_view view, int rank,
				 const int *from, const int64_t *sizes);

/* The first element of @view, repeated. */
struct tsr_view tsr_view_splat(struct tsr_module *module, struct tsr_view view, int rank,
			       const int64_t *sizes);

/* @count elements along @dim, from @start and @step apart. @step may be negative. */
struct tsr_view tsr_view_slice(struct tsr_module *module, struct tsr_view view, int dim,
			       int64_t start, int64_t count, int64_t step);

/* Reshapes in row-major order. Returns false, and changes nothing, if strides cannot say it. */
bool tsr_view_reshape(struct tsr_module *module, struct tsr_view *view, int rank,
		      const int64_t *sizes);

void tsr_view_add_index(struct tsr_module *module, struct tsr_view *view, struct tsr_view index,
			int64_t limit, int64_t stride);

#endif
