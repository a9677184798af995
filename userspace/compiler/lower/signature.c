// SPDX-License-Identifier: MIT
/* Listing a program's arguments, results and channels, and settling their layouts and aliases. */
#include "compiler/lower/signature.h"

#include <stdio.h>
#include <string.h>

#include <tessera/isa.h>

#include "compiler/ir/table.h"
#include "compiler/lower/prefer.h"

struct assignment {
	struct tsr_module *module;
	struct tsr_signature *signature;
	const struct tsr_compile_options *options;
	struct tsr_preference *preferences; /* found on first use */
	struct tsr_table channels;
	struct tsr_signature_channel *last_infeed;
	int waiting_count; /* of tessera.infeed_ready calls that no infeed has followed yet */
	const struct tsr_op **waiting;
};

/* What the options and the source say about one side of the entry. */
struct side {
	const char *word;
	int count;
	const char *stem; /* of a name */
	const struct tsr_value *args; /* NULL for the results */
	const struct tsr_port *ports;
	const char *const *layouts;
	size_t layout_count;
};

/* The results of one type that no argument aliases yet. */
struct vacancies {
	const struct tsr_ir_type *type;
	int first;
};

static void init_boundary(struct assignment *a, struct tsr_boundary *boundary,
			  const struct tsr_ir_type *type, const struct tsr_location *where)
{
	struct tsr_error *error =
		tsr_shape_init(&boundary->shape, type->element, type->rank, type->dims);

	if (error) {
		struct tsr_error *located = tsr_error_at(a->module, where, tsr_error_code(error),
							 "%s", tsr_error_message(error));

		tsr_error_destroy(error);
		tsr_raise(a->module, located);
	}
	boundary->alias = -1;
}

/* Returns false if no user of @value has a wish. */
static bool follow_users(struct assignment *a, struct tsr_shape *shape,
			 const struct tsr_value *value)
{
	const struct tsr_preference *wish;

	if (!a->preferences)
		a->preferences = tsr_find_preferences(a->module);
	wish = &a->preferences[value->id];
	for (int i = 0; wish->stated && i < shape->rank; i++)
		shape->minor_to_major[i] = wish->major_to_minor[shape->rank - 1 - i];
	return wish->stated;
}

static void state_layout(struct assignment *a, const struct side *side, int position,
			 struct tsr_boundary *boundary)
{
	const char *text = side->ports[boundary->index].layout_mode;
	struct tsr_error *error;

	if ((size_t)position < side->layout_count && side->layouts[position])
		text = side->layouts[position];
	if (!text) {
		boundary->open = a->options->flags & TSR_COMPILE_CHOOSE_LAYOUTS;
		return;
	}
	boundary->open = !strcmp(text, "auto");
	if (boundary->open || !strcmp(text, "default"))
		return;
	error = tsr_shape_set_layout(&boundary->shape, text, strlen(text));
	if (error)
		tsr_raise(a->module, tsr_error_wrap(error, "%s: the layout of %s %d",
						    a->module->file, side->word, position));
}

static const struct tsr_ir_type *type_of(const struct tsr_function *entry, const struct side *side,
					 int index)
{
	return side->args ? side->args[index].type : entry->result_types[index];
}

static int list_side(struct assignment *a, const struct side *side, struct tsr_boundary **list)
{
	const struct tsr_function *entry = a->module->entry;
	int count = 0;

	if (side->count > TSR_ISA_MAX_BINDINGS)
		tsr_raise_at(a->module, &entry->location, TSR_LIMIT,
			     "the function has %d %ss, and the limit is %d", side->count,
			     side->word, TSR_ISA_MAX_BINDINGS - 2);
	*list = TSR_SCRATCH(a->module, struct tsr_boundary, side->count);
	for (int i = 0; i < side->count; i++) {
		struct tsr_boundary *boundary = &(*list)[count];
		char name[32];

		if (type_of(entry, side, i)->kind != TSR_IR_TENSOR)
			continue;
		init_boundary(a, boundary, type_of(entry, side, i), &entry->location);
		boundary->index = i;
		boundary->name = side->ports[i].name;
		if (!boundary->name || !*boundary->name)
			boundary->name = tsr_alloc_string(
				a->module, name,
				snprintf(name, sizeof(name), "%s%d", side->stem, count));
		state_layout(a, side, count++, boundary);
	}
	if (side->layout_count > (size_t)count)
		tsr_raise_at(a->module, NULL, TSR_INVALID,
			     "%zu layouts were given for %ss, but the function has only %d",
			     side->layout_count, side->word, count);
	return count;
}

