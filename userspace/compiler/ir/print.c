// SPDX-License-Identifier: MIT
/* The printer. It writes StableHLO's generic form, so that other tools read its output too. */
#include "compiler/ir/print.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "compiler/ir/element.h"

#define MAX_LISTED 16 /* a constant with more elements is written in hexadecimal */

struct printer {
	struct tsr_module *module;
	struct tsr_print_options options;
	FILE *out;
	int depth;
};

/* StableHLO keeps some attributes together, as the fields of one. */
static const struct group {
	enum tsr_opcode codes[2];
	const char *opening;
	enum tsr_attr_key fields[10];
} groups[] = {
	{ { TSR_OP_DOT_GENERAL, TSR_OP_DOT_GENERAL },
	  "dot_dimension_numbers = #stablehlo.dot<",
	  { TSR_ATTR_LHS_BATCHING_DIMENSIONS, TSR_ATTR_RHS_BATCHING_DIMENSIONS,
	    TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS } },
	{ { TSR_OP_RAGGED_DOT, TSR_OP_RAGGED_DOT },
	  "ragged_dot_dimension_numbers = #chlo.ragged_dot<",
	  { TSR_ATTR_LHS_BATCHING_DIMENSIONS, TSR_ATTR_RHS_BATCHING_DIMENSIONS,
	    TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS,
	    TSR_ATTR_LHS_RAGGED_DIMENSIONS, TSR_ATTR_RHS_GROUP_DIMENSIONS } },
	{ { TSR_OP_GATHER, TSR_OP_DYNAMIC_GATHER },
	  "dimension_numbers = #stablehlo.gather<",
	  { TSR_ATTR_OFFSET_DIMS, TSR_ATTR_COLLAPSED_SLICE_DIMS, TSR_ATTR_OPERAND_BATCHING_DIMS,
	    TSR_ATTR_START_INDICES_BATCHING_DIMS, TSR_ATTR_START_INDEX_MAP,
	    TSR_ATTR_INDEX_VECTOR_DIM } },
	{ { TSR_OP_SCATTER, TSR_OP_SCATTER },
	  "scatter_dimension_numbers = #stablehlo.scatter<",
	  { TSR_ATTR_UPDATE_WINDOW_DIMS, TSR_ATTR_INSERTED_WINDOW_DIMS,
	    TSR_ATTR_INPUT_BATCHING_DIMS, TSR_ATTR_SCATTER_INDICES_BATCHING_DIMS,
	    TSR_ATTR_SCATTER_DIMS_TO_OPERAND_DIMS, TSR_ATTR_INDEX_VECTOR_DIM } },
	{ { TSR_OP_CONVOLUTION, TSR_OP_DYNAMIC_CONV },
	  "dimension_numbers = #stablehlo.conv<raw ",
	  { TSR_ATTR_INPUT_BATCH_DIMENSION, TSR_ATTR_INPUT_FEATURE_DIMENSION,
	    TSR_ATTR_INPUT_SPATIAL_DIMENSIONS, TSR_ATTR_KERNEL_INPUT_FEATURE_DIMENSION,
	    TSR_ATTR_KERNEL_OUTPUT_FEATURE_DIMENSION, TSR_ATTR_KERNEL_SPATIAL_DIMENSIONS,
	    TSR_ATTR_OUTPUT_BATCH_DIMENSION, TSR_ATTR_OUTPUT_FEATURE_DIMENSION,
	    TSR_ATTR_OUTPUT_SPATIAL_DIMENSIONS } },
};

static const struct group channel_handle = {
	.opening = "channel_handle = #stablehlo.channel_handle<",
	.fields = { TSR_ATTR_CHANNEL_ID, TSR_ATTR_CHANNEL_TYPE },
};

static void print_region(struct printer *p, const struct tsr_region *region);

/* Writes @first before the first item of a list, and a comma before the others. */
static void separate(struct printer *p, int *count, const char *first)
{
	fputs((*count)++ ? ", " : first, p->out);
}

static void print_string(struct printer *p, const char *text)
{
	fputc('"', p->out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			fprintf(p->out, "\\%02X", *at);
		else
			fputc(*at, p->out);
	}
	fputc('"', p->out);
}

