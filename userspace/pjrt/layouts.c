// SPDX-License-Identifier: MIT
/* PJRT's extension for layouts. A layout object is its own text. */
#include "layouts.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "program.h"
#include "shape.h"

static struct tsr_error *destroy(struct pjrt_object_args *args)
{
	free(args->object);
	return NULL;
}

static struct tsr_error *serialize(struct pjrt_owned_list_args *args)
{
	args->owner = strdup(args->object);
	if (!args->owner)
		return pjrt_no_memory();
	args->items = args->owner;
	args->count = strlen(args->owner);
	args->release = free;
	return NULL;
}

static struct tsr_error *get_default(struct pjrt_default_layout_args *args)
{
	args->layout = pjrt_row_major_layout(args->rank);
	return args->layout ? NULL : pjrt_no_memory();
}

static struct tsr_error *get_of_buffer(struct pjrt_pointer_args *args)
{
	args->value = strdup(((struct pjrt_buffer *)args->object)->layout);
	return args->value ? NULL : pjrt_no_memory();
}

static struct tsr_error *give(struct pjrt_counted_args *args,
			      const struct pjrt_signature *signature)
{
	args->count = signature->count;
	args->items = signature->layouts;
	return NULL;
}

static struct tsr_error *get_of_outputs(struct pjrt_counted_args *args)
{
	return give(args, &((struct pjrt_program *)args->object)->results);
}

static struct tsr_error *get_of_parameters(struct pjrt_counted_args *args)
{
	return give(args, &((struct pjrt_program *)args->object)->arguments);
}

const struct pjrt_layouts_extension pjrt_layouts = {
	.base = { sizeof(pjrt_layouts), PJRT_EXTENSION_LAYOUTS, NULL },
	.destroy = (pjrt_function *)destroy,
	.serialize = (pjrt_function *)serialize,
	.client_default = (pjrt_function *)get_default,
	.of_buffer = (pjrt_function *)get_of_buffer,
	.topology_default = (pjrt_function *)get_default,
	.of_outputs = (pjrt_function *)get_of_outputs,
	.of_parameters = (pjrt_function *)get_of_parameters,
};