/* Aliasing is a permission, so it is dropped where tiles give the two different sizes. */
static bool alias(struct tsr_signature *signature, int arg_number, int result_number)
{
	struct tsr_boundary *arg = &signature->args[arg_number];
	struct tsr_boundary *result = &signature->results[result_number];

	if (result->alias >= 0)
		return false;
	if (result->open && tsr_shape_compatible(&arg->shape, &result->shape))
		result->shape = arg->shape;
	if (tsr_shape_size(&arg->shape) != tsr_shape_size(&result->shape))
		return false;
	result->open = false;
	arg->alias = result_number;
	result->alias = arg_number;
	return true;
}

static void alias_as_stated(struct assignment *a)
{
	const struct tsr_function *entry = a->module->entry;
	struct tsr_signature *signature = a->signature;
	int *numbers = TSR_SCRATCH(a->module, int, entry->result_count); /* from 1; 0 for a token */

	for (int i = 0; i < signature->result_count; i++)
		numbers[signature->results[i].index] = i + 1;
	for (int i = 0; i < signature->arg_count; i++) {
		int index = entry->args[signature->args[i].index].aliased_result;

		if (index >= 0 && index < entry->result_count && numbers[index])
			alias(signature, i, numbers[index] - 1);
	}
}

static bool has_type(const void *item, const void *type)
{
	return ((const struct vacancies *)item)->type == type;
}

static uint64_t hash_type(const struct tsr_ir_type *type, uint64_t seed)
{
	return tsr_hash(&type, sizeof(type), seed);
}

/* A donor that names no result takes the first free one of its type. */
static void alias_donors(struct assignment *a)
{
	const struct tsr_function *entry = a->module->entry;
	struct tsr_signature *signature = a->signature;
	int *next = TSR_SCRATCH(a->module, int, signature->result_count);
	struct tsr_table table = { 0 };
	struct vacancies *vacant;

	for (int i = signature->result_count - 1; i >= 0; i--) {
		const struct tsr_ir_type *type = entry->result_types[signature->results[i].index];

		if (signature->results[i].alias >= 0)
			continue;
		vacant = tsr_table_find(&table, hash_type(type, 0), has_type, type);
		if (!vacant) {
			vacant = TSR_SCRATCH(a->module, struct vacancies, 1);
			*vacant = (struct vacancies){ type, -1 };
			tsr_table_add(a->module, &table, hash_type(type, 0), vacant);
		}
		next[i] = vacant->first;
		vacant->first = i;
	}
	for (int i = 0; i < signature->arg_count; i++) {
		const struct tsr_ir_type *type = entry->body.args[signature->args[i].index].type;

		if (!entry->args[signature->args[i].index].donor || signature->args[i].alias >= 0)
			continue;
		vacant = tsr_table_find(&table, hash_type(type, 0), has_type, type);
		if (vacant && vacant->first >= 0 && alias(signature, i, vacant->first))
			vacant->first = next[vacant->first];
	}
}

static enum tsr_channel_kind kind_of(const struct tsr_op *op)
{
	switch (op->code) {
	case TSR_OP_INFEED:
		return TSR_CHANNEL_INFEED;
	case TSR_OP_OUTFEED:
		return TSR_CHANNEL_OUTFEED;
	case TSR_OP_SEND:
		return TSR_CHANNEL_SEND;
	case TSR_OP_RECV:
		return TSR_CHANNEL_RECV;
	default:
		return 0;
	}
}

