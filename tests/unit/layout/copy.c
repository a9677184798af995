// SPDX-License-Identifier: MIT
/* Random shapes, layouts and views, copied on each instruction set and compared index by index. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "layout/box.h"
#include "layout/copy.h"
#include "layout/kernels.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define MAX_SLOTS 150000
#define FILLER 0x5a

static uint64_t seed;

static int64_t below(int64_t limit)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (int64_t)((seed >> 24) % limit);
}

static bool one_in(int n)
{
	return below(n) == 0;
}

static void shuffle(uint8_t *items, int count)
{
	for (int i = 0; i < count; i++) {
		int64_t j = below(i + 1);

		items[i] = items[j];
		items[j] = i;
	}
}

static void succeed(struct tsr_error *error)
{
	if (error)
		fail_msg("%s", tsr_error_message(error));
}

struct axis {
	int64_t size, index;
};

static int reference_tile(struct axis *axes, int count, const struct tsr_tile *tile)
{
	struct axis outside[TSR_MAX_RANK], inside[TSR_MAX_RANK], merged = { 1, 0 };
	int kept = count > tile->rank ? count - tile->rank : 0, tiled = 0;

	for (int i = 0; i < tile->rank; i++) {
		int at = count - tile->rank + i;
		struct axis axis = at < 0 ? (struct axis){ 1, 0 } : axes[at];
		int64_t t = tile->dims[i];

		merged.index = merged.index * axis.size + axis.index;
		merged.size *= axis.size;
		if (t == TSR_TILE_MERGE)
			continue;
		outside[tiled] = (struct axis){ (merged.size + t - 1) / t, merged.index / t };
		inside[tiled++] = (struct axis){ t, merged.index % t };
		merged = (struct axis){ 1, 0 };
	}
	memcpy(axes + kept, outside, tiled * sizeof(*axes));
	memcpy(axes + kept + tiled, inside, tiled * sizeof(*axes));
	return kept + 2 * tiled;
}

/* The definition of a layout, applied to one index. */
static int64_t reference_slot(const struct tsr_shape *shape, const int64_t *index)
{
	struct axis axes[TSR_MAX_FACTORS];
	int count = shape->rank;
	int64_t slot = 0;

	for (int i = 0; i < count; i++) {
		int d = shape->minor_to_major[count - 1 - i];

		axes[i] = (struct axis){ shape->dims[d], index[d] };
	}
	for (int i = 0; i < shape->tile_count; i++)
		count = reference_tile(axes, count, &shape->tiles[i]);
	for (int i = 0; i < count; i++)
		slot = slot * axes[i].size + axes[i].index;
	return slot;
}

static void random_tiles(struct tsr_shape *shape)
{
	static const int sizes[] = { 1, 2, 2, 3, 4, 5, 8, 16, 32 };

	if (one_in(3)) {
		shape->tiles[0] = (struct tsr_tile){ 2, { 8, 128 } };
		shape->tiles[1] = (struct tsr_tile){ 2, { 2 << below(3), 1 } };
		shape->tile_count = 1 + one_in(2);
		return;
	}
	shape->tile_count = 1 + (int)below(3);
	for (int t = 0; t < shape->tile_count; t++) {
		struct tsr_tile *tile = &shape->tiles[t];

		tile->rank = 1 + (int)below(4);
		for (int i = 0; i < tile->rank; i++)
			tile->dims[i] = i + 1 < tile->rank && one_in(5) ?
						TSR_TILE_MERGE :
						sizes[below(COUNT(sizes))];
	}
}

static void random_layout(struct tsr_shape *shape)
{
	do {
		tsr_shape_set_row_major(shape);
		if (!one_in(3))
			shuffle(shape->minor_to_major, shape->rank);
		if (one_in(2))
			random_tiles(shape);
		if (one_in(8))
			shape->tail_multiple = 2 + (int)below(100);
		if (tsr_types[shape->type].bits == 4 && !one_in(3))
			shape->element_bits = 4;
		succeed(tsr_shape_validate(shape));
	} while (tsr_shape_slots(shape) > MAX_SLOTS);
}

