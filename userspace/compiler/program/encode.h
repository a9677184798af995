/* SPDX-License-Identifier: MIT */
/* Filling an image with what the compiler has made. These raise, and the image keeps what it has. */
#ifndef TSR_COMPILER_PROGRAM_ENCODE_H
#define TSR_COMPILER_PROGRAM_ENCODE_H

#include "compiler/emit/emit.h"
#include "compiler/program/image.h"

struct tsr_encoder {
	struct tsr_module *module;
	struct tsr_image *image;

	/* The memory that the module was read from, which does not last. */
	struct tsr_bytes input;
	bool source_has_blobs;

	struct tsr_table blobs; /* by the address of their data */
	size_t blob_capacity;
};

/* Before any pass has changed the module: the source, and the options that reading it needs. */
void tsr_encode_source(struct tsr_encoder *e, const struct tsr_bytes *source, uint64_t flags);

void tsr_encode_program(struct tsr_encoder *e, const struct tsr_signature *signature,
			const struct tsr_emitted *code);

/* Copies the blobs that will not last. Returns whether the image still needs the module. */
bool tsr_encode_finish(struct tsr_encoder *e);

#endif
