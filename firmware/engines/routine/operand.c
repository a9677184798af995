// SPDX-License-Identifier: MIT
/* The actions that move an instruction's operands between their views and registers. */
#include "engines/routine/operand.h"

#include <string.h>

#define FARTHEST (1 << 27) /* elements in a stride or a view's extent, so that bytes fit 32 bits */

enum axis {
	LINES,
	LANES
};

/* In elements. */
static int64_t offset_along(const struct tsr_routine_operand *operand, enum axis axis, uint32_t at)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(operand->task, operand->view);
	const struct tsr_group *group = &operand->domain->groups[axis];
	int64_t offset = 0;

	for (unsigned int i = 0; i < group->rank; i++) {
		const struct tsr_isa_dim *dim = &dims[group->dims[i]];

		offset += at % (uint32_t)dim->size * dim->stride;
		at /= (uint32_t)dim->size;
	}
	return offset;
}

static bool measure(struct tsr_routine_operand *operand, enum axis axis)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(operand->task, operand->view);
	const struct tsr_group *group = &operand->domain->groups[axis];
	int64_t stride = 0, count = 1, extent = 0;

	for (unsigned int i = 0; i < group->rank; i++) {
		const struct tsr_isa_dim *dim = &dims[group->dims[i]];

		if (dim->size == 1)
			continue;
		extent += (dim->size - 1) * tsr_magnitude(dim->stride);
		if (extent > FARTHEST / 2)
			return false;
		stride = count == 1 ? dim->stride : stride;
		operand->even &= dim->stride == stride * count;
		count *= dim->size;
	}
	operand->strides[axis] = (int32_t)(stride * operand->size);
	if (extent)
		operand->varies |= axis == LINES ? TSR_ALONG_LINES : TSR_ALONG_LANES;
	return true;
}

static const struct tsr_isa_index *indices_of(const struct tsr_routine_operand *operand)
{
	return operand->task->indices + operand->view->first_index;
}

bool tsr_operand_init(struct tsr_routine_operand *operand, const struct tsr_task *task,
		      const struct tsr_domain *domain, const struct tsr_isa_view *view)
{
	*operand = (struct tsr_routine_operand){ task, domain, view, .even = true,
						 .size = tsr_elements[view->type].size };
	for (uint32_t i = 0; i < view->num_indices; i++) {
		const struct tsr_isa_index *index = &indices_of(operand)[i];

		if (index->limit > INT32_MAX || index->stride > FARTHEST ||
		    index->stride < -FARTHEST || task->views[index->view].type > TSR_ISA_U64)
			return false;
	}
	return measure(operand, LINES) && measure(operand, LANES);
}

/* The scalar that is index @number of @operand. */
static struct tsr_routine_operand source_of(const struct tsr_routine_operand *operand,
					    const struct tsr_draft *draft, uint32_t number)
{
	const struct tsr_isa_view *view = &operand->task->views[indices_of(operand)[number].view];
	struct tsr_routine_operand source = { operand->task, operand->domain, view,
					      .size = tsr_elements[view->type].size };

	tsr_operand_place(&source, draft);
	return source;
}

/* NOLINTNEXTLINE(misc-no-recursion): an index has no indices */
void tsr_operand_place(struct tsr_routine_operand *operand, const struct tsr_draft *draft)
{
	const struct tsr_isa_view *view = operand->view;
	const struct tsr_cell *cell;
	struct tsr_cell own;

	operand->steady = true;
	if (view->binding == TSR_ISA_IOTA)
		return;
	own = tsr_cell_of(operand->task, view);
	cell = tsr_cells_find(&draft->cells, &own);
	operand->steady = !cell->written;
	for (uint32_t i = 0; i < view->num_indices; i++)
		operand->steady &= source_of(operand, draft, i).steady;
	if (!cell->at)
		return;
	operand->at = cell->at + (view->offset * operand->size - cell->start);
	operand->low = cell->at + (own.start - cell->start);
	operand->high = cell->at + (own.end - cell->start);
	operand->whole = !view->num_indices && own.start == cell->start && own.end == cell->end;
}

