// SPDX-License-Identifier: MIT
/* The loader: verifies code, and has an engine plan each instruction. */
#include "core/program.h"

#include "core/verify.h"
#include "engines/count.h"
#include "engines/routine/routine.h"
#include "engines/stock.h"
#include "engines/types.h"

/* One call of tsr_fw_program_prepare() gets through about this many bytes of code. */
#define PORTION (16 << 10)

struct loaded {
	struct tsr_fw_program program;
	struct tsr_fw_arena arena; /* holds this struct too */
	void *code;
	struct tsr_fw_verifier verifier;
	struct tsr_job *jobs;
	uint32_t planned; /* instructions */
	struct tsr_routine_maker maker;
};

static enum tsr_verdict plan_instr(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	for (; engines; engines = engines->next) {
		tsr_planner *plan = engines->plan[task->instr->op];
		enum tsr_verdict verdict = plan ? plan(engines, task, job) : TSR_DECLINED;

		/* A port's planner may have started from a stock job, but it is the port's now. */
		if (plan != tsr_engine_loop && plan != tsr_engine_copy)
			job->simd = NULL;
		if (verdict == TSR_PLANNED && task->workspace_size > TSR_ISA_MAX_EXTENT)
			return TSR_PLAN_TOO_LARGE;
		if (verdict != TSR_DECLINED)
			return verdict;
		*job = (struct tsr_job){ 0 };
		task->workspace_size = 0;
	}
	/* A composite needs no engine, since its decomposition follows it. */
	return task->instr->op == TSR_ISA_COMPOSITE ? TSR_PLANNED : TSR_DECLINED;
}

/* Returns the flaw, if any. Lack of memory is left marked in the arena. */
static int plan_next(struct loaded *loaded, const struct tsr_engines *engines)
{
	const struct tsr_isa_tables *code = &loaded->verifier.code;
	const struct tsr_isa_instr *instr = &code->instrs[loaded->planned];
	struct tsr_task task = {
		.instr = instr,
		.operands = code->views + instr->first_view,
		.kernel = code->vops + instr->first_vop,
		.views = code->views,
		.dims = code->dims,
		.indices = code->indices,
		.arena = &loaded->arena,
	};
	enum tsr_verdict verdict = TSR_PLANNED;

	if (instr->op >= TSR_ISA_COMPOSITE)
		verdict = plan_instr(engines, &task, &loaded->jobs[loaded->planned]);
	if (verdict == TSR_PLAN_NO_MEMORY)
		loaded->arena.failed = true;
	else if (verdict != TSR_PLANNED)
		return verdict == TSR_DECLINED ? TSR_ISA_FLAW_INSTR : TSR_ISA_FLAW_TOO_LARGE;
	if (loaded->arena.total > TSR_FW_MAX_PLAN_SIZE(loaded->verifier.size))
		return TSR_ISA_FLAW_TOO_LARGE;
	if (task.workspace_size > loaded->program.workspace_size)
		loaded->program.workspace_size = task.workspace_size;
	loaded->planned++;
	return 0;
}

static struct tsr_hw_fault refusal(int flaw, uint32_t where)
{
	return (struct tsr_hw_fault){ flaw ? TSR_HW_BAD_PROGRAM : TSR_HW_NO_MEMORY, where, flaw };
}

struct tsr_fw_program *tsr_fw_program_create(struct tsr_fw_heap *heap, void *code, size_t size,
					     struct tsr_hw_fault *fault)
{
	struct tsr_fw_arena arena = { .heap = heap };
	struct tsr_fw_verifier verifier;
	const struct tsr_isa_tables *tables = &verifier.code;
	int flaw = tsr_fw_verify_begin(&verifier, code, size);
	struct loaded *loaded = flaw ? NULL : tsr_fw_arena_alloc(&arena, sizeof(*loaded));
	struct tsr_job *jobs =
		loaded ? tsr_fw_arena_alloc(&arena, tables->header->num_instrs * sizeof(*jobs)) :
			 NULL;
	const struct tsr_routine **routines =
		jobs ? tsr_fw_arena_alloc(&arena, tables->header->num_instrs * sizeof(void *)) :
		       NULL;

	if (!routines) {
		*fault = refusal(flaw, TSR_HW_NOWHERE);
		tsr_fw_arena_free(&arena);
		heap->free(heap, code);
		return NULL;
	}
	*loaded =
		(struct loaded){ .arena = arena, .code = code, .verifier = verifier, .jobs = jobs };
	loaded->program =
		(struct tsr_fw_program){ .code = *tables, .jobs = jobs, .routines = routines };
	loaded->maker = (struct tsr_routine_maker){
		.code = &loaded->program.code,
		.jobs = jobs,
		.arena = &loaded->arena,
		.arena_limit = TSR_FW_MAX_PLAN_SIZE(size),
		.routines = routines,
		.left = tables->header->num_instrs,
		.earliest = UINT32_MAX,
	};
	return &loaded->program;
}

bool tsr_fw_program_prepare(struct tsr_fw_program *program, const struct tsr_engines *engines,
			    struct tsr_hw_fault *fault)
{
	struct loaded *loaded = (struct loaded *)program;
	struct tsr_fw_verifier *verifier = &loaded->verifier;

	*fault = (struct tsr_hw_fault){ TSR_HW_OK, TSR_HW_NOWHERE, 0 };
	for (uint64_t done = 0; done < PORTION;) {
		uint64_t before = verifier->unshared;
		uint32_t where = TSR_HW_NOWHERE;
		int flaw = 0;

		if (verifier->checked < verifier->total) {
			flaw = tsr_fw_verify_next(verifier, &where);
			done += sizeof(struct tsr_isa_view) + verifier->unshared - before;
		} else if (loaded->planned < program->code.header->num_instrs) {
			where = loaded->planned;
			done += tsr_fw_unshared_size(&verifier->code, &program->code.instrs[where]);
			flaw = plan_next(loaded, engines);
		} else if (loaded->maker.left) {
			done += tsr_routine_make_next(&loaded->maker) * sizeof(struct tsr_isa_vop);
		} else {
			return true;
		}
		if (flaw || loaded->arena.failed) {
			*fault = refusal(flaw, flaw ? where : TSR_HW_NOWHERE);
			return true;
		}
	}
	return false;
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
		const struct tsr_isa_view *view = &program->code.views[instr->first_view + i];
		uint32_t scalars = view->num_indices;
		int64_t position = view->offset;

		if (scalars &&
		    instr->op == (i < instr->num_inputs ? TSR_ISA_GATHER : TSR_ISA_SCATTER))
			scalars = 0;
		for (uint32_t j = 0; j < scalars; j++) {
			const struct tsr_isa_index *index =
				&program->code.indices[view->first_index + j];
			const struct tsr_isa_view *source = &program->code.views[index->view];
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
	const struct tsr_isa_view *dense = &program->code.views[view];
	uint64_t size = tsr_elements[dense->type].size;

	for (uint32_t i = 0; i < dense->rank; i++)
		size *= program->code.dims[dense->first_dim + i].size;
	return size;
}