/* The tensor at or after *@at in the item of @op, or NULL. */
static const struct tsr_value *next_tensor(const struct tsr_op *op, int *at)
{
	bool to_host = tsr_channel_is_to_host(kind_of(op));

	while (*at < (to_host ? op->operand_count : op->result_count)) {
		const struct tsr_value *value = to_host ? op->operands[*at] : &op->results[*at];

		++*at;
		if (value->type->kind == TSR_IR_TENSOR)
			return value;
	}
	return NULL;
}

static bool serves(const void *item, const void *key)
{
	const struct tsr_signature_channel *channel = item;
	const struct tsr_value *a, *b;
	int i = 0, j = 0;

	if (channel->kind != kind_of(key) || channel->id != tsr_attr_int(key, TSR_ATTR_CHANNEL_ID))
		return false;
	do {
		a = next_tensor(channel->first_use, &i);
		b = next_tensor(key, &j);
	} while (a && b && a->type == b->type);
	return !a && !b;
}

static struct tsr_signature_channel *add_channel(struct assignment *a, const struct tsr_op *op,
						 int tensor_count)
{
	struct tsr_signature_channel *channel =
		TSR_SCRATCH(a->module, struct tsr_signature_channel, 1);
	struct tsr_signature *signature = a->signature;
	int at = 0;

	*channel = (struct tsr_signature_channel){
		.kind = kind_of(op),
		.id = tsr_attr_int(op, TSR_ATTR_CHANNEL_ID),
		.tensor_count = tensor_count,
		.tensors = TSR_SCRATCH(a->module, struct tsr_boundary, tensor_count),
		.binding = tsr_signature_participant_binding(signature),
		.first_use = op,
	};
	for (int i = 0; i < tensor_count; i++) {
		const struct tsr_value *value = next_tensor(op, &at);
		struct tsr_boundary *tensor = &channel->tensors[i];

		init_boundary(a, tensor, value->type, &op->location);
		tensor->open = channel->kind == TSR_CHANNEL_OUTFEED;
		if (tensor->open || (channel->kind == TSR_CHANNEL_INFEED &&
				     !follow_users(a, &tensor->shape, value)))
			tsr_shape_set_largest_minor(&tensor->shape);
	}
	*TSR_PUSH(a->module, signature->channels, signature->channel_count) = channel;
	return channel;
}

static struct tsr_signature_channel *find_channel(struct assignment *a, const struct tsr_op *op)
{
	uint64_t hash = (uint64_t)tsr_attr_int(op, TSR_ATTR_CHANNEL_ID) * 8 + kind_of(op);
	struct tsr_signature_channel *channel;
	const struct tsr_value *value;
	int at = 0, count = 0;

	for (hash = hash_type(NULL, hash); (value = next_tensor(op, &at)); count++)
		hash = hash_type(value->type, hash);
	channel = tsr_table_find(&a->channels, hash, serves, op);
	if (!channel) {
		channel = add_channel(a, op, count);
		tsr_table_add(a->module, &a->channels, hash, channel);
	}
	return channel;
}

/* tessera.infeed_ready asks about the next infeed in the source, or else the last one. */
static void serve_waiting(struct assignment *a)
{
	while (a->waiting_count) {
		const struct tsr_op *op = a->waiting[--a->waiting_count];

		if (!a->last_infeed)
			tsr_raise_at(
				a->module, &op->location, TSR_INVALID,
				"tessera.infeed_ready needs an infeed, and the program has none");
		a->signature->channel_of[op->results[0].id] = a->last_infeed;
	}
}