bool tsr_operand_is_register(const struct tsr_routine_operand *operand, bool written)
{
	const struct tsr_domain *domain = operand->domain;
	bool exact = domain->lanes == domain->pitch;

	if (!operand->at || operand->view->num_indices)
		return false;
	if (!operand->varies)
		return true;
	if (!operand->even || operand->strides[LANES] != operand->size)
		return false;
	if (operand->varies & TSR_ALONG_LINES)
		return exact && operand->strides[LINES] == domain->lanes * operand->size;
	return !written || exact || operand->whole;
}

/* A register that points at the first element, before any index. */
static uint32_t point(const struct tsr_routine_operand *operand, struct tsr_draft *draft)
{
	struct tsr_action action = { TSR_ACT_POINT_WITHIN, .a = operand->at,
				     .to = tsr_draft_register(draft, true, sizeof(char *)) };

	if (!operand->at) {
		action.kind = TSR_ACT_POINT;
		action.a = operand->view->binding;
		action.wide = operand->view->offset * operand->size;
	}
	tsr_draft_add(draft, true, action, 0);
	return action.to;
}

/* Gives @action index @number. One that is in a binding is read just once, into a register. */
static void add_index(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		      uint32_t number, struct tsr_action *action)
{
	struct tsr_routine_operand source = source_of(operand, draft, number);

	action->index_type = source.view->type;
	action->b = source.at;
	action->c = (int32_t)indices_of(operand)[number].limit;
	action->d = (int32_t)indices_of(operand)[number].stride * operand->size;
	if (source.at)
		return;
	action->b = tsr_draft_register(draft, source.steady, source.size);
	tsr_draft_add(draft, source.steady,
		      (struct tsr_action){ TSR_ACT_GET,
					   { TSR_NO_INDEX },
					   source.size,
					   action->b,
					   .a = point(&source, draft) },
		      0);
}

/* A register that points at the first element, after the indices from @first on. */
static uint32_t aim(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		    uint32_t first)
{
	uint32_t pointer = point(operand, draft);

	for (uint32_t i = first; i < operand->view->num_indices; i++) {
		struct tsr_action action = { TSR_ACT_AIM, .a = pointer };

		add_index(operand, draft, i, &action);
		pointer = action.to = tsr_draft_register(draft, operand->steady, sizeof(char *));
		tsr_draft_add(draft, operand->steady, action, 0);
	}
	return pointer;
}

/* The offset of each lane, in elements. Padding repeats the last. */
static void list_lanes(const struct tsr_routine_operand *operand, int32_t *offsets, int32_t count)
{
	for (int32_t i = 0; i < count; i++)
		offsets[i] = (int32_t)offset_along(operand, LANES,
						   tsr_least(i, operand->domain->lanes - 1));
}

/* The same for each element of the registers that the value takes. Returns how many those are. */
static int32_t list_elements(const struct tsr_routine_operand *operand, int32_t *offsets)
{
	int32_t height = tsr_height(operand->domain, operand->varies);
	int32_t width = tsr_width(operand->domain, operand->varies);

	list_lanes(operand, offsets, width);
	for (int32_t i = 1; i < height; i++) {
		int32_t line = (int32_t)offset_along(operand, LINES, i);

		for (int32_t j = 0; j < width; j++)
			offsets[i * width + j] = line + offsets[j];
	}
	return height * width;
}

static void load_iota(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		      uint32_t to, const int32_t *offsets, size_t count)
{
	struct tsr_action action = { TSR_ACT_INITIALIZE, .to = to, .b = count * operand->size };
	char *data = tsr_draft_data(draft, action.b, &action.c);

	for (size_t i = 0; data && i < count; i++) {
		int64_t value = operand->view->offset + offsets[i];

		memcpy(data + i * operand->size, &value, operand->size);
	}
	tsr_draft_add(draft, true, action, action.b / TSR_WIDEST_VECTOR);
}

/* Makes one vector of the elements at @offsets. False if they are too far apart. */
static bool plan_shuffle(const struct tsr_routine_operand *operand, const int32_t *offsets,
			 struct tsr_shuffle *shuffle)
{
	const int32_t words = operand->size / 4, count = TSR_WIDEST_VECTOR / operand->size;
	int64_t first = offsets[0];

