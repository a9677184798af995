/* SPDX-License-Identifier: MIT */
/* Building a program of one instruction on random views, and running it on every engine. */
#ifndef TSR_TESTS_ENGINES_RIG_H
#define TSR_TESTS_ENGINES_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../whole_program.h"
#include "engines/types.h"

#define RIG_VIEWS 160
#define RIG_FIRST_OPERAND 16 /* the views before it are for indices */
#define RIG_RANK 8
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct shape {
	int rank;
	int64_t sizes[RIG_RANK];
};

enum layout {
	LAYOUT_DENSE,
	LAYOUT_ANY, /* permuted, reversed or with gaps, but no element twice */
	LAYOUT_INPUT, /* or with broadcasts and overlaps, or an iota */
	LAYOUT_MEMORY, /* the same, but not an iota */
};

/* Each binding is exactly as large as it says, so that a sanitizer sees any stray access. */
struct rig {
	struct tsr_isa_header header;
	struct tsr_isa_instr instr;
	struct tsr_isa_binding bindings[RIG_VIEWS];
	struct tsr_isa_view views[RIG_VIEWS];
	struct tsr_isa_dim dims[RIG_VIEWS * RIG_RANK];
	struct tsr_isa_index indices[RIG_VIEWS];
	struct tsr_isa_vop vops[TSR_ISA_MAX_KERNEL_OPS + 1];
	char *memory[RIG_VIEWS];
	uint8_t types[RIG_VIEWS]; /* of each binding */
	uint32_t num_index_views;
	uint64_t seed;
	uint64_t random;
	double tolerance; /* for floats, as a share of the binding's largest; zero for the same bits */
	bool unspecified; /* the values need only be the same in every order of slices */
	bool by_routine; /* set if rig_check() could run one */
	bool churn; /* the workspace is scrambled between slices, so the values may be anything */
};

/* Starts afresh. There is one rig, which keeps its memory until the next start or the exit. */
struct rig *rig_start(enum tsr_isa_op op, uint64_t seed);
int64_t rig_below(struct rig *rig, int64_t limit);
/* Appends @rank dimensions with about @elements in all, or fewer. */
void rig_grow(struct rig *rig, struct shape *shape, int rank, int64_t elements);
struct shape shape_join(struct shape a, const struct shape *b);
struct shape shape_of(const struct rig *rig, const struct tsr_isa_view *view);
int64_t shape_size(const struct shape *shape, int first, int end);

/* These add an operand in a new binding, which is filled with small whole numbers. */
struct tsr_isa_view *rig_input(struct rig *rig, int type, const struct shape *shape,
			       enum layout how);
struct tsr_isa_view *rig_output(struct rig *rig, int type, const struct shape *shape,
				enum layout how);
/* Adds an output that is the same view as an input. */
void rig_in_place(struct rig *rig, const struct tsr_isa_view *input);
/* Adds an index to the newest @view that has any, and enlarges its binding to suit. */
void rig_index(struct rig *rig, struct tsr_isa_view *view, uint32_t source, int64_t limit,
	       int64_t stride);
/* Gives the binding of @view exactly this many elements, and fills it anew. */
void rig_resize(struct rig *rig, const struct tsr_isa_view *view, int64_t elements);
/* Adds a view for indices, some of which are outside 0..@limit, and returns its number. */
uint32_t rig_index_view(struct rig *rig, const struct shape *shape, int64_t limit);
/* Fills the binding of @view with numbers from @low to @high, whole if its type is. */
void rig_fill(struct rig *rig, const struct tsr_isa_view *view, double low, double high);

uint16_t rig_vop(struct rig *rig, int code, int type, int a, int b, int c, uint64_t imm);
uint16_t rig_take(struct rig *rig, int type, int input);
uint16_t rig_constant(struct rig *rig, int type, double value);
uint16_t rig_binary(struct rig *rig, int code, int a, int b);
void rig_give(struct rig *rig, int value, int output);

extern struct tsr_fw_heap rig_heap;
/* With the instruction @copies times over. */
void *rig_code(struct rig *rig, uint32_t copies, size_t *size);
/* The same, and then a jump back to the first. */
void *rig_loop_code(struct rig *rig, uint32_t copies, size_t *size);
struct tsr_fw_program *rig_load(struct rig *rig, const struct tsr_engines *engines,
				struct tsr_hw_fault *fault);

/* The stock engines that run here, and last their source at the width of AVX-512. Then NULL. */
const struct tsr_engines *rig_engines(size_t index);
/* Runs on the rig's own memory. */
void rig_run(struct rig *rig, const struct tsr_engines *engines, bool shuffled);
/* The instruction in an endless loop. NULL unless a routine does it. */
struct tsr_fw_program *rig_load_routine(struct rig *rig, const struct tsr_engines *engines);
/* One trip of that, on the rig's own memory. */
void rig_run_routine(struct rig *rig, const struct tsr_fw_program *program);
/*
 * Compares every engine with the reference, with itself when its slices are shuffled, and with a
 * routine.
 */
void rig_check(struct rig *rig);

#endif
