/* SPDX-License-Identifier: MIT */
/*
 * Compiled programs. A program is immutable and belongs to no device, so threads and devices may
 * share one. Whatever a query returns lives as long as the program. The structs that queries point
 * to may grow at their end.
 */
#ifndef TESSERA_PROGRAM_H
#define TESSERA_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>
#include <tessera/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most replicas times partitions. */
#define TSR_MAX_PARTICIPANTS 1024

struct tsr_program;

enum tsr_compile_flags {
	TSR_COMPILE_NO_OPTIMIZE = 1 << 0, /* no folding, simplifying, fusing or reuse of memory */
	TSR_COMPILE_NO_CACHE = 1 << 1,
	TSR_COMPILE_CHOOSE_LAYOUTS = 1 << 2, /* "auto" wherever no layout is stated */
};

/* @text is the program after the pass if print_after asked for it, and otherwise NULL. */
typedef void tsr_pass_fn(void *context, const char *pass, uint64_t nanoseconds, const char *text);

/* Zero is the default of each field. A .tsr file has its own function, layouts and counts. */
struct tsr_compile_options {
	size_t size; /* sizeof(struct tsr_compile_options) */
	uint64_t flags;
	const char *source_name; /* for messages; by default the path, or "program" */
	const char *function; /* by default "main", or else the only public function */

	/* By default mhlo.num_replicas and mhlo.num_partitions of the module, or else 1. */
	size_t replicas;
	size_t partitions;

	/*
	 * By position: a layout such as "{0,1:T(8,128)}", or "auto" to have the compiler choose.
	 * Where an entry is NULL or missing, mhlo.layout_mode decides, or else it is row-major.
	 */
	const char *const *arg_layouts;
	size_t arg_layout_count;
	const char *const *result_layouts;
	size_t result_layout_count;

	/* Called after each pass, in the caller's thread. It bypasses the cache. */
	tsr_pass_fn *after_pass;
	void *context;
	const char *print_after; /* the name of a pass, or "all" */
};

/*
 * These take StableHLO text, VHLO bytecode or a .tsr file, told apart by content. @data is not
 * needed after the call, and @options may be NULL. The caller releases the program.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_program_compile(const void *data, size_t size, const struct tsr_compile_options *options,
		    struct tsr_program **program);
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_program_open(const char *path,
							  const struct tsr_compile_options *options,
							  struct tsr_program **program);

/* Returns @program. */
TSR_API struct tsr_program *tsr_program_retain(struct tsr_program *program);
TSR_API void tsr_program_release(struct tsr_program *program);

/* Writes a .tsr file, which appears whole or not at all. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_program_save(const struct tsr_program *program,
							  const char *path);

/* The bytes of that file, which the caller passes to free(). */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_program_serialize(const struct tsr_program *program,
							       void **data, size_t *size);

/* Tuples are flattened in order, and tokens are left out of all but their own counts. */
struct tsr_program_info {
	const char *name; /* the module's, or else the function's */
	size_t arg_count;
	size_t result_count;
	size_t channel_count;
	size_t instruction_count;
	size_t token_arg_count;
	size_t token_result_count;

	/*
	 * It runs on replicas * partitions devices, each with the arguments and results above. The
	 * participant numbered replica * partitions + partition is one of them.
	 */
	size_t replicas;
	size_t partitions;

	/* Bytes of device memory, besides the arguments and results. */
	uint64_t code_size;
	uint64_t constant_size;
	uint64_t scratch_size; /* for each launch that is running */
};

/* An argument or a result. */
struct tsr_parameter {
	const char *name; /* the source's, or else "arg0", "result0", ... */
	const struct tsr_shape *shape;

	/* The result that takes this argument's memory, or the other way round; or -1. */
	int64_t alias;

	size_t position; /* among the function's arguments or results, with the tokens counted */
};

enum tsr_channel_kind {
	TSR_CHANNEL_INFEED = 1,
	TSR_CHANNEL_OUTFEED = 2,
	TSR_CHANNEL_SEND = 3, /* from the program to the host */
	TSR_CHANNEL_RECV = 4,
};

/* There is one for each distinct kind, id and item type, in the order of the source. */
struct tsr_channel_info {
	enum tsr_channel_kind kind;
	int64_t id; /* the channel handle of a send or recv; 0 for a feed */
	size_t tensor_count; /* in one item; may be 0 */
	const struct tsr_shape *const *shapes;
};

TSR_API const struct tsr_program_info *tsr_program_info(const struct tsr_program *program);

/* These return NULL for an index past the end. */
TSR_API const struct tsr_parameter *tsr_program_arg(const struct tsr_program *program,
						    size_t index);
TSR_API const struct tsr_parameter *tsr_program_result(const struct tsr_program *program,
						       size_t index);
TSR_API const struct tsr_channel_info *tsr_program_channel(const struct tsr_program *program,
							   size_t index);

/*
 * One line about an instruction, and the place that it came from, such as "step.mlir:12:5 (from
 * train.py:40:9)". Both are meant for people, and may change. They return as snprintf() does, and
 * write an empty string for an index past the end.
 */
TSR_API size_t tsr_program_instruction_text(const struct tsr_program *program, size_t index,
					    char *text, size_t size);
TSR_API size_t tsr_program_instruction_location(const struct tsr_program *program, size_t index,
						char *text, size_t size);

/* Counts for the whole process. The cache's folder is TESSERA_CACHE_DIR. */
struct tsr_cache_stats {
	size_t size; /* set by the caller to sizeof(struct tsr_cache_stats) */
	uint64_t memory_hits;
	uint64_t disk_hits;
	uint64_t misses;
	uint64_t failures; /* entries that were damaged, or could not be written */
	uint64_t hit_ns; /* spent on finding and loading programs */
	uint64_t miss_ns; /* spent on compiling and storing them */
};

TSR_API void tsr_cache_stats(struct tsr_cache_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