	for (int32_t i = 1; i < count; i++)
		first = tsr_least(first, offsets[i]);
	/* What was just stored can be loaded at once only from the same place. */
	shuffle->from = (operand->at + first * operand->size) & -TSR_WIDEST_VECTOR;
	for (int32_t i = 0; i < count * words; i++) {
		int64_t at = operand->at + (int64_t)offsets[i / words] * operand->size;

		if (at + operand->size - shuffle->from > TSR_SHUFFLE_WINDOW)
			return false;
		shuffle->words[i] = (at - shuffle->from) / 4 + i % words;
	}
	return true;
}

static bool load_by_shuffles(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
			     uint32_t to, const int32_t *offsets, size_t count)
{
	struct tsr_shuffle shuffles[TSR_ROUTINE_ELEMENTS * 8 / TSR_WIDEST_VECTOR], *data;
	const size_t each = TSR_WIDEST_VECTOR / operand->size;
	struct tsr_action action = { TSR_ACT_SHUFFLE, .to = to, .b = count / each };

	if (!operand->at || operand->view->num_indices || operand->size < 4)
		return false;
	for (size_t i = 0; i < action.b; i++) {
		if (!plan_shuffle(operand, offsets + i * each, &shuffles[i]))
			return false;
	}
	data = tsr_draft_data(draft, action.b * sizeof(*data), &action.c);
	if (data)
		memcpy(data, shuffles, action.b * sizeof(*data));
	tsr_draft_add(draft, operand->steady, action, 2L * action.b);
	return true;
}

static void load_by_table(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
			  uint32_t to)
{
	int32_t offsets[TSR_ROUTINE_ELEMENTS] = { 0 }, count = list_elements(operand, offsets),
		*data;
	struct tsr_action action = { TSR_ACT_PICK, .bytes = operand->size, .to = to, .b = count };

	if (operand->view->binding == TSR_ISA_IOTA) {
		load_iota(operand, draft, to, offsets, count);
	} else if (!load_by_shuffles(operand, draft, to, offsets, count)) {
		action.a = aim(operand, draft, 0);
		data = tsr_draft_data(draft, count * sizeof(*data), &action.c);
		for (int32_t i = 0; data && i < count; i++)
			data[i] = offsets[i] * operand->size;
		tsr_draft_add(draft, operand->steady, action, count / 2);
	}
}

static struct tsr_action move_scalar(uint32_t to, uint32_t from, int size)
{
	return size == 4 ?
		       (struct tsr_action){ TSR_ACT_WORD, { TSR_FORM_MOVE_32 }, .to = to, from } :
		       (struct tsr_action){ TSR_ACT_SCALAR, { TSR_FORM_MOVE_64 }, .to = to, from };
}

/* Whether one action moves all of it, and so can apply the first index too. */
static bool is_one_piece(const struct tsr_routine_operand *operand)
{
	return !operand->varies ||
	       (operand->varies == TSR_ALONG_LANES && tsr_operand_is_plain(operand));
}

static void load_piece(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		       uint32_t to)
{
	struct tsr_action action = { TSR_ACT_GET, { TSR_NO_INDEX }, operand->size, .to = to };

	if (operand->varies) {
		action.kind = TSR_ACT_GET_LINE;
		action.bytes *= operand->domain->lanes;
		action.masks[1] = operand->domain->pitch * operand->size;
	}
	action.a = aim(operand, draft, 1);
	if (operand->view->num_indices)
		add_index(operand, draft, 0, &action);
	tsr_draft_add(draft, operand->steady, action, action.bytes / TSR_WIDEST_VECTOR);
}

static void load_lines(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		       uint32_t to)
{
	bool along = operand->varies & TSR_ALONG_LANES;
	struct tsr_action action = {
		.kind = along ? TSR_ACT_READ : TSR_ACT_SPREAD_LINES,
		.bytes = (along ? operand->domain->lanes : 1) * operand->size,
		.to = to,
		.a = aim(operand, draft, 0),
		.b = operand->domain->lines,
		.c = operand->strides[LINES],
		.d = tsr_width(operand->domain, operand->varies) * operand->size,
	};

	tsr_draft_add(draft, operand->steady, action,
		      action.b * tsr_pieces(action.d, TSR_WIDEST_VECTOR));
}