static void print_symbol(struct printer *p, const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789";

	fputc('@', p->out);
	if (*name >= 'A' && !name[strspn(name, plain)])
		fputs(name, p->out);
	else
		print_string(p, name);
}

static void print_type(struct printer *p, const struct tsr_ir_type *type)
{
	fputs(tsr_ir_type_text(p->module, type), p->out);
}

static void print_value(struct printer *p, const struct tsr_value *value)
{
	if (value->op && value->op->result_count > 1)
		fprintf(p->out, "%%%u#%d", value->op->results->id, value->index);
	else
		fprintf(p->out, "%%%u", value->id);
}

static void print_element(struct printer *p, enum tsr_type type, uint64_t bits)
{
	enum tsr_kind kind = tsr_types[type].kind;

	if (kind == TSR_KIND_PRED)
		fputs(bits ? "true" : "false", p->out);
	else if (kind == TSR_KIND_SIGNED)
		fprintf(p->out, "%" PRId64, tsr_element_to_int(type, bits));
	else if (kind == TSR_KIND_UNSIGNED)
		fprintf(p->out, "%" PRIu64, bits);
	else if (isnormal(tsr_element_to_real(type, bits)) || !bits)
		fprintf(p->out, "%.*e", type == TSR_F64 ? 16 : 8, tsr_element_to_real(type, bits));
	else
		fprintf(p->out, "0x%0*" PRIX64, tsr_types[type].bits / 4, bits);
}

/* Prints the dimensions from @axis on, and returns the index of the next element. */
static int64_t print_elements(struct printer *p, const struct tsr_literal *literal, int axis,
			      int64_t index)
{
	const struct tsr_ir_type *type = literal->type;
	enum tsr_type part = tsr_types[type->element].real;

	if (axis < type->rank) {
		fputc('[', p->out);
		for (int count = 0; count < type->dims[axis];) {
			separate(p, &count, "");
			index = print_elements(p, literal, axis + 1, index);
		}
		fputc(']', p->out);
		return index;
	}
	if (part == type->element) {
		print_element(p, part, tsr_element_load(part, literal->data, index));
		return index + 1;
	}
	for (int count = 0; count < 2;) {
		separate(p, &count, "(");
		print_element(p, part,
			      tsr_element_load(part, literal->data, 2 * index + count - 1));
	}
	fputc(')', p->out);
	return index + 1;
}

static void print_hexadecimal(struct printer *p, const unsigned char *data, size_t size)
{
	static const char digits[] = "0123456789ABCDEF";
	char text[4096];

	fputs("\"0x", p->out);
	while (size) {
		size_t length = 0;

		for (; size && length < sizeof(text); size--, data++) {
			text[length++] = digits[*data >> 4];
			text[length++] = digits[*data & 15];
		}
		fwrite(text, 1, length, p->out);
	}
	fputc('"', p->out);
}

static void print_literal(struct printer *p, const struct tsr_literal *literal)
{
	const struct tsr_ir_type *type = literal->type;
	int64_t blob = -1;

	if (p->options.keep_blob && !literal->splat && type->count)
		blob = p->options.keep_blob(p->options.context, literal);
	if (blob >= 0) {
		fprintf(p->out, "dense_resource<blob%" PRId64, blob);
	} else {
		fputs("dense<", p->out);
		if (type->count && (literal->splat || type->count <= MAX_LISTED))
			print_elements(p, literal, literal->splat ? type->rank : 0, 0);
		else if (type->count)
			print_hexadecimal(p, literal->data, tsr_literal_size(literal));
	}
	fputs("> : ", p->out);
	print_type(p, type);
}

static void print_ints(struct printer *p, struct tsr_ints ints, const char *first)
{
	for (int count = 0; count < ints.count;) {
		separate(p, &count, first);
		fprintf(p->out, "%" PRId64, ints.at[count - 1]);
	}
}

