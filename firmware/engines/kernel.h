/* SPDX-License-Identifier: MIT */
/*
 * A kernel, compiled to steps that each work on a whole tile. A value that is the same along lines
 * or along lanes is held, and computed, only once for them.
 */
#ifndef TSR_ENGINES_KERNEL_H
#define TSR_ENGINES_KERNEL_H

#include "engines/chain.h"
#include "engines/matrix.h"
#include "engines/slicing.h"

/* A frame takes at most this much from the start of the scratch memory. */
#define TSR_FRAME_SIZE ((size_t)5 << 18)
#define TSR_FRAME_SPILLS ((int64_t)TSR_SPILLS * TSR_SPILL_SIZE)

enum tsr_along {
	TSR_ALONG_LINES = 1,
	TSR_ALONG_LANES = 2,
	TSR_ALONG_BOTH = 3,
};

/*
 * When a step runs. A reduction's result is known one pass over the row after its operand. Where a
 * tile holds whole rows, running all the steps in order does every pass at once.
 */
#define TSR_WHEN_ONCE 1u /* in each frame, for what does not vary at all */
#define TSR_WHEN_AFTER 2u /* the outputs that have one value for a row */
#define TSR_WHEN_BEFORE(pass) (4u << (pass)) /* the values that do not vary along the row */
#define TSR_WHEN_DURING(pass) (4u << (TSR_ISA_MAX_REDUCE_DEPTH + 1 + (pass)))
#define TSR_WHEN_WHOLE (~TSR_WHEN_ONCE)

enum tsr_step_kind {
	TSR_STEP_MAP,
	TSR_STEP_LOAD,
	TSR_STEP_STORE,
	TSR_STEP_CONSTANT,
	TSR_STEP_GIVEN,
	TSR_STEP_REDUCE,
	TSR_STEP_LOOKUP,
};

#define TSR_NO_OPERAND 0xff
#define TSR_NO_LINK 0xff

struct tsr_step {
	union {
		tsr_map_fn *map; /* of a reduction: what combines two results */
		tsr_table_fn *deposit; /* of a store, or NULL; its second operand is the position */
	};
	union {
		uint64_t bits; /* of a constant; or a TSR_TABLE() */
		tsr_map_fn *across; /* of a reduction: what combines the part of a row in a tile */
		const struct tsr_chain *chain; /* of a map: one that starts with it, or NULL */
	};
	uint32_t when;
	uint32_t offset; /* of its register in the frame */
	uint16_t from[3]; /* earlier steps */
	uint16_t slot; /* the shared register that it uses, if it does */
	uint8_t kind;
	uint8_t size; /* of an element */
	uint8_t varies; /* enum tsr_along */
	uint8_t level; /* the passes that must end before its value is known */
	uint8_t operand; /* what it loads or stores; for a map, an output that it may write itself */
	uint8_t link; /* its operation in a chain */
	uint8_t uses; /* the steps that read it, up to 255 */
	bool unwritten; /* its chain keeps it out of its register */
	bool continues; /* the chain of the step before */
	bool lone; /* only one operation uses it */
	bool may_repeat; /* a load that varies along lanes, but not within most tiles */
	bool bare; /* a load that no arithmetic uses, and that so needs no whole chunks */
	bool copy; /* a load that may not use memory in place */
};

static inline bool tsr_step_has_operands(const struct tsr_step *step)
{
	return step->kind == TSR_STEP_MAP || step->kind == TSR_STEP_STORE ||
	       step->kind == TSR_STEP_REDUCE || step->kind == TSR_STEP_LOOKUP;
}

struct tsr_kernel {
	const struct tsr_simd *simd;
	struct tsr_step *steps;
	uint32_t num_steps;
	uint32_t num_slots; /* registers that steps share */
	uint32_t num_busy; /* those of them that are likely to be written */
	uint32_t num_kept; /* registers that last for a whole row */
	uint32_t num_reductions;
	uint32_t num_passes; /* over the row; at least one */
	uint32_t depth; /* the passes that reduce */
	uint32_t widest; /* element, in bytes */
	uint32_t slot_size; /* bytes; the first slot is for the use of reductions */
	uint32_t slots_offset;
	uint32_t pitch; /* that a frame starts with */
	int64_t cost; /* for one element */
	uint8_t row; /* enum tsr_along, or zero */
	bool prefetch;
};

struct tsr_kernel_source {
	const struct tsr_isa_vop *vops;
	uint32_t num_vops;
	uint32_t num_inputs;
	uint32_t num_outputs;
	const struct tsr_matrix *matrices; /* inputs and then outputs */
	const struct tsr_isa_view *views; /* the same; if NULL, any output may be any input */
	uint8_t row; /* the way that reductions go, if there is a row */
	bool given; /* input 0 is not loaded: it is the frame's @given */
};

/* The state of a kernel in one slice. */
struct tsr_frame {
	const struct tsr_kernel *kernel;
	const struct tsr_matrix *matrices;
	char *const *bases;
	char *memory; /* has a grid for the value of each step, the spills, and the registers */
	struct tsr_grid given;
	int64_t pitch; /* lanes between lines of a register; with no row, any that fits the slots */
	bool again; /* reductions go on from an earlier tile */
};

/* False if memory ran out. */
bool tsr_kernel_compile(struct tsr_kernel *kernel, const struct tsr_simd *simd,
			struct tsr_fw_arena *arena, const struct tsr_kernel_source *source);

/*
 * The elements, in whole chunks, of a tile whose registers take about @cache bytes. It is less if a
 * frame cannot hold that, or a slice would take too long.
 */
int64_t tsr_kernel_capacity(const struct tsr_kernel *kernel, int64_t cache);

/* Places the registers for tiles of up to this size, which with whole chunks is in capacity. */
void tsr_kernel_fit(struct tsr_kernel *kernel, int64_t lines, int64_t lanes);

/* What suits the first-level cache. */
#define TSR_KERNEL_CACHE (20 << 10)

void tsr_frame_run(const struct tsr_frame *frame, const struct tsr_tile *tile, uint32_t when);

static inline struct tsr_frame tsr_frame_start(const struct tsr_kernel *kernel,
					       const struct tsr_matrix *matrices,
					       char *const *bases, char *scratch)
{
	struct tsr_frame frame = { kernel, matrices, bases, scratch, { 0 }, kernel->pitch, false };

	tsr_frame_run(&frame, &(struct tsr_tile){ 0, 0, 1, 1 }, TSR_WHEN_ONCE);
	return frame;
}

/* Points the value of step @index at its own register, and returns it. */
struct tsr_grid *tsr_frame_register(const struct tsr_frame *frame, uint32_t index);

#endif