static void random_shape(struct tsr_shape *shape)
{
	static const int narrow[] = { 1, 2, 3, 4, 8 };
	int rank = (int)(one_in(8) ? below(TSR_MAX_RANK + 1) : 1 + below(4));
	int64_t room = one_in(6) ? 40000 : 3000, dims[TSR_MAX_RANK];
	uint8_t order[TSR_MAX_RANK] = { 0 };

	shuffle(order, rank);
	for (int i = 0; i < rank; i++) {
		int64_t dim = rank > 4 || one_in(3) ? narrow[below(rank > 4 ? 3 : 5)] :
			      one_in(3)		    ? 16 << below(5) :
						      1 + below(300);

		dim = dim < room ? dim : room;
		room /= dim;
		dims[order[i]] = one_in(100) ? 0 : dim;
	}
	succeed(tsr_shape_init(shape, TSR_FIRST_TYPE + below(TSR_LAST_TYPE), rank, dims));
	random_layout(shape);
}

/* Ends exactly where its allocation does, so that a sanitizer sees any overrun. */
struct memory {
	void *allocation;
	uint8_t *bytes;
	size_t size;
};

static struct memory allocate(size_t size, bool noise)
{
	size_t skew = one_in(2) ? 0 : one_in(2) ? 16 * below(4) : below(64);
	struct memory memory = { .size = size };

	assert_int_equal(posix_memalign(&memory.allocation, 64, (skew + size) ?: 1), 0);
	memory.bytes = (uint8_t *)memory.allocation + skew;
	memset(memory.bytes, FILLER, size);
	for (size_t i = 0; noise && i < size; i++)
		memory.bytes[i] = below(256);
	return memory;
}

struct view {
	struct tsr_tensor tensor;
	int64_t start[TSR_MAX_RANK], dims[TSR_MAX_RANK], strides[TSR_MAX_RANK];
	bool whole;
	int64_t origin, elements;
	struct memory memory;
};

static void random_view(struct view *view, const struct tsr_shape *shape, bool source)
{
	int64_t stride = tsr_types[shape->type].size;
	bool dense = one_in(2), part = one_in(4), row_major = one_in(3);
	uint8_t order[TSR_MAX_RANK] = { 0 };

	*view = (struct view){ .whole = true, .elements = 1 };
	shuffle(order, shape->rank);
	for (int i = 0; i < shape->rank; i++) {
		int d = row_major ? shape->rank - 1 - i : order[i];
		int64_t dim = shape->dims[d];

		if (part && dim && one_in(2)) {
			view->start[d] = below(dim);
			dim = one_in(20) ? 0 : 1 + below(dim - view->start[d]);
		}
		view->dims[d] = dim;
		view->elements *= dim;
		view->whole &= dim == shape->dims[d];
		if (!dense && source && one_in(8))
			continue;
		if (!dense && i < 4 && one_in(4))
			stride = one_in(2) ? 2 * stride : stride + below(9);
		view->strides[d] = !dense && one_in(4) ? -stride : stride;
		if (view->strides[d] < 0 && dim)
			view->origin += (dim - 1) * stride;
		stride *= dim ?: 1;
	}
	view->memory = allocate(stride, source);
	view->tensor =
		(struct tsr_tensor){ view->memory.bytes + view->origin, shape->type, shape->rank,
				     view->dims, dense && row_major ? NULL : view->strides };
}

/* Finds the view's element number @n: its offset in the view's memory, and its slot. */
static int64_t locate(const struct view *view, const struct tsr_shape *shape, int64_t n,
		      int64_t *slot)
{
	int64_t index[TSR_MAX_RANK], offset = view->origin;

	for (int d = 0; d < shape->rank; d++) {
		index[d] = view->start[d] + n % view->dims[d];
		offset += n % view->dims[d] * view->strides[d];
		n /= view->dims[d];
	}
	*slot = reference_slot(shape, index);
	return offset;
}