static void list_channels(struct assignment *a, const struct tsr_region *region)
{
	tsr_for_each_op(op, region) {
		for (int i = 0; i < op->region_count; i++)
			list_channels(a, &op->regions[i]);
		if (op->code == TSR_OP_EXCHANGE || op->code == TSR_OP_PARTICIPANT)
			a->signature->peer_count = a->module->replicas * a->module->partitions;
		if (kind_of(op))
			a->signature->channel_of[op->results[0].id] = find_channel(a, op);
		if (op->code == TSR_OP_INFEED) {
			a->last_infeed = a->signature->channel_of[op->results[0].id];
			serve_waiting(a);
		} else if (op->code == TSR_OP_CUSTOM_CALL) {
			*TSR_PUSH(a->module, a->waiting, a->waiting_count) = op;
		}
	}
}

static bool keep(struct tsr_boundary *boundary, const struct tsr_shape *shape, int64_t alias)
{
	if (!tsr_shape_compatible(&boundary->shape, shape))
		return false;
	boundary->shape = *shape;
	boundary->alias = alias;
	boundary->open = false;
	return true;
}

static bool keep_signature(struct tsr_signature *signature, const struct tsr_program *previous)
{
	bool same = (size_t)signature->arg_count == previous->info.arg_count &&
		    (size_t)signature->result_count == previous->info.result_count &&
		    (size_t)signature->channel_count == previous->info.channel_count;

	for (int i = 0; same && i < signature->arg_count; i++)
		same = keep(&signature->args[i], previous->args[i].shape, previous->args[i].alias);
	for (int i = 0; same && i < signature->result_count; i++)
		same = keep(&signature->results[i], previous->results[i].shape,
			    previous->results[i].alias);
	for (int i = 0; same && i < signature->channel_count; i++) {
		const struct tsr_channel_info *info = &previous->channels[i].info;
		struct tsr_signature_channel *channel = signature->channels[i];

		same = channel->kind == info->kind && channel->id == info->id &&
		       (size_t)channel->tensor_count == info->tensor_count;
		for (int j = 0; same && j < channel->tensor_count; j++)
			same = keep(&channel->tensors[j], info->shapes[j], -1);
	}
	return same;
}

void tsr_signature_assign(struct tsr_signature *signature, struct tsr_module *module,
			  const struct tsr_compile_options *options,
			  const struct tsr_program *previous)
{
	const struct tsr_function *entry = module->entry;
	const struct side args = { "argument",
				   entry->body.arg_count,
				   "arg",
				   entry->body.args,
				   entry->args,
				   options->arg_layouts,
				   options->arg_layout_count };
	const struct side results = { "result",
				      entry->result_count,
				      "result",
				      NULL,
				      entry->results,
				      options->result_layouts,
				      options->result_layout_count };
	struct assignment a = { .module = module, .signature = signature, .options = options };

	*signature = (struct tsr_signature){
		.channel_of =
			TSR_SCRATCH(module, struct tsr_signature_channel *, module->value_count),
	};
	signature->arg_count = list_side(&a, &args, &signature->args);
	signature->result_count = list_side(&a, &results, &signature->results);
	for (int i = 0; i < signature->arg_count; i++) {
		struct tsr_boundary *arg = &signature->args[i];

		if (arg->open)
			follow_users(&a, &arg->shape, &entry->body.args[arg->index]);
		arg->open = false;
	}
	alias_as_stated(&a);
	alias_donors(&a);
	list_channels(&a, &entry->body);
	serve_waiting(&a);

	if (tsr_signature_constant_binding(signature) + 2 > TSR_ISA_MAX_BINDINGS)
		tsr_raise_at(
			module, &entry->location, TSR_LIMIT,
			"the function has %u arguments, results and channels, and the limit is %d",
			tsr_signature_constant_binding(signature), TSR_ISA_MAX_BINDINGS - 2);
	if (previous && !keep_signature(signature, previous))
		tsr_raise_at(
			module, NULL, TSR_INVALID,
			"the stored signature is not that of the stored source: compile it again");
}
