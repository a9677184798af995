/* SPDX-License-Identifier: MIT */
/* What the planner of a COMPOSITE asks of its task. The verifier has checked all that this reads. */
#ifndef TSR_ENGINES_COMPOSITE_H
#define TSR_ENGINES_COMPOSITE_H

#include "engines/name.h"
#include "engines/table.h"

static inline const struct tsr_isa_composite *tsr_task_composite(const struct tsr_task *task)
{
	return (const void *)task->kernel;
}

/* The first attribute called @name if it is of that kind, or else NULL. */
static inline const struct tsr_isa_attribute *
tsr_composite_attribute(const struct tsr_isa_composite *composite, const char *name,
			enum tsr_isa_attribute_kind kind)
{
	for (uint32_t i = 0; i < composite->num_attributes; i++) {
		if (tsr_same_name(composite->attributes[i].name, name))
			return composite->attributes[i].kind == kind ? &composite->attributes[i] :
								       NULL;
	}
	return NULL;
}

#endif
