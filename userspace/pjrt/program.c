// SPDX-License-Identifier: MIT
/* A compiled program, and what PJRT asks about it. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"

#define SAVED_MAGIC "TSRPJRT1"

/* A serialized program is this, its compile options, and a .tsr file. */
struct saved_head {
	char magic[sizeof(SAVED_MAGIC) - 1];
	uint64_t options_size;
};

typedef const struct tsr_parameter *parameter_fn(const struct tsr_program *program, size_t index);

static void free_signature(struct pjrt_signature *signature)
{
	for (size_t i = 0; signature->models && i < signature->count; i++)
		pjrt_buffer_destroy(signature->models[i]);
	free(signature->models);
	free(signature->layouts);
	free(signature->memory_kinds);
	free(signature->memory_kind_sizes);
	free(signature->types);
	free(signature->ranks);
	free(signature->dims);
}

static bool make_models(struct pjrt_signature *signature, const struct tsr_program *program,
			parameter_fn *get)
{
	size_t next = 0;

	signature->models = calloc(signature->count + 1, sizeof(void *));
	if (!signature->models)
		return false;
	for (size_t i = 0; i < signature->count; i++) {
		const struct tsr_parameter *tensor = get(program, next);
		bool is_token = !tensor || tensor->position != i;

		signature->models[i] = pjrt_buffer_create(NULL, is_token ? NULL : tensor->shape);
		if (!signature->models[i])
			return false;
		next += !is_token;
	}
	return true;
}

static bool make_lists(struct pjrt_signature *signature)
{
	size_t room = signature->count + 1, total_rank = 1;
	int64_t *dims;

	for (size_t i = 0; i < signature->count; i++)
		total_rank += (size_t)signature->models[i]->rank;
	signature->layouts = calloc(room, sizeof(*signature->layouts));
	signature->memory_kinds = calloc(room, sizeof(*signature->memory_kinds));
	signature->memory_kind_sizes = calloc(room, sizeof(*signature->memory_kind_sizes));
	signature->types = calloc(room, sizeof(*signature->types));
	signature->ranks = calloc(room, sizeof(*signature->ranks));
	signature->dims = calloc(total_rank, sizeof(*signature->dims));
	if (!signature->layouts || !signature->memory_kinds || !signature->memory_kind_sizes ||
	    !signature->types || !signature->ranks || !signature->dims)
		return false;

	dims = signature->dims;
	for (size_t i = 0; i < signature->count; i++) {
		const struct pjrt_buffer *model = signature->models[i];

		signature->layouts[i] = model->layout;
		signature->memory_kinds[i] = PJRT_MEMORY_KIND;
		signature->memory_kind_sizes[i] = strlen(PJRT_MEMORY_KIND);
		signature->types[i] = model->type;
		signature->ranks[i] = (size_t)model->rank;
		dims = mempcpy(dims, model->dims, signature->ranks[i] * sizeof(*dims));
	}
	return true;
}

static bool describe(struct pjrt_program *program)
{
	const struct tsr_program_info *info = tsr_program_info(program->program);

	for (size_t i = 0; i < info->channel_count; i++) {
		enum tsr_channel_kind kind = tsr_program_channel(program->program, i)->kind;

		program->has_infeed |= kind == TSR_CHANNEL_INFEED;
		program->has_outfeed |= kind == TSR_CHANNEL_OUTFEED;
	}
	program->arguments.count = info->arg_count + info->token_arg_count;
	program->results.count = info->result_count + info->token_result_count;
	return make_models(&program->arguments, program->program, tsr_program_arg) &&
	       make_models(&program->results, program->program, tsr_program_result) &&
	       make_lists(&program->arguments) && make_lists(&program->results);
}

static struct tsr_error *build(struct pjrt_program *program, struct pjrt_bytes code, bool is_source)
{
	const struct pjrt_options *options = &program->options;
	/* JAX has caches of its own, and compiles many programs that are not worth a file. */
	struct tsr_compile_options how = { .size = sizeof(how), .flags = TSR_COMPILE_NO_CACHE };

	if (options->partitions > 1 && !options->shardings.size)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"this program is sharded over %zu devices, and Tessera's Python package has not "
			"partitioned it: pip install the package, and leave it to load the plugin",
			options->partitions);
	if (is_source) {
		how.function = options->shardings.size ? PJRT_PER_DEVICE_FUNCTION : NULL;
		how.replicas = options->replicas;
		how.partitions = options->partitions;
	}
	PJRT_TRY(tsr_program_compile(code.data, code.size, &how, &program->program));
	return describe(program) ? NULL : pjrt_no_memory();
}