static void reference_pack(const struct tsr_shape *shape, const struct view *view, uint8_t *packed)
{
	int64_t size = tsr_types[shape->type].size, slot;

	memset(packed, view->whole ? 0 : FILLER, tsr_shape_size(shape));
	for (int64_t n = 0; n < view->elements; n++) {
		const uint8_t *element = view->memory.bytes + locate(view, shape, n, &slot);
		int shift = 4 * (int)(slot % 2);

		if (tsr_shape_has_nibbles(shape))
			packed[slot / 2] =
				(packed[slot / 2] & (0xf0 >> shift)) | ((*element & 0xf) << shift);
		else
			memcpy(packed + slot * size, element, size);
	}
}

static void reference_unpack(const struct tsr_shape *shape, const struct view *view,
			     const uint8_t *packed, uint8_t *memory)
{
	int64_t size = tsr_types[shape->type].size, slot;

	for (int64_t n = 0; n < view->elements; n++) {
		uint8_t *element = memory + locate(view, shape, n, &slot);

		if (tsr_shape_has_nibbles(shape))
			*element = (packed[slot / 2] >> (4 * (slot % 2))) & 0xf;
		else
			memcpy(element, packed + slot * size, size);
	}
}

/* Runs a plan in random pieces, last to first, each in memory of its own as in a ring. */
static void run_in_pieces(const struct tsr_shape *shape, const struct view *view, uint8_t *packed,
			  bool pack)
{
	int64_t end = (int64_t)tsr_shape_size(shape);
	unsigned int flags = one_in(2) ? TSR_COPY_STREAM : 0;
	struct tsr_copy copy;

	succeed(tsr_copy_plan(&copy, shape, &view->tensor, view->whole ? NULL : view->start));
	while (end) {
		int64_t begin = one_in(2) ? 0 : below(end);
		struct memory piece = allocate(end - begin, false);

		memcpy(piece.bytes, packed + begin, piece.size);
		if (pack)
			tsr_copy_pack(&copy, piece.bytes, begin, piece.size, flags);
		else
			tsr_copy_unpack(&copy, piece.bytes, begin, piece.size, flags);
		memcpy(packed + begin, piece.bytes, piece.size);
		free(piece.allocation);
		end = begin;
	}
}

static void expect_same(const struct memory *got, const struct memory *want,
			const struct tsr_shape *shape)
{
	if (memcmp(got->bytes, want->bytes, want->size) != 0)
		fail_msg("wrong bytes for %s with %s", TSR_SHAPE_TEXT(shape), tsr_kernels->name);
}

static void check_random_copy(bool pack)
{
	static const char *const isas[] = { "baseline", "avx2", "avx512" };
	struct memory packed, want, *got;
	struct tsr_shape shape;
	struct view view;

	random_shape(&shape);
	random_view(&view, &shape, pack);
	packed = allocate(tsr_shape_size(&shape), !pack);
	got = pack ? &packed : &view.memory;
	want = allocate(got->size, false);
	if (pack)
		reference_pack(&shape, &view, want.bytes);
	else
		reference_unpack(&shape, &view, packed.bytes, want.bytes);
	assert_true(tsr_kernels_select("baseline"));
	for (size_t i = 0; i < COUNT(isas) && tsr_kernels_select(isas[i]); i++) {
		memset(got->bytes, FILLER, got->size);
		run_in_pieces(&shape, &view, packed.bytes, pack);
		expect_same(got, &want, &shape);
	}
	free(want.allocation);
	free(packed.allocation);
	free(view.memory.allocation);
}

/* TESSERA_TEST_SCALE=N makes the run N times as long. */
static long rounds(long usual)
{
	const char *scale = getenv("TESSERA_TEST_SCALE");

	return scale ? usual * strtol(scale, NULL, 10) : usual;
}

static void packing_any_view_matches_the_reference(void **state)
{
	seed = 1;
	for (long i = rounds(3000); i > 0; i--)
		check_random_copy(true);
}

static void unpacking_into_any_view_matches_the_reference(void **state)
{
	seed = 2;
	for (long i = rounds(3000); i > 0; i--)
		check_random_copy(false);
}