static void print_list(struct printer *p, enum tsr_attr_key key, struct tsr_ints ints)
{
	int count = 0;

	if (key == TSR_ATTR_PADDING) {
		fputs("dense<", p->out);
		for (int i = 0; i + 1 < ints.count; i += 2) {
			separate(p, &count, "[");
			fprintf(p->out, "[%" PRId64 ", %" PRId64 "]", ints.at[i], ints.at[i + 1]);
		}
		fprintf(p->out, "%s> : tensor<%dx2xi64>", count ? "]" : "", count);
	} else if (key == TSR_ATTR_WINDOW_REVERSAL) {
		fputs("array<i1", p->out);
		while (count < ints.count) {
			separate(p, &count, ": ");
			print_element(p, TSR_PRED, ints.at[count - 1]);
		}
		fputc('>', p->out);
	} else {
		fputs("array<i64", p->out);
		print_ints(p, ints, ": ");
		fputc('>', p->out);
	}
}

static void print_entry(struct printer *p, const struct tsr_entry *entry)
{
	if (entry->kind == TSR_ATTR_KIND_STRING) {
		print_string(p, entry->string);
	} else if (entry->kind == TSR_ATTR_KIND_REAL) {
		print_element(p, TSR_F64, tsr_element_from_real(TSR_F64, entry->real));
		fputs(" : f64", p->out);
	} else {
		fprintf(p->out, "%" PRId64 " : i64", entry->integer);
	}
}

/* What was not kept is written so that it is not kept when it is read again either. */
static void print_entries(struct printer *p, struct tsr_entries entries)
{
	fputs(entries.count < 0 ? "{omitted = #tessera.omitted" : "{", p->out);
	for (int first = 0, count = 0, length; first < entries.count; first += length) {
		const struct tsr_entry *at = &entries.at[first];

		for (length = 1; first + length < entries.count && at[length].name == at->name;)
			length++;
		separate(p, &count, "");
		print_string(p, at->name);
		fputs(" = ", p->out);
		for (int done = 0; done < length;) {
			separate(p, &done, length > 1 ? "[" : "");
			print_entry(p, &at[done - 1]);
		}
		fputs(length > 1 ? "]" : "", p->out);
	}
	fputc('}', p->out);
}

static void print_attr(struct printer *p, const struct tsr_op *op, const struct tsr_attr *attr)
{
	enum tsr_attr_key key = attr->key;
	const char *name = tsr_attr_table[key].name;
	bool narrow = key == TSR_ATTR_EXPONENT_BITS || key == TSR_ATTR_MANTISSA_BITS ||
		      key == TSR_ATTR_INDEX || key == TSR_ATTR_VERSION;

	if (key == TSR_ATTR_USE_GLOBAL_DEVICE_IDS) {
		fputs(name, p->out);
		return;
	}
	fprintf(p->out, "%s = ",
		key == TSR_ATTR_CALLEE && op->code == TSR_OP_COMPOSITE ? "decomposition" : name);
	switch (tsr_attr_table[key].kind) {
	case TSR_ATTR_KIND_INT:
		fprintf(p->out, "%" PRId64 " : %s", attr->integer, narrow ? "i32" : "i64");
		break;
	case TSR_ATTR_KIND_BOOL:
		print_element(p, TSR_PRED, attr->integer);
		break;
	case TSR_ATTR_KIND_ENUM:
		fprintf(p->out, "#stablehlo<%s %s>",
			key == TSR_ATTR_COMPARE_TYPE ? "comparison_type" :
			key == TSR_ATTR_TRANSPOSE_A  ? "transpose" :
						       name,
			tsr_attr_words(key)[attr->integer]);
		break;
	case TSR_ATTR_KIND_INTS:
		print_list(p, key, attr->ints);
		break;
	case TSR_ATTR_KIND_REAL:
		print_element(p, TSR_F32, tsr_element_from_real(TSR_F32, attr->real));
		fputs(" : f32", p->out);
		break;
	case TSR_ATTR_KIND_STRING:
		(key == TSR_ATTR_CALLEE ? print_symbol : print_string)(p, attr->string);
		break;
	case TSR_ATTR_KIND_LITERAL:
		print_literal(p, attr->literal);
		break;
	case TSR_ATTR_KIND_ENTRIES:
		print_entries(p, attr->entries);
		break;
	}
}