static struct tsr_error *create(struct pjrt_bytes code, struct pjrt_bytes options, bool is_source,
				struct pjrt_program **created)
{
	struct pjrt_program *program = calloc(1, sizeof(*program) + options.size);
	struct tsr_error *error;

	if (!program)
		return pjrt_no_memory();
	atomic_init(&program->references, 1);
	if (options.size)
		options.data = memcpy(program + 1, options.data, options.size);
	error = pjrt_options_read(options, &program->options);
	if (!error)
		error = build(program, code, is_source);
	if (error)
		pjrt_program_release(program);
	else
		*created = program;
	return error;
}

struct tsr_error *pjrt_program_compile(struct pjrt_bytes code, struct pjrt_bytes options,
				       struct pjrt_program **created)
{
	return create(code, options, true, created);
}

struct tsr_error *pjrt_program_deserialize(struct pjrt_bytes saved, struct pjrt_program **created)
{
	struct saved_head head = { 0 };
	struct pjrt_bytes options;

	if (saved.size >= sizeof(head))
		memcpy(&head, saved.data, sizeof(head));
	if (memcmp(head.magic, SAVED_MAGIC, sizeof(head.magic)) != 0 ||
	    head.options_size > saved.size - sizeof(head))
		return tsr_error_create(TSR_INVALID,
					"this is not an executable that Tessera serialized: "
					"compile the function again");
	options = (struct pjrt_bytes){ saved.data + sizeof(head), head.options_size };
	return create((struct pjrt_bytes){ options.data + options.size,
					   saved.size - sizeof(head) - options.size },
		      options, false, created);
}

struct pjrt_program *pjrt_program_retain(struct pjrt_program *program)
{
	atomic_fetch_add(&program->references, 1);
	return program;
}

void pjrt_program_release(struct pjrt_program *program)
{
	if (!program || atomic_fetch_sub(&program->references, 1) > 1)
		return;
	free_signature(&program->arguments);
	free_signature(&program->results);
	tsr_program_release(program->program);
	free(program);
}

static const struct tsr_program_info *info_of(const struct pjrt_program *program)
{
	return tsr_program_info(program->program);
}

static const struct pjrt_signature *results_of(const struct pjrt_program *program)
{
	return &program->results;
}

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	pjrt_program_release(args->object);
	return NULL;
}

static struct tsr_error *get_name(struct pjrt_list_args *args)
{
	return pjrt_give_text(args, info_of(args->object)->name);
}

static struct tsr_error *count_replicas(struct pjrt_size_args *args)
{
	args->value = info_of(args->object)->replicas;
	return NULL;
}

static struct tsr_error *count_partitions(struct pjrt_size_args *args)
{
	args->value = info_of(args->object)->partitions;
	return NULL;
}

static struct tsr_error *count_outputs(struct pjrt_size_args *args)
{
	args->value = results_of(args->object)->count;
	return NULL;
}

static struct tsr_error *get_code_size(struct pjrt_size_args *args)
{
	args->value = info_of(args->object)->code_size + info_of(args->object)->constant_size;
	return NULL;
}

static struct tsr_error *get_output_types(struct pjrt_list_args *args)
{
	args->items = results_of(args->object)->types;
	args->count = results_of(args->object)->count;
	return NULL;
}

static struct tsr_error *get_output_dims(struct pjrt_counted_args *args)
{
	args->count = results_of(args->object)->count;
	args->items = results_of(args->object)->dims;
	args->lengths = results_of(args->object)->ranks;
	return NULL;
}

static struct tsr_error *give_memory_kinds(struct pjrt_counted_args *args,
					   const struct pjrt_signature *signature)
{
	args->count = signature->count;
	args->items = signature->memory_kinds;
	args->lengths = signature->memory_kind_sizes;
	return NULL;
}

static struct tsr_error *get_output_memory_kinds(struct pjrt_counted_args *args)
{
	return give_memory_kinds(args, results_of(args->object));
}

static struct tsr_error *get_argument_memory_kinds(struct pjrt_counted_args *args)
{
	return give_memory_kinds(args, &((struct pjrt_program *)args->object)->arguments);
}

