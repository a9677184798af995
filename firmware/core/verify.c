// SPDX-License-Identifier: MIT
/* The verifier: the header, the bindings, and the order and cost of the other checks. */
#include "core/verify.h"

#include <stdbool.h>

static int find_tables(struct tsr_isa_tables *code, const void *bytes, size_t size)
{
	const struct tsr_isa_header *header = bytes;

	if (size < sizeof(*header) || header->magic != TSR_ISA_MAGIC)
		return TSR_ISA_FLAW_HEADER;
	if (header->version != TSR_ISA_VERSION)
		return TSR_ISA_FLAW_VERSION;
	if (size > TSR_ISA_MAX_CODE_SIZE || header->num_bindings > TSR_ISA_MAX_BINDINGS)
		return TSR_ISA_FLAW_TOO_LARGE;
	if (size != sizeof(*header) + (uint64_t)header->num_bindings * sizeof(*code->bindings) +
			    (uint64_t)header->num_instrs * sizeof(*code->instrs) +
			    (uint64_t)header->num_views * sizeof(*code->views) +
			    (uint64_t)header->num_dims * sizeof(*code->dims) +
			    (uint64_t)header->num_indices * sizeof(*code->indices) +
			    (uint64_t)header->num_vops * sizeof(*code->vops))
		return TSR_ISA_FLAW_HEADER;

	code->header = header;
	code->bindings = (const void *)(header + 1);
	code->instrs = (const void *)(code->bindings + header->num_bindings);
	code->views = (const void *)(code->instrs + header->num_instrs);
	code->dims = (const void *)(code->views + header->num_views);
	code->indices = (const void *)(code->dims + header->num_dims);
	code->vops = (const void *)(code->indices + header->num_indices);
	return 0;
}

static int verify_binding(const struct tsr_isa_binding *binding)
{
	bool channel = binding->kind > TSR_ISA_BIND_WRITE;

	if (binding->kind >= TSR_ISA_NUM_BINDING_KINDS || binding->pad ||
	    (channel && binding->size))
		return TSR_ISA_FLAW_BINDING;
	return binding->size > TSR_ISA_MAX_EXTENT ? TSR_ISA_FLAW_TOO_LARGE : 0;
}

static uint64_t view_size(const struct tsr_isa_view *view)
{
	return sizeof(*view) + view->rank * sizeof(struct tsr_isa_dim);
}

uint64_t tsr_fw_unshared_size(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr)
{
	uint64_t size = sizeof(*instr) + instr->num_vops * sizeof(*code->vops);

	for (int i = 0; i < instr->num_inputs + instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &code->views[instr->first_view + i];

		size += view_size(view);
		for (uint32_t j = 0; j < view->num_indices; j++) {
			const struct tsr_isa_index *index = &code->indices[view->first_index + j];

			size += sizeof(*index) + view_size(&code->views[index->view]);
		}
	}
	return size;
}

int tsr_fw_verify_begin(struct tsr_fw_verifier *verifier, const void *bytes, size_t size)
{
	const struct tsr_isa_header *header = bytes;
	int flaw;

	*verifier = (struct tsr_fw_verifier){ .size = size };
	flaw = find_tables(&verifier->code, bytes, size);
	if (!flaw)
		verifier->total =
			(uint64_t)header->num_bindings + header->num_views + header->num_instrs;
	return flaw;
}

int tsr_fw_verify_next(struct tsr_fw_verifier *verifier, uint32_t *where)
{
	const struct tsr_isa_tables *code = &verifier->code;
	uint64_t i = verifier->checked++;
	int flaw;

	if (i < code->header->num_bindings)
		return verify_binding(&code->bindings[i]);
	i -= code->header->num_bindings;
	if (i < code->header->num_views)
		return tsr_fw_verify_view(code, &code->views[i]);
	i -= code->header->num_views;

	flaw = tsr_fw_verify_instr(code, &code->instrs[i]);
	if (!flaw) {
		verifier->unshared += tsr_fw_unshared_size(code, &code->instrs[i]);
		if (verifier->unshared > TSR_ISA_MAX_UNSHARED_SIZE(verifier->size))
			flaw = TSR_ISA_FLAW_TOO_LARGE;
	}
	if (flaw)
		*where = (uint32_t)i;
	return flaw;
}