static void print_group(struct printer *p, const struct tsr_op *op, const struct group *group,
			bool *printed)
{
	int count = 0;

	for (const enum tsr_attr_key *key = group->fields; *key; key++) {
		separate(p, &count, group->opening);
		printed[*key] = true;
		fprintf(p->out, "%s = ",
			*key == TSR_ATTR_CHANNEL_ID   ? "handle" :
			*key == TSR_ATTR_CHANNEL_TYPE ? "type" :
							tsr_attr_table[*key].name);
		if (tsr_attr_table[*key].kind == TSR_ATTR_KIND_INT) {
			fprintf(p->out, "%" PRId64, tsr_attr_int(op, *key));
		} else {
			fputc('[', p->out);
			print_ints(p, tsr_attr_ints(op, *key), "");
			fputc(']', p->out);
		}
	}
	fputc('>', p->out);
}

/* Whether leaving @attr out says the same. triangular_solve must have all of its flags. */
static bool is_default(const struct tsr_op *op, const struct tsr_attr *attr)
{
	bool flag = tsr_attr_table[attr->key].kind == TSR_ATTR_KIND_BOOL &&
		    op->code != TSR_OP_TRIANGULAR_SOLVE;

	if (attr->key == TSR_ATTR_COMPOSITE_ATTRIBUTES)
		return !attr->entries.count;
	return (flag || attr->key == TSR_ATTR_COMPARE_TYPE || attr->key == TSR_ATTR_VERSION) &&
	       !attr->integer;
}

static void print_attrs(struct printer *p, const struct tsr_op *op)
{
	bool printed[TSR_ATTR_COUNT] = { false };
	int count = 0;

	for (size_t i = 0; i < sizeof(groups) / sizeof(*groups); i++) {
		if (groups[i].codes[0] == op->code || groups[i].codes[1] == op->code) {
			separate(p, &count, " {");
			print_group(p, op, &groups[i], printed);
		}
	}
	if (op->code == TSR_OP_SEND || op->code == TSR_OP_RECV ||
	    tsr_attr_int(op, TSR_ATTR_CHANNEL_ID)) {
		separate(p, &count, " {");
		print_group(p, op, &channel_handle, printed);
	}
	printed[TSR_ATTR_CHANNEL_ID] = true;
	printed[TSR_ATTR_CHANNEL_TYPE] = true;
	for (const struct tsr_op_attr *row = tsr_op_table[op->code].attrs; row->since; row++) {
		const struct tsr_attr *attr = tsr_attr_find(op, row->key);

		if (attr && !printed[row->key] && !is_default(op, attr)) {
			separate(p, &count, " {");
			print_attr(p, op, attr);
		}
	}
	fputs(count ? "}" : "", p->out);
}

static void print_origin(struct printer *p, const struct tsr_origin *origin)
{
	if (!origin || (!origin->name && !origin->file))
		return;
	fputs(" loc(", p->out);
	if (origin->name)
		print_string(p, origin->name);
	if (origin->file) {
		fputs(origin->name ? "(" : "", p->out);
		print_string(p, origin->file);
		fprintf(p->out, ":%u:%u%s", origin->line, origin->column, origin->name ? ")" : "");
	}
	fputc(')', p->out);
}

static void print_signature(struct printer *p, const struct tsr_op *op)
{
	fputs(" : (", p->out);
	for (int count = 0; count < op->operand_count;) {
		separate(p, &count, "");
		print_type(p, op->operands[count - 1]->type);
	}
	fputs(op->result_count == 1 ? ") -> " : ") -> (", p->out);
	for (int count = 0; count < op->result_count;) {
		separate(p, &count, "");
		print_type(p, op->results[count - 1].type);
	}
	fputs(op->result_count == 1 ? "" : ")", p->out);
}

static void indent(struct printer *p)
{
	fprintf(p->out, "%*s", 2 * p->depth, "");
}

