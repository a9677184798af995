/* SPDX-License-Identifier: MIT */
/* Layout assignment: what a program exchanges with the host, and in which layouts. */
#ifndef TSR_COMPILER_LOWER_SIGNATURE_H
#define TSR_COMPILER_LOWER_SIGNATURE_H

#include "compiler/ir/ir.h"
#include "compiler/program.h"

/* An argument, a result, or a tensor in a channel's item. */
struct tsr_boundary {
	const char *name;
	struct tsr_shape shape;
	int64_t alias; /* as in struct tsr_parameter */
	int index; /* among the entry's arguments or results, which include tokens */
	bool open; /* its layout is still to be chosen, when lowering reaches what produces it */
};

struct tsr_signature_channel {
	enum tsr_channel_kind kind;
	int64_t id;
	int tensor_count;
	struct tsr_boundary *tensors;
	uint32_t binding;
	const struct tsr_op *first_use;
};

/* In the module's scratch memory. */
struct tsr_signature {
	int arg_count, result_count, channel_count;
	int peer_count; /* as in struct tsr_program */
	struct tsr_boundary *args, *results;
	struct tsr_signature_channel **channels;

	/* By the id of its first result: the channel that an operation uses or waits for. */
	struct tsr_signature_channel **channel_of;
};

/* If @previous is not NULL, it is an earlier build of this source, whose layouts are kept. */
void tsr_signature_assign(struct tsr_signature *signature, struct tsr_module *module,
			  const struct tsr_compile_options *options,
			  const struct tsr_program *previous);

static inline uint32_t tsr_signature_participant_binding(const struct tsr_signature *signature)
{
	return signature->arg_count + signature->result_count + signature->channel_count;
}

static inline uint32_t tsr_signature_constant_binding(const struct tsr_signature *signature)
{
	return tsr_signature_participant_binding(signature) +
	       (signature->peer_count ? 1 + 2 * signature->peer_count : 0);
}

#endif
