/* SPDX-License-Identifier: MIT */
/*
 * Running passes in tests, and comparing what they leave with an outline such as
 * "2=add(0,1) 3=while(2){..}{..} return(3)". Values are numbered in the order of their definition,
 * and a constant shows its elements, or the one of a splat, as "[1,2]".
 */
#ifndef TESTS_OUTLINE_H
#define TESTS_OUTLINE_H

#include "reader/reading.h"

/* The types that a test's text may use. */
#define TYPES                                                                   \
	"!f = tensor<f32> !i = tensor<i32> !p = tensor<i1> !v = tensor<4xf32> " \
	"!n = tensor<4xi32> !m = tensor<2x3xf32> !w = tensor<3x2xf32> !t = !stablehlo.token "

/* Runs the passes named in @names, which has a space after each but the last, and checks each. */
struct tsr_error *run_passes(struct tsr_module *module, const char *names);

void expect_outline(const char *text, const char *names, const char *outline);
void expect_refusal(const char *text, const char *names, enum tsr_code code, const char *words);

#endif