static bool is_word_in_register(const struct tsr_routine_operand *operand)
{
	return !operand->varies && operand->size >= 4 && tsr_operand_is_register(operand, false);
}

void tsr_operand_load(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		      uint32_t to)
{
	if (operand->view->binding == TSR_ISA_IOTA && !operand->varies)
		tsr_draft_add(
			draft, true,
			(struct tsr_action){ TSR_ACT_SET, .to = to, .wide = operand->view->offset },
			0);
	else if (is_word_in_register(operand))
		tsr_draft_add(draft, operand->steady, move_scalar(to, operand->at, operand->size),
			      0);
	else if (operand->view->binding == TSR_ISA_IOTA ||
		 (operand->varies && !tsr_operand_is_plain(operand)))
		load_by_table(operand, draft, to);
	else if (is_one_piece(operand))
		load_piece(operand, draft, to);
	else
		load_lines(operand, draft, to);
}

/* A chunk of narrow copies does not fill a vector, so a narrow line may have to go by a table. */
static bool is_stored_in_one_piece(const struct tsr_routine_operand *operand)
{
	return is_one_piece(operand) && (!operand->varies || operand->size >= 4);
}

void tsr_operand_aim(struct tsr_routine_operand *operand, struct tsr_draft *draft)
{
	if (is_stored_in_one_piece(operand) && !operand->at && operand->view->num_indices)
		operand->index = source_of(operand, draft, 0).at;
	if (operand->view->num_indices)
		operand->pointer = aim(operand, draft, operand->index ? 1 : 0);
}

static void store_by_table(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
			   struct tsr_action action, uint8_t varies)
{
	int32_t lanes = operand->varies & TSR_ALONG_LANES ? operand->domain->lanes : 1;
	int32_t lines = (int32_t)action.b, lane = varies & TSR_ALONG_LANES ? operand->size : 0;
	int32_t offsets[TSR_ROUTINE_ELEMENTS];
	struct tsr_placing *data;

	action.kind = TSR_ACT_PLACE;
	action.bytes = operand->size;
	action.b *= lanes;
	data = tsr_draft_data(draft, action.b * sizeof(*data), &action.c);
	list_lanes(operand, offsets, lanes);
	for (int32_t i = 0; data && i < lines; i++) {
		int32_t line = (int32_t)offset_along(operand, LINES, i);

		for (int32_t j = 0; j < lanes; j++)
			*data++ = (struct tsr_placing){ (line + offsets[j]) * operand->size,
							action.a + i * action.d + j * lane };
	}
	tsr_draft_add(draft, false, action, action.b / 2);
}

void tsr_operand_store(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		       uint32_t from, uint8_t varies)
{
	const struct tsr_domain *domain = operand->domain;
	struct tsr_action action = { TSR_ACT_PUT, { TSR_NO_INDEX }, operand->size, .a = from };
	int32_t lines = tsr_height(domain, operand->varies);

	if (is_word_in_register(operand)) {
		tsr_draft_add(draft, false, move_scalar(operand->at, from, operand->size), 0);
		return;
	}
	action.to = operand->pointer ?: point(operand, draft);
	if (operand->varies) {
		action.kind = TSR_ACT_PUT_LINE;
		action.bytes *= domain->lanes;
		action.masks[0] = varies & TSR_ALONG_LANES ? TSR_MASK_ALL : 0;
		if (operand->whole && lines == 1)
			action.bytes = tsr_whole(action.bytes, TSR_WIDEST_VECTOR);
	}
	if (operand->index)
		add_index(operand, draft, 0, &action);
	if (!is_stored_in_one_piece(operand)) {
		action.kind = TSR_ACT_WRITE;
		action.b = lines;
		action.c = operand->strides[LINES];
		action.d = varies & TSR_ALONG_LINES ? tsr_width(domain, varies) * operand->size : 0;
		if (!operand->even || operand->strides[LANES] != operand->size ||
		    (!action.masks[0] && operand->size < 4)) {
			store_by_table(operand, draft, action, varies);
			return;
		}
	}
	tsr_draft_add(draft, false, action, lines * tsr_pieces(action.bytes, TSR_WIDEST_VECTOR));
}
