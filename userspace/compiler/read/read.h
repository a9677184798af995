/* SPDX-License-Identifier: MIT */
/* Reading a program: StableHLO text or VHLO bytecode, told apart by content. */
#ifndef TSR_COMPILER_READ_READ_H
#define TSR_COMPILER_READ_READ_H

#include "compiler/ir/ir.h"

struct tsr_source {
	const char *file; /* for messages */
	const void *data; /* needs no final NUL; must outlive the module, which points into it */
	size_t size;

	/* @data is an unmodified mapping of a file, so the pages of a large constant are dropped. */
	bool mapped;

	/* NULL for "main", or else the only public function. */
	const char *entry;

	/* Optional: the elements of dense_resource<blobN> (see print.h), or NULL if there are none. */
	const void *(*find_blob)(void *context, uint64_t number, size_t *size);
	void *context;
};

/* Reads, checks (tsr_module_check()) and chooses the entry. The caller destroys the module. */
struct tsr_error *tsr_module_read(const struct tsr_source *source, struct tsr_module **module);

#endif