static void print_op(struct printer *p, const struct tsr_op *op)
{
	bool ends_function = op->code == TSR_OP_RETURN && !op->parent->owner;

	indent(p);
	if (op->result_count == 1)
		fprintf(p->out, "%%%u = ", op->results->id);
	else if (op->result_count)
		fprintf(p->out, "%%%u:%d = ", op->results->id, op->result_count);
	fprintf(p->out, "\"%s\"(", ends_function ? "func.return" : tsr_op_name(op));
	for (int count = 0; count < op->operand_count;) {
		separate(p, &count, "");
		print_value(p, op->operands[count - 1]);
	}
	fputc(')', p->out);
	for (int count = 0; count < op->region_count;) {
		separate(p, &count, " (");
		print_region(p, &op->regions[count - 1]);
	}
	fputs(op->region_count ? ")" : "", p->out);
	print_attrs(p, op);
	print_signature(p, op);
	if (p->options.origins)
		print_origin(p, op->location.origin);
	fputc('\n', p->out);
}

static void print_arg(struct printer *p, const struct tsr_value *arg)
{
	fprintf(p->out, "%%%u: ", arg->id);
	print_type(p, arg->type);
}

static void print_region(struct printer *p, const struct tsr_region *region)
{
	fputs("{\n", p->out);
	if (region->owner && region->arg_count) {
		indent(p);
		for (int count = 0; count < region->arg_count;) {
			separate(p, &count, "^bb0(");
			print_arg(p, &region->args[count - 1]);
		}
		fputs("):\n", p->out);
	}
	p->depth++;
	tsr_for_each_op(op, region)
		print_op(p, op);
	p->depth--;
	indent(p);
	fputc('}', p->out);
}

static void print_port(struct printer *p, const struct tsr_port *port, bool is_result)
{
	int count = 0;

	if (port->donor) {
		separate(p, &count, " {");
		fputs("jax.buffer_donor = true", p->out);
	}
	if (is_result && port->name) {
		separate(p, &count, " {");
		fputs("jax.result_info = ", p->out);
		print_string(p, port->name);
	}
	if (port->layout_mode) {
		separate(p, &count, " {");
		fputs("mhlo.layout_mode = ", p->out);
		print_string(p, port->layout_mode);
	}
	if (port->aliased_result >= 0) {
		separate(p, &count, " {");
		fprintf(p->out, "tf.aliasing_output = %d : i32", port->aliased_result);
	}
	fputs(count ? "}" : "", p->out);
	if (!is_result)
		print_origin(p, &(struct tsr_origin){ .name = port->name });
}

static void print_function(struct printer *p, const struct tsr_function *function)
{
	fprintf(p->out, "  func.func %s ", function->is_public ? "public" : "private");
	print_symbol(p, function->name);
	fputc('(', p->out);
	for (int count = 0; count < function->body.arg_count;) {
		separate(p, &count, "");
		print_arg(p, &function->body.args[count - 1]);
		print_port(p, &function->args[count - 1], false);
	}
	fputs(") -> (", p->out);
	for (int count = 0; count < function->result_count;) {
		separate(p, &count, "");
		print_type(p, function->result_types[count - 1]);
		print_port(p, &function->results[count - 1], true);
	}
	fputs(") ", p->out);
	print_region(p, &function->body);
	fputc('\n', p->out);
}

static void print_module(struct tsr_module *module, void *context)
{
	struct printer *p = context;

	tsr_module_number(module);
	fputs("module ", p->out);
	if (module->name) {
		print_symbol(p, module->name);
		fputc(' ', p->out);
	}
	fprintf(p->out,
		"attributes {mhlo.num_partitions = %d : i32, mhlo.num_replicas = %d : i32} {\n",
		module->partitions, module->replicas);
	for (struct tsr_function *function = module->functions; function; function = function->next)
		print_function(p, function);
	fputs("}\n", p->out);
}

struct tsr_error *tsr_module_print(struct tsr_module *module,
				   const struct tsr_print_options *options, FILE *out)
{
	struct printer printer = { .module = module, .out = out, .depth = 1 };
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers;
	struct tsr_error *error;

	if (!plain)
		return tsr_error_no_memory();
	if (options)
		printer.options = *options;
	/* The caller's locale may write a comma for the decimal point. */
	callers = uselocale(plain);
	error = tsr_module_try(module, print_module, &printer);
	if (!error && (fflush(out) || ferror(out)))
		error = tsr_error_from_errno(errno ? errno : EIO,
					     "cannot write the program's text");
	uselocale(callers);
	freelocale(plain);
	return error;
}