static void check_relayout(const struct tsr_shape *from_shape, const struct tsr_shape *to_shape)
{
	struct memory from = allocate(tsr_shape_size(from_shape), false);
	struct memory to = allocate(tsr_shape_size(to_shape), false);
	struct memory want = allocate(to.size, false);
	struct view view;

	for (random_view(&view, from_shape, true); !view.whole;
	     random_view(&view, from_shape, true))
		free(view.memory.allocation);
	for (size_t i = 0; tsr_types[to_shape->type].bits == 4 && i < view.memory.size; i++)
		view.memory.bytes[i] &= 0xf;
	reference_pack(from_shape, &view, from.bytes);
	reference_pack(to_shape, &view, want.bytes);
	succeed(tsr_copy_relayout(to_shape, to.bytes, from_shape, from.bytes, below(2)));
	expect_same(&to, &want, to_shape);
	free(view.memory.allocation);
	free(want.allocation);
	free(to.allocation);
	free(from.allocation);
}

static struct tsr_shape parse(const char *text)
{
	struct tsr_shape shape;

	succeed(tsr_shape_init_text(&shape, text, strlen(text)));
	return shape;
}

static void a_change_of_layout_matches_the_reference(void **state)
{
	struct tsr_shape from = parse("c128[301,270]{1,0:T(8,128)}");
	struct tsr_shape to = parse("c128[301,270]{0,1:T(3,5)L(7)}");

	seed = 3;
	check_relayout(&from, &to);
	for (long i = rounds(500); i > 0; i--) {
		random_shape(&from);
		to = from;
		random_layout(&to);
		check_relayout(&from, &to);
	}
}

struct cover {
	const struct tsr_shape *shape;
	uint8_t *seen;
	uint64_t elements;
	int boxes;
};

static struct tsr_error *cover_box(void *context, const struct tsr_box *box)
{
	struct cover *cover = context;
	int64_t count = 1;

	for (int f = 0; f < box->factor_count; f++)
		count *= box->factors[f].size;
	for (int64_t n = 0; n < count; n++) {
		int64_t index[TSR_MAX_RANK], slot = box->offset, rest = n;

		memcpy(index, box->start, sizeof(index));
		for (int f = 0; f < box->factor_count; f++) {
			const struct tsr_factor *factor = &box->factors[f];

			slot += rest % factor->size * factor->stride;
			index[factor->dim] += rest % factor->size * factor->step;
			rest /= factor->size;
		}
		cover->seen[slot]++;
		if (!box->padding && slot != tsr_shape_slot(cover->shape, index))
			fail_msg("wrong box in %s", TSR_SHAPE_TEXT(cover->shape));
	}
	cover->elements += box->padding ? 0 : count;
	cover->boxes += !box->padding;
	return NULL;
}

static int count_boxes(struct tsr_shape shape)
{
	uint64_t slots = tsr_shape_slots(&shape);
	struct cover cover = { .shape = &shape, .seen = test_calloc(slots + 1, 1) };

	succeed(tsr_shape_boxes(&shape, NULL, cover_box, &cover));
	assert_int_equal(cover.elements, tsr_shape_elements(&shape));
	assert_int_equal(strspn((char *)cover.seen, "\1"), slots);
	test_free(cover.seen);
	return cover.boxes;
}

static void boxes_cover_every_slot_once(void **state)
{
	struct tsr_shape shape;

	seed = 4;
	for (long i = rounds(300); i > 0; i--) {
		random_shape(&shape);
		count_boxes(shape);
	}
}

static void the_usual_layouts_take_few_boxes(void **state)
{
	assert_int_equal(count_boxes(parse("f32[9,7,5]{0,2,1}")), 1);
	assert_int_equal(count_boxes(parse("bf16[64,256]{1,0:T(8,128)(2,1)}")), 1);
	assert_int_equal(count_boxes(parse("f32[3,21,300]{2,1,0:T(8,128)}")), 4);
}

