// SPDX-License-Identifier: MIT
/* Writing a random program, each operation on values that are in scope. */
#include "generate.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RANK 4
#define MAX_VALUES 1024
#define MAX_CARRIED 4
#define MAX_ELEMENTS 40000
#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

enum element {
	F32,
	BF16,
	S32,
	U8,
	S64,
	S4,
	ELEMENTS
};

struct value {
	int id;
	enum element element;
	int rank, dims[MAX_RANK];
};

struct generator {
	uint64_t random;
	FILE *out;
	bool looping; /* the program is a loop, mostly on a few elements */
	int next_id, depth, count;
	struct value values[MAX_VALUES]; /* that are in scope */
};

struct text {
	char at[96];
};

static const char *const element_names[] = { "f32", "bf16", "i32", "ui8", "i64", "i4" };

uint64_t next_random(uint64_t *state)
{
	uint64_t x = *state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static int below(struct generator *g, int limit)
{
	return limit > 1 ? (int)(next_random(&g->random) % limit) : 0;
}

static int elements_of(struct value v)
{
	int count = 1;

	for (int d = 0; d < v.rank; d++)
		count *= v.dims[d];
	return count;
}

static struct text type_text(struct value v)
{
	struct text text;
	char *end = stpcpy(text.at, "T<");

	for (int d = 0; d < v.rank; d++)
		end += sprintf(end, "%dx", v.dims[d]);
	sprintf(end, "%s>", element_names[v.element]);
	return text;
}

/* The numbers of @list, or with no list those from 0, but for the one at @skipped. */
static struct text list_text(int count, const int *list, int skipped)
{
	struct text text = { "" };
	char *end = text.at;

	for (int i = 0; i < count; i++)
		if (i != skipped)
			end += sprintf(end, "%s%d", end == text.at ? "" : ", ", list ? list[i] : i);
	return text;
}

#define TYPE(v) type_text(v).at
#define LIST(count, list) list_text(count, list, -1).at

static struct value fresh(struct generator *g, struct value v)
{
	v.id = g->next_id++;
	return v;
}

static struct value offer(struct generator *g, struct value v)
{
	if (g->count < MAX_VALUES && elements_of(v) <= MAX_ELEMENTS)
		g->values[g->count++] = v;
	return v;
}

/* Writes "%N = ..." and then @result's type. */
__attribute__((format(printf, 3, 4))) static struct value
define(struct generator *g, struct value result, const char *format, ...)
{
	va_list args;

	result = fresh(g, result);
	fprintf(g->out, "%%%d = ", result.id);
	va_start(args, format);
	vfprintf(g->out, format, args);
	va_end(args);
	fprintf(g->out, " %s\n", TYPE(result));
	return result;
}

static struct value scalar_of(enum element element)
{
	return (struct value){ .element = element };
}

static struct value without(struct value v, int dim)
{
	memmove(&v.dims[dim], &v.dims[dim + 1], (--v.rank - dim) * sizeof(int));
	return v;
}

static struct value constant(struct generator *g, struct value like, double number)
{
	return define(
		g, like,
		like.element <= BF16 ? "$constant dense<%e> :" : "$constant dense<%.0f> :", number);
}

static struct value binary(struct generator *g, const char *name, struct value a, struct value b)
{
	return define(g, a, "$%s %%%d, %%%d :", name, a.id, b.id);
}

static struct value scaled(struct generator *g, struct value v, int terms)
{
	return v.element == F32 ? binary(g, "multiply", v, constant(g, v, 1.0 / terms)) : v;
}

static struct value reshaped(struct generator *g, struct value v, struct value like)
{
	like.element = v.element;
	return define(g, like, "$reshape %%%d : (%s) ->", v.id, TYPE(v));
}

static struct value converted(struct generator *g, struct value v, enum element to)
{
	struct value result = v;

	if (v.element == to)
		return v;
	result.element = to;
	result = define(g, result, "$convert %%%d : (%s) ->", v.id, TYPE(v));
	return to == F32 ? define(g, result, "$tanh %%%d :", result.id) : result;
}

/* Recent values are the likeliest, which makes chains. */
static struct value pick(struct generator *g)
{
	return g->values[g->count - 1 - below(g, below(g, 2) && g->count > 4 ? 4 : g->count)];
}

/* Some value with the type of @like, made to fit if need be. */
static struct value fitting(struct generator *g, struct value like)
{
	struct value v = { .rank = -1 }, flat, repeated;
	int count = elements_of(like);

	for (int tries = 0; tries < 12; tries++) {
		struct value candidate = pick(g);

		if (candidate.element != F32 || like.element == F32)
			v = candidate;
		if (v.rank >= 0 && elements_of(v) == count)
			break;
	}
	if (v.rank < 0)
		return constant(g, like, 1);
	if (elements_of(v) != count) {
		flat = reshaped(g, v, (struct value){ .rank = 1, .dims = { elements_of(v) } });
		repeated = (struct value){
			0, v.element, 2, { count / flat.dims[0] + 1, flat.dims[0] }
		};
		v = define(g, repeated, "$broadcast_in_dim %%%d, dims = [1] : (%s) ->", flat.id,
			   TYPE(flat));
		v = reshaped(g, v, (struct value){ .rank = 1, .dims = { elements_of(v) } });
		flat.dims[0] = count;
		v = define(g, flat, "$slice %%%d [0:%d] : (%s) ->", v.id, count, TYPE(v));
	}
	return converted(g, reshaped(g, v, like), like.element);
}

static int random_size(struct generator *g)
{
	static const int sizes[] = { 1, 2, 2, 3, 4, 4, 6, 8, 16, 33, 130 };

	return sizes[below(g, g->looping && below(g, 4) ? 5 : COUNT(sizes))];
}

static struct value random_type(struct generator *g)
{
	struct value v = { .element = below(g, 3) ? below(g, 2) * S32 : below(g, ELEMENTS) };

	do {
		v.rank = below(g, g->looping ? 3 : 8) ? 1 + below(g, 3) : 0;
		for (int d = 0; d < v.rank; d++)
			v.dims[d] = random_size(g);
	} while (elements_of(v) > MAX_ELEMENTS);
	return v;
}

static void shuffle(struct generator *g, int count, int *order)
{
	for (int i = 0; i < count; i++) {
		int j = below(g, i + 1);

		order[i] = j == i ? i : order[j];
		order[j] = i;
	}
}

static struct value combine(struct generator *g, struct value a, struct value b)
{
	static const char *const names[] = { "add", "subtract", "multiply",	      "maximum",
					     "xor", "divide",	"shift_right_logical" };

	return scaled(g, binary(g, names[below(g, a.element <= BF16 ? 4 : COUNT(names))], a, b), 2);
}

static struct value make_binary(struct generator *g, struct value v)
{
	return combine(g, v, fitting(g, v));
}

static struct value make_unary(struct generator *g, struct value v)
{
	return define(g, v, "$%s %%%d :", v.element == F32 ? "sine" : "negate", v.id);
}

static struct value make_select(struct generator *g, struct value v)
{
	struct value key = v, a, b, other = fitting(g, v);
	struct text test = type_text(v);

	key.element = S32;
	a = fitting(g, key);
	b = fitting(g, key);
	memcpy(test.at + strlen(test.at) - strlen(element_names[v.element]) - 1, "i1>", 4);
	fprintf(g->out, "%%p%d = $compare LT, %%%d, %%%d : (%s, %s) -> %s\n", g->next_id, a.id,
		b.id, TYPE(a), TYPE(b), test.at);
	return define(g, v, "$select %%p%d, %%%d, %%%d : %s,", g->next_id, v.id, other.id, test.at);
}

static struct value make_convert(struct generator *g, struct value v)
{
	return v.element == F32 ? v : converted(g, v, below(g, ELEMENTS));
}

static struct value make_transpose(struct generator *g, struct value v)
{
	struct value result = v;
	int order[MAX_RANK];

	shuffle(g, v.rank, order);
	for (int d = 0; d < v.rank; d++)
		result.dims[d] = v.dims[order[d]];
	return define(g, result, "$transpose %%%d, dims = [%s] : (%s) ->", v.id,
		      LIST(v.rank, order), TYPE(v));
}

static struct value make_reshape(struct generator *g, struct value v)
{
	struct value result = { .rank = 1 + below(g, 3) };
	int left = elements_of(v);

	for (int d = 1; d < result.rank; d++) {
		do
			result.dims[d] = random_size(g);
		while (left % result.dims[d]);
		left /= result.dims[d];
	}
	result.dims[0] = left;
	return reshaped(g, v, result);
}

static struct value spread(struct generator *g, struct value v, struct value like, int dim)
{
	return define(g, like, "$broadcast_in_dim %%%d, dims = [%s] : (%s) ->", v.id,
		      list_text(like.rank, NULL, dim).at, TYPE(v));
}

static struct value make_broadcast(struct generator *g, struct value v)
{
	int dim = below(g, v.rank);

	return combine(g, v, spread(g, fitting(g, without(v, dim)), v, dim));
}

static struct value make_reverse(struct generator *g, struct value v)
{
	return define(g, v, "$reverse %%%d, dims = [%d] :", v.id, below(g, v.rank));
}

static struct value make_iota(struct generator *g, struct value v)
{
	struct value iota = define(g, v, "$iota dim = %d :", below(g, v.rank));

	return combine(g, v, scaled(g, iota, MAX_ELEMENTS));
}

static struct value make_slice(struct generator *g, struct value v)
{
	struct value result = v;
	char ranges[96], *end = ranges;

	for (int d = 0; d < v.rank; d++) {
		int start = below(g, 2) ? below(g, v.dims[d]) : 0, step = 1 + !below(g, 4);

		result.dims[d] = (v.dims[d] - start + step - 1) / step;
		end += sprintf(end, "%s%d:%d:%d", d ? ", " : "", start, v.dims[d], step);
	}
	return define(g, result, "$slice %%%d [%s] : (%s) ->", v.id, ranges, TYPE(v));
}

/* Small integers, some of them out of range. */
static struct value indices(struct generator *g, struct value like)
{
	struct value any;

	like.element = S32;
	any = fitting(g, like);
	return binary(g, "remainder", any, constant(g, like, 9));
}

static struct value window_of(struct generator *g, struct value v, struct text *starts,
			      struct text *types)
{
	char *start = starts->at, *type = types->at;

	for (int d = 0; d < v.rank; d++) {
		v.dims[d] = below(g, 2) ? v.dims[d] : 1 + below(g, v.dims[d]);
		start += sprintf(start, ", %%%d", indices(g, scalar_of(S32)).id);
		type = stpcpy(type, ", T<i32>");
	}
	return v;
}

static struct value make_dynamic_slice(struct generator *g, struct value v)
{
	struct text starts, types;
	struct value window = window_of(g, v, &starts, &types);

	return define(g, window, "$dynamic_slice %%%d%s, sizes = [%s] : (%s%s) ->", v.id, starts.at,
		      LIST(v.rank, window.dims), TYPE(v), types.at);
}

static struct value make_update(struct generator *g, struct value v)
{
	struct text starts, types;
	struct value update = fitting(g, window_of(g, v, &starts, &types));

	return define(g, v, "$dynamic_update_slice %%%d, %%%d%s : (%s, %s%s) ->", v.id, update.id,
		      starts.at, TYPE(v), TYPE(update), types.at);
}

static struct value shifted(struct generator *g, struct value v, struct value window)
{
	char ranges[96], *end = ranges;

	for (int d = 0; d < v.rank; d++) {
		int start = below(g, v.dims[d] - window.dims[d] + 1);

		end += sprintf(end, "%s%d:%d", d ? ", " : "", start, start + window.dims[d]);
	}
	return define(g, window, "$slice %%%d [%s] : (%s) ->", v.id, ranges, TYPE(v));
}

/* Most of @v, made anew from its neighbours. The place is a constant, which may need clamping. */
static struct value make_stencil(struct generator *g, struct value v)
{
	struct text starts, types;
	char *start = starts.at, *type = types.at;
	struct value update = v, first;

	for (int d = 0; d < v.rank; d++) {
		update.dims[d] -= v.dims[d] > 8 ? below(g, 3) : 0;
		start += sprintf(start, ", %%%d", constant(g, scalar_of(S32), below(g, 5) - 1).id);
		type = stpcpy(type, ", T<i32>");
	}
	first = shifted(g, v, update);
	update = combine(g, first, shifted(g, below(g, 2) ? v : make_binary(g, v), update));
	return define(g, v, "$dynamic_update_slice %%%d, %%%d%s : (%s, %s%s) ->", v.id, update.id,
		      starts.at, TYPE(v), TYPE(update), types.at);
}

static struct value make_pad(struct generator *g, struct value v)
{
	int low[MAX_RANK], high[MAX_RANK], interior[MAX_RANK];
	struct value result = v, fill = fitting(g, scalar_of(v.element));

	for (int d = 0; d < v.rank; d++) {
		low[d] = below(g, 3) - (v.dims[d] > 1);
		high[d] = below(g, 3);
		interior[d] = !below(g, 6);
		result.dims[d] += low[d] + high[d] + interior[d] * (v.dims[d] - 1);
	}
	return define(g, result,
		      "$pad %%%d, %%%d, low = [%s], high = [%s], interior = [%s] : (%s, %s) ->",
		      v.id, fill.id, LIST(v.rank, low), LIST(v.rank, high), LIST(v.rank, interior),
		      TYPE(v), TYPE(fill));
}

static struct value make_concatenate(struct generator *g, struct value v)
{
	struct value other = fitting(g, v), result = v;
	int dim = below(g, v.rank);

	result.dims[dim] *= 2;
	return define(g, result, "$concatenate %%%d, %%%d, dim = %d : (%s, %s) ->", v.id, other.id,
		      dim, TYPE(v), TYPE(other));
}

static struct value make_reduce(struct generator *g, struct value v)
{
	struct value zero = constant(g, scalar_of(v.element), 0), result;
	int dim = below(g, 2) ? v.rank - 1 : below(g, v.rank);

	result = define(
		g, without(v, dim),
		"$reduce(%%%d init: %%%d) applies $%s across dimensions = [%d] : (%s, %s) ->", v.id,
		zero.id, v.element == BF16 || !below(g, 3) ? "maximum" : "add", dim, TYPE(v),
		TYPE(zero));
	result = offer(g, scaled(g, result, v.dims[dim]));
	return below(g, 3) ? combine(g, v, spread(g, result, v, dim)) : result;
}

static struct value make_dot(struct generator *g, struct value v)
{
	int dim = below(g, v.rank), side = below(g, 2);
	struct value other = { .element = v.element, .rank = 2 }, result = without(v, dim);

	other.dims[side] = v.dims[dim];
	other.dims[!side] = result.dims[result.rank++] = random_size(g);
	if (v.element == BF16 || elements_of(other) > MAX_ELEMENTS ||
	    elements_of(result) > MAX_ELEMENTS)
		return v;
	other = fitting(g, other);
	result = define(g, result,
			"$dot_general %%%d, %%%d, contracting_dims = [%d] x [%d] : (%s, %s) ->",
			v.id, other.id, dim, side, TYPE(v), TYPE(other));
	return scaled(g, result, v.dims[dim]);
}

/* Windows of a tensor, in terms that gather and scatter share. */
struct windows {
	struct value indices, all;
	int sizes[MAX_RANK];
	struct text kept, collapsed, indexed, batching, index_batching;
};

static void add_number(struct text *list, int number)
{
	sprintf(list->at + strlen(list->at), "%s%d", *list->at ? ", " : "", number);
}

/* @count coordinates for each of @windows, up to a little past @most, and often joined. */
static struct value coordinates(struct generator *g, int windows, int count, int most)
{
	struct value all = { 0, below(g, 3) ? S32 : below(g, 2) ? S64 : U8, 2, { windows, count } };
	struct value part = all, first, rest;

	if (count > 1 && below(g, 3)) {
		first = converted(g, coordinates(g, windows, 1, most), all.element);
		rest = converted(g, coordinates(g, windows, count - 1, most), all.element);
		return define(g, all, "$concatenate %%%d, %%%d, dim = 1 : (%s, %s) ->", first.id,
			      rest.id, TYPE(first), TYPE(rest));
	}
	part.element = S32;
	first = binary(g, "add", fitting(g, part), define(g, part, "$iota dim = 0 :"));
	return converted(g, binary(g, "remainder", first, constant(g, part, most + 2)),
			 all.element);
}

/* The windows are counted along one dimension, which may also walk the first of @v. */
static struct windows windows_in(struct generator *g, struct value v)
{
	struct windows w = { .all = { .element = v.element } };
	int batched = v.rank > 1 && !below(g, 4), count = 0, most = 0, windows, place;

	for (int d = 0; d < v.rank; d++)
		w.sizes[d] = 1;
	if (batched) {
		add_number(&w.batching, 0);
		add_number(&w.index_batching, 0);
	}
	for (int d = batched; d < v.rank; d++) {
		bool indexed = d == batched || !below(g, 3);

		if (indexed) {
			add_number(&w.indexed, d);
			most = v.dims[d] > most ? v.dims[d] : most;
			count++;
		}
		if (w.all.rank == MAX_RANK - 1 || (indexed && below(g, 4))) {
			add_number(&w.collapsed, d);
			continue;
		}
		w.sizes[d] = indexed ? 1 + below(g, v.dims[d]) : v.dims[d];
		w.all.dims[w.all.rank++] = w.sizes[d];
	}
	windows = below(g, 4) ? random_size(g) : 1000 + below(g, below(g, 3) ? 2000 : 30000);
	windows = batched ? v.dims[0] : windows * elements_of(w.all) > MAX_ELEMENTS ? 1 : windows;
	place = below(g, 3) ? 0 : below(g, w.all.rank + 1);
	memmove(&w.all.dims[place + 1], &w.all.dims[place], (w.all.rank++ - place) * sizeof(int));
	w.all.dims[place] = windows;
	w.kept = list_text(w.all.rank, NULL, place);
	w.indices = coordinates(g, windows, count, most);
	return w;
}

static struct value make_gather(struct generator *g, struct value v)
{
	struct windows w = windows_in(g, v);

	return define(g, w.all,
		      "\"$gather\"(%%%d, %%%d) {dimension_numbers = #$gather<offset_dims = [%s], "
		      "collapsed_slice_dims = [%s], operand_batching_dims = [%s], "
		      "start_indices_batching_dims = [%s], start_index_map = [%s], "
		      "index_vector_dim = 1>, slice_sizes = array<i64: %s>} : (%s, %s) ->",
		      v.id, w.indices.id, w.kept.at, w.collapsed.at, w.batching.at,
		      w.index_batching.at, w.indexed.at, LIST(v.rank, w.sizes), TYPE(v),
		      TYPE(w.indices));
}

static struct value make_scatter(struct generator *g, struct value v)
{
	struct windows w = windows_in(g, v);
	struct value updates = fitting(g, w.all);
	struct text scalar = type_text(scalar_of(v.element));

	return define(
		g, v,
		"\"$scatter\"(%%%d, %%%d, %%%d) ({ ^bb0(%%a: %s, %%b: %s): %%c = $%s %%a, %%b : %s "
		"$return %%c : %s }) {scatter_dimension_numbers = #$scatter<update_window_dims = "
		"[%s], inserted_window_dims = [%s], input_batching_dims = [%s], "
		"scatter_indices_batching_dims = [%s], scatter_dims_to_operand_dims = [%s], "
		"index_vector_dim = 1>} : (%s, %s, %s) ->",
		v.id, w.indices.id, updates.id, scalar.at, scalar.at,
		v.element <= BF16 ? "maximum" : "add", scalar.at, scalar.at, w.kept.at,
		w.collapsed.at, w.batching.at, w.index_batching.at, w.indexed.at, TYPE(v),
		TYPE(w.indices), TYPE(updates));
}

static void add_operations(struct generator *g, int count);

static void put_types(struct generator *g, int count, const struct value *values)
{
	for (int i = 0; i < count; i++)
		fprintf(g->out, "%s%s", i ? ", " : "", TYPE(values[i]));
}

static void put_names(struct generator *g, int count, const struct value *values)
{
	for (int i = 0; i < count; i++)
		fprintf(g->out, "%s%%%d", i ? ", " : "", values[i].id);
}

static void put_return(struct generator *g, const char *name, int count, const struct value *values)
{
	fprintf(g->out, "%s ", name);
	put_names(g, count, values);
	fputs(" : ", g->out);
	put_types(g, count, values);
	fputs("\n}", g->out);
}

/* What a region gives for @old: often an update of it, which is what could happen in place. */
static struct value successor(struct generator *g, struct value old)
{
	switch (below(g, 6)) {
	case 0:
		return old;
	case 1:
		return old.rank ? offer(g, make_update(g, old)) : old;
	case 2:
		return fitting(g, old);
	case 3:
		return old.rank ? offer(g, make_stencil(g, old)) : old;
	default:
		return offer(g, make_binary(g, old));
	}
}

static int choose_carried(struct generator *g, struct value first, struct value *values)
{
	int count = 1 + below(g, MAX_CARRIED);

	values[0] = first;
	for (int i = 1; i < count; i++)
		values[i] = below(g, 2) ? pick(g) : fitting(g, first);
	return count;
}

static void name_results(struct generator *g, int count, const struct value *like,
			 struct value *results)
{
	for (int i = 0; i < count; i++)
		results[i] = fresh(g, like[i]);
	put_names(g, count, results);
}

static struct value make_while(struct generator *g, struct value v)
{
	struct value inits[MAX_CARRIED + 1], state[MAX_CARRIED + 1], results[MAX_CARRIED + 1],
		limit;
	int count = choose_carried(g, v, inits), scope = g->count;

	inits[count] = constant(g, scalar_of(S32), 0);
	limit = constant(g, scalar_of(S32), g->depth ? below(g, 7) : 1 + below(g, 12));
	name_results(g, count + 1, inits, results);
	for (int i = 0; i <= count; i++) {
		state[i] = offer(g, fresh(g, inits[i]));
		fprintf(g->out, "%s%%%d = %%%d", i ? ", " : " = $while(", state[i].id, inits[i].id);
	}
	fputs(") : ", g->out);
	put_types(g, count + 1, state);
	fprintf(g->out,
		" cond { %%go = $compare LT, %%%d, %%%d : (T<i32>, T<i32>) -> T<i1> $return %%go : T<i1> } do {\n",
		state[count].id, limit.id);
	add_operations(g, below(g, g->depth ? 8 : 24));
	for (int i = 0; i < count; i++)
		state[i] = successor(g, state[i]);
	state[count] = binary(g, "add", state[count], constant(g, state[count], 1));
	put_return(g, "$return", count + 1, state);
	fputc('\n', g->out);
	g->count = scope;
	for (int i = 1; i < count; i++)
		offer(g, results[i]);
	return results[0];
}

static struct value make_case(struct generator *g, struct value v)
{
	struct value old[MAX_CARRIED], results[MAX_CARRIED], given[MAX_CARRIED];
	int count = choose_carried(g, v, old), branches = 1 + below(g, 3), scope = g->count;
	struct value index = indices(g, scalar_of(S32));

	index = binary(g, "remainder", index, constant(g, index, 3));
	name_results(g, count, old, results);
	fprintf(g->out, " = \"$case\"(%%%d) (", index.id);
	for (int branch = 0; branch < branches; branch++) {
		fputs(branch ? ", {\n" : "{\n", g->out);
		add_operations(g, below(g, 4));
		for (int i = 0; i < count; i++)
			given[i] = successor(g, old[i]);
		put_return(g, "$return", count, given);
		g->count = scope;
	}
	fputs(") : (T<i32>) -> (", g->out);
	put_types(g, count, results);
	fputs(")\n", g->out);
	for (int i = 1; i < count; i++)
		offer(g, results[i]);
	return results[0];
}

static void add_operations(struct generator *g, int count)
{
	static const struct {
		struct value (*make)(struct generator *g, struct value v);
		bool needs_rank, nests;
	} makers[] = {
		{ make_binary, false, false },	   { make_binary, false, false },
		{ make_binary, false, false },	   { make_unary, false, false },
		{ make_select, false, false },	   { make_convert, false, false },
		{ make_transpose, true, false },   { make_transpose, true, false },
		{ make_reshape, false, false },	   { make_broadcast, true, false },
		{ make_reverse, true, false },	   { make_iota, true, false },
		{ make_slice, true, false },	   { make_dynamic_slice, true, false },
		{ make_update, true, false },	   { make_pad, true, false },
		{ make_concatenate, true, false }, { make_reduce, true, false },
		{ make_reduce, true, false },	   { make_dot, true, false },
		{ make_dot, true, false },	   { make_gather, true, false },
		{ make_scatter, true, false },	   { make_while, false, true },
		{ make_case, false, true },	   { make_stencil, true, false },
		{ make_gather, true, false },
	};

	g->depth++;
	while (count) {
		int choice = below(g, COUNT(makers));
		struct value v = pick(g);

		if ((makers[choice].needs_rank && !v.rank) ||
		    (makers[choice].nests && g->depth > 2))
			continue;
		offer(g, makers[choice].make(g, v));
		count--;
	}
	g->depth--;
}

static void put_layout(struct generator *g, FILE *out, struct value v)
{
	static const char *const tiles[] = { "", "", ":T(2,4)", ":T(8,4)(2,1)", ":T(4)L(16)" };
	int order[MAX_RANK];

	if (!v.rank || below(g, 2)) {
		fputs("mhlo.layout_mode = \"default\"", out);
		return;
	}
	shuffle(g, v.rank, order);
	fputs("mhlo.layout_mode = \"{", out);
	for (int d = 0; d < v.rank; d++)
		fprintf(out, "%s%d", d ? "," : "", order[d]);
	fprintf(out, "%s}\"", v.element == S4 ? ":T(3)E(4)" : tiles[below(g, COUNT(tiles))]);
}

static FILE *open_text(char **text, size_t *size)
{
	FILE *out = open_memstream(text, size);

	if (!out)
		abort();
	return out;
}

char *generate_program(uint64_t seed)
{
	static struct generator generator;
	struct generator *g = &generator;
	struct value args[MAX_CARRIED], results[2 * MAX_CARRIED];
	int arg_count, result_count = 0, aliases[MAX_CARRIED];
	char *body, *text;
	size_t size;
	FILE *out;

	*g = (struct generator){ .random = seed,
				 .out = open_text(&body, &size),
				 .looping = seed % LOOPING_SEEDS == 0 };
	arg_count = 2 + below(g, MAX_CARRIED - 1);
	for (int i = 0; i < arg_count; i++)
		args[i] = offer(g, fresh(g, i && below(g, 3) == 0 ? args[0] : random_type(g)));
	if (g->looping)
		offer(g, make_while(g, pick(g)));
	else
		add_operations(g, 2 + below(g, 30));
	for (int i = 0; i < arg_count; i++) {
		results[result_count++] = pick(g);
		aliases[i] = below(g, 2) ? result_count : -1;
		if (aliases[i] >= 0)
			results[result_count++] = successor(g, args[i]);
	}
	put_return(g, "return", result_count, results);
	fclose(g->out);

	out = open_text(&text, &size);
	fputs("func.func @main(", out);
	for (int i = 0; i < arg_count; i++) {
		fprintf(out, "%s%%%d: %s {", i ? ", " : "", args[i].id, TYPE(args[i]));
		put_layout(g, out, args[i]);
		if (aliases[i] >= 0)
			fprintf(out, ", tf.aliasing_output = %d : i32", aliases[i]);
		fputc('}', out);
	}
	fputs(") -> (", out);
	for (int i = 0; i < result_count; i++) {
		fprintf(out, "%s%s {", i ? ", " : "", TYPE(results[i]));
		put_layout(g, out, results[i]);
		fputc('}', out);
	}
	fprintf(out, ") {\n%s\n", body);
	fclose(out);
	free(body);
	return text;
}
