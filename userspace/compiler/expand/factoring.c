// SPDX-License-Identifier: MIT
/* Building tessera.factor, which takes a complex tensor as two real ones. */
#include "compiler/expand/factoring.h"

#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"

static bool is_imaginary(const struct tsr_isa_factor_form *form, int index)
{
	return form->imaginary >> index & 1;
}

/* The type of operand or result @index, which is all or a part of a value of @type. */
static const struct tsr_ir_type *part_type(struct tsr_builder *b,
					   const struct tsr_isa_factor_form *form, int index,
					   const struct tsr_ir_type *type)
{
	bool is_part = is_imaginary(form, index) || is_imaginary(form, index + 1);

	if (is_part != tsr_is_complex(type))
		tsr_raise_at(b->module, &b->location, TSR_INVALID, "%s cannot take or give %s",
			     form->name, tsr_ir_type_text(b->module, type));
	return is_part ? tsr_retype(b->module, type, tsr_types[type->element].real) : type;
}

void tsr_make_factoring(struct tsr_builder *b, enum tsr_isa_factoring kind,
			struct tsr_value *const *operands, const struct tsr_ir_type *const *types,
			struct tsr_value **results)
{
	bool is_complex = tsr_is_complex(operands[0]->type) && kind != TSR_ISA_PERMUTE;
	int code = (int)kind + (is_complex ? TSR_ISA_COMPLEX : 0);
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(code);
	struct tsr_value *parts[TSR_ISA_MAX_FACTOR_OPERANDS];
	struct tsr_op *op;

	for (int i = 0, at = -1; i < form->inputs; i++) {
		const struct tsr_ir_type *type;

		at += !is_imaginary(form, i);
		type = part_type(b, form, i, operands[at]->type);
		parts[i] = is_complex ?
				   tsr_build(b, is_imaginary(form, i) ? TSR_OP_IMAG : TSR_OP_REAL,
					     type, 1, &operands[at]) :
				   operands[at];
	}
	op = tsr_build_op(b, TSR_OP_FACTOR, form->inputs, form->outputs, 0);
	tsr_attr_set_int(b->module, op, TSR_ATTR_FACTORING, code);
	for (int i = 0; i < form->inputs; i++)
		op->operands[i] = parts[i];
	for (int i = 0, at = -1; i < form->outputs; i++) {
		struct tsr_value *x = &op->results[i];
		bool second = is_imaginary(form, form->inputs + i);

		at += !second;
		x->type = part_type(b, form, form->inputs + i, types[at]);
		results[at] = second ? tsr_build(b, TSR_OP_COMPLEX, types[at], 2,
						 (struct tsr_value *[]){ x - 1, x }) :
				       x;
	}
	tsr_op_check(b->module, op);
}
