/* SPDX-License-Identifier: MIT */
/* Random programs, with views, reductions, updates, loops, branches, layouts and aliases. */
#ifndef TESTS_EMITTER_GENERATE_H
#define TESTS_EMITTER_GENERATE_H

#include <stdint.h>

/*
 * Text for compile(), which the caller frees. Given f32 arguments within [-1, 1], every f32 value
 * stays there and is a smooth function of them, so rounding errors stay small. Values of all other
 * types never depend on an f32, or on the order of a sum, so they are exact.
 */
char *generate_program(uint64_t seed);

/* Each multiple of this seeds a program that is all one loop. */
#define LOOPING_SEEDS 3

uint64_t next_random(uint64_t *state);

#endif