/* Only the pages around the part are touched, so this needs no real memory. */
static void offsets_past_four_gibibytes_are_exact(void **state)
{
	struct tsr_shape shape = parse("u8[70000,70001]{0,1:T(8,128)(4,1)}");
	const int64_t start[] = { 69990, 69998 }, dims[] = { 10, 3 };
	uint64_t size = tsr_shape_size(&shape);
	uint8_t *packed = mmap(NULL, size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint8_t values[30], back[30] = { 0 };
	struct tsr_tensor view = { values, TSR_U8, 2, dims, NULL };
	struct tsr_copy copy;

	assert_ptr_not_equal(packed, MAP_FAILED);
	for (int i = 0; i < 30; i++)
		values[i] = i + 1;
	succeed(tsr_copy_plan(&copy, &shape, &view, start));
	assert_true(copy.begin > UINT32_MAX);
	tsr_copy_pack(&copy, packed, 0, size, 0);
	for (int i = 0; i < 30; i++) {
		int64_t index[] = { start[0] + i / 3, start[1] + i % 3 };

		assert_int_equal(packed[reference_slot(&shape, index)], values[i]);
	}
	copy.data = (char *)back;
	tsr_copy_unpack(&copy, packed, 0, size, 0);
	assert_memory_equal(back, values, sizeof(values));
	munmap(packed, size);
}

static void the_end_of_a_huge_tensor_streams_from_a_broadcast_view(void **state)
{
	struct tsr_shape shape = parse("s32[3000000000,3]{1,0:T(8,4)}");
	int32_t row[] = { 1, 2, 3 }, tail[8], want[] = { 1, 2, 3, 0, 1, 2, 3, 0 };
	struct tsr_tensor view = { row, TSR_S32, 2, shape.dims, (int64_t[]){ 0, sizeof(*row) } };
	struct tsr_copy copy;

	succeed(tsr_copy_plan(&copy, &shape, &view, NULL));
	assert_int_equal(copy.end, 48000000000);
	memset(tail, FILLER, sizeof(tail));
	tsr_copy_pack(&copy, tail, copy.end - sizeof(tail), sizeof(tail), 0);
	assert_memory_equal(tail, want, sizeof(want));
}

static void expect_refusal(const struct tsr_tensor *view, const int64_t *start, const char *words)
{
	struct tsr_shape shape = parse("f32[2,3]");
	struct tsr_copy copy;
	struct tsr_error *error = tsr_copy_plan(&copy, &shape, view, start);

	if (!strstr(tsr_error_message(error), words))
		fail_msg("\"%s\" lacks \"%s\"", tsr_error_message(error), words);
	tsr_error_destroy(error);
}

static void a_wrong_view_is_refused_with_both_types(void **state)
{
	const int64_t dims[] = { 2, 3 }, huge[] = { INT64_MIN, 4 }, start[] = { 0, 1 };
	float data[6];

	expect_refusal(&(struct tsr_tensor){ data, TSR_S32, 2, dims, NULL }, NULL,
		       "expected f32[2,3], but the host tensor is s32[2,3]");
	expect_refusal(&(struct tsr_tensor){ data, 99, 40, dims, NULL }, NULL,
		       "(type 99)[rank 40]");
	expect_refusal(&(struct tsr_tensor){ data, TSR_F32, 2, NULL, NULL }, start, "NULL dims");
	expect_refusal(&(struct tsr_tensor){ NULL, TSR_F32, 2, dims, NULL }, NULL, "NULL for its");
	expect_refusal(&(struct tsr_tensor){ data, TSR_F32, 2, dims, huge }, NULL, "spans more");
	expect_refusal(&(struct tsr_tensor){ data, TSR_F32, 2, dims, NULL }, start,
		       "does not fit in f32[2,3] from index 1 of dimension 1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packing_any_view_matches_the_reference),
		cmocka_unit_test(unpacking_into_any_view_matches_the_reference),
		cmocka_unit_test(a_change_of_layout_matches_the_reference),
		cmocka_unit_test(boxes_cover_every_slot_once),
		cmocka_unit_test(the_usual_layouts_take_few_boxes),
		cmocka_unit_test(offsets_past_four_gibibytes_are_exact),
		cmocka_unit_test(the_end_of_a_huge_tensor_streams_from_a_broadcast_view),
		cmocka_unit_test(a_wrong_view_is_refused_with_both_types),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
