// SPDX-License-Identifier: MIT
/* The loader: verifies code, and has an engine plan each instruction. */
#include "core/program.h"

#include "core/verify.h"
#include "engines/count.h"
#include "engines/table.h"
#include "engines/types.h"

struct loaded {
	struct tsr_fw_program program;
	struct tsr_fw_arena arena; /* holds this struct too */
	void *code;
};

static enum tsr_verdict plan_instr(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	enum tsr_verdict verdict = TSR_DECLINED;

	for (; engines && verdict == TSR_DECLINED; engines = engines->next) {
		tsr_planner *plan = engines->plan[task->instr->op];

		*job = (struct tsr_job){ 0 };
		task->workspace_size = 0;
		if (plan)
			verdict = plan(engines, task, job);
	}
	if (verdict == TSR_PLANNED && task->workspace_size > TSR_ISA_MAX_EXTENT)
		return TSR_PLAN_TOO_LARGE;
	return verdict;
}

/* Returns the flaw, if any. Lack of memory is left marked in the arena. */
static int plan_all(struct tsr_fw_program *program, struct tsr_fw_arena *arena,
		    const struct tsr_engines *engines, const struct tsr_fw_code *code,
		    uint32_t *where)
{
	struct tsr_job *jobs = tsr_fw_arena_alloc(arena, code->header->num_instrs * sizeof(*jobs));

	*program = (struct tsr_fw_program){
		.header = code->header,
		.bindings = code->bindings,
		.instrs = code->instrs,
		.views = code->views,
		.dims = code->dims,
		.indices = code->indices,
		.jobs = jobs,
	};
	for (uint32_t i = 0; !arena->failed && i < code->header->num_instrs; i++) {
		const struct tsr_isa_instr *instr = &code->instrs[i];
		struct tsr_task task = {
			.instr = instr,
			.operands = code->views + instr->first_view,
			.kernel = code->vops + instr->first_vop,
			.views = code->views,
			.dims = code->dims,
			.indices = code->indices,
			.arena = arena,
		};
		enum tsr_verdict verdict;

		if (instr->op < TSR_ISA_COPY)
			continue;
		verdict = plan_instr(engines, &task, &jobs[i]);
		if (verdict == TSR_PLAN_NO_MEMORY) {
			arena->failed = true;
		} else if (verdict != TSR_PLANNED) {
			*where = i;
			return verdict == TSR_DECLINED ? TSR_ISA_FLAW_INSTR :
							 TSR_ISA_FLAW_TOO_LARGE;
		}
		if (task.workspace_size > program->workspace_size)
			program->workspace_size = task.workspace_size;
	}
	return 0;
}

struct tsr_fw_program *tsr_fw_program_load(struct tsr_fw_heap *heap,
					   const struct tsr_engines *engines, void *code,
					   size_t size, struct tsr_hw_fault *fault)
{
	struct tsr_fw_arena arena = { .heap = heap };
	uint32_t where = TSR_HW_NOWHERE;
	struct tsr_fw_code tables;
	int flaw = tsr_fw_verify(&tables, code, size, &where);
	struct loaded *loaded = flaw ? NULL : tsr_fw_arena_alloc(&arena, sizeof(*loaded));

	if (loaded)
		flaw = plan_all(&loaded->program, &arena, engines, &tables, &where);
	if (loaded && !flaw && !arena.failed) {
		loaded->arena = arena;
		loaded->code = code;
		return &loaded->program;
	}
	*fault = (struct tsr_hw_fault){
		.status = flaw ? TSR_HW_BAD_PROGRAM : TSR_HW_NO_MEMORY,
		.where = where,
		.detail = flaw,
	};
	tsr_fw_arena_free(&arena);
	heap->free(heap, code);
	return NULL;
}

void tsr_fw_program_free(struct tsr_fw_heap *heap, struct tsr_fw_program *program)
{
	struct loaded *loaded = (struct loaded *)program;
	struct tsr_fw_arena arena;

	if (!program)
		return;
	arena = loaded->arena;
	heap->free(heap, loaded->code);
	tsr_fw_arena_free(&arena);
}

static char *element_at(char *const *bindings, const struct tsr_isa_view *view, int64_t position)
{
	return bindings[view->binding] + (position << tsr_elements[view->type].shift);
}

void tsr_fw_program_locate(const struct tsr_fw_program *program, const struct tsr_isa_instr *instr,
			   char *const *bindings, char **operands)
{
	for (int i = 0; i < instr->num_inputs + instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &program->views[instr->first_view + i];
		uint32_t scalars = view->num_indices;
		int64_t position = view->offset;

		if (scalars &&
		    instr->op == (i < instr->num_inputs ? TSR_ISA_GATHER : TSR_ISA_SCATTER))
			scalars = 0;
		for (uint32_t j = 0; j < scalars; j++) {
			const struct tsr_isa_index *index =
				&program->indices[view->first_index + j];
			const struct tsr_isa_view *source = &program->views[index->view];
			int64_t value = tsr_element_read_index(
				element_at(bindings, source, source->offset), source->type);

			position += tsr_within(value, 0, index->limit) * index->stride;
		}
		operands[i] =
			view->binding == TSR_ISA_IOTA ? NULL : element_at(bindings, view, position);
	}
}

uint64_t tsr_fw_program_view_size(const struct tsr_fw_program *program, uint32_t view)
{
	const struct tsr_isa_view *dense = &program->views[view];
	uint64_t size = tsr_elements[dense->type].size;

	for (uint32_t i = 0; i < dense->rank; i++)
		size *= program->dims[dense->first_dim + i].size;
	return size;
}