static int64_t add_sizes(const struct tsr_program *program, parameter_fn *get, bool aliased_only)
{
	const struct tsr_parameter *parameter;
	uint64_t total = 0;

	for (size_t i = 0; (parameter = get(program, i)); i++) {
		if (!aliased_only || parameter->alias >= 0)
			total += tsr_shape_size(parameter->shape);
	}
	return (int64_t)total;
}

static struct tsr_error *get_memory_stats(struct pjrt_program_stats_args *args)
{
	const struct tsr_program *program = args->program->program;
	const struct tsr_program_info *info = tsr_program_info(program);

	memset(&args->host, 0, sizeof(args->host));
	args->device.code = (int64_t)(info->code_size + info->constant_size);
	args->device.arguments = add_sizes(program, tsr_program_arg, false);
	args->device.outputs = add_sizes(program, tsr_program_result, false);
	args->device.aliased = add_sizes(program, tsr_program_result, true);
	args->device.temporary = (int64_t)info->scratch_size;
	args->peak = args->device.arguments + args->device.outputs - args->device.aliased +
		     args->device.temporary;
	args->total = args->peak + args->device.code;
	return NULL;
}

static struct tsr_error *serialize(struct pjrt_owned_list_args *args)
{
	const struct pjrt_program *program = args->object;
	const struct pjrt_bytes *options = &program->options.message;
	struct saved_head head = { .options_size = options->size };
	size_t size, before = sizeof(head) + options->size;
	void *file;
	char *saved;

	PJRT_TRY(tsr_program_serialize(program->program, &file, &size));
	saved = realloc(file, before + size);
	if (!saved) {
		free(file);
		return pjrt_no_memory();
	}
	memmove(saved + before, saved, size);
	memcpy(head.magic, SAVED_MAGIC, sizeof(head.magic));
	memcpy(saved, &head, sizeof(head));
	if (options->size)
		memcpy(saved + sizeof(head), options->data, options->size);
	args->items = saved;
	args->count = before + size;
	args->owner = saved;
	args->release = free;
	return NULL;
}

/* JAX reads from this how the arguments and results are sharded. */
static struct tsr_error *get_optimized(struct pjrt_optimized_args *args)
{
	const struct pjrt_bytes *module = &args->program->options.shardings;
	struct pjrt_source *source = args->source;

	if (!module->size)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"Tessera has no PJRT_Executable_OptimizedProgram for one device");
	if (source->code && source->code_size < module->size)
		return tsr_error_create(TSR_INVALID, "a program of %zu bytes does not fit in %zu",
					module->size, source->code_size);
	if (source->code)
		memcpy((char *)source->code, module->data, module->size);
	source->code_size = module->size;
	source->format = "mlir";
	source->format_size = strlen(source->format);
	return NULL;
}

static struct tsr_error *get_options(struct pjrt_owned_list_args *args)
{
	const struct pjrt_program *program = args->object;

	args->items = program->options.message.data;
	args->count = program->options.message.size;
	args->owner = NULL;
	args->release = free;
	return NULL;
}

const struct pjrt_entry pjrt_program_entries[] = {
	PJRT_ENTRY(Executable_Destroy, destroy),
	PJRT_ENTRY(Executable_Name, get_name),
	PJRT_ENTRY(Executable_NumReplicas, count_replicas),
	PJRT_ENTRY(Executable_NumPartitions, count_partitions),
	PJRT_ENTRY(Executable_NumOutputs, count_outputs),
	PJRT_ENTRY(Executable_SizeOfGeneratedCodeInBytes, get_code_size),
	PJRT_ENTRY(Executable_OutputElementTypes, get_output_types),
	PJRT_ENTRY(Executable_OutputDimensions, get_output_dims),
	PJRT_ENTRY(Executable_OutputMemoryKinds, get_output_memory_kinds),
	PJRT_ENTRY(Executable_ParameterMemoryKinds, get_argument_memory_kinds),
	PJRT_ENTRY(Executable_GetCompiledMemoryStats, get_memory_stats),
	PJRT_ENTRY(Executable_OptimizedProgram, get_optimized),
	PJRT_ENTRY(Executable_Serialize, serialize),
	PJRT_ENTRY(Executable_GetCompileOptions, get_options),
	{ 0 },
};
