// SPDX-License-Identifier: MIT
/* Each operation that is not element-wise, in its awkward forms. */
#include "rig.h"

/* clang-format off */
#define BODY(op, type) \
	"({ ^bb0(%x: T<" type ">, %y: T<" type ">): %z = $" op " %x, %y : T<" type ">" \
	" $return %z : T<" type "> })"
#define WINDOW(op, attrs, from, to) \
	"func.func @main(%a: T<" from "xi32>, %i: T<i32>) -> T<" to "xi32> {" \
	" %r = \"$reduce_window\"(%a, %i) " BODY(op, "i32") " {" attrs "}" \
	" : (T<" from "xi32>, T<i32>) -> T<" to "xi32> return %r : T<" to "xi32> }"
#define DOT(numbers, left, right, result) \
	"func.func @main(%a: T<" left ">, %b: T<" right ">) -> T<" result "> {" \
	" %r = $dot_general %a, %b, " numbers " : (T<" left ">, T<" right ">) -> T<" result ">" \
	" return %r : T<" result "> }"
#define CONV(window, features, batches, input, kernel, result) \
	"func.func @main(%a: T<" input "xi32>, %b: T<" kernel "xi32>) -> T<" result "xi32> {" \
	" %r = $convolution(%a, %b) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0]," \
	" window = {" window "} {feature_group_count = " #features " : i64," \
	" batch_group_count = " #batches " : i64}" \
	" : (T<" input "xi32>, T<" kernel "xi32>) -> T<" result "xi32> return %r : T<" result "xi32> }"
#define FFT(kind, length, from, to) \
	"func.func @main(%a: T<" from ">) -> T<" to "> { %r = $fft %a, type = " kind "," \
	" length = [" length "] : (T<" from ">) -> T<" to "> return %r : T<" to "> }"
#define PAD(amounts, from, to) \
	"func.func @main(%a: T<" from "xi32>, %v: T<i32>) -> T<" to "xi32> { %r = $pad %a, %v, " \
	amounts " : (T<" from "xi32>, T<i32>) -> T<" to "xi32> return %r : T<" to "xi32> }"

static const char three_branches[] = TEXT(
	func.func @main(%i: T<i32>, %a: T<2xi32>) -> T<2xi32> {
		%r = "$case"(%i) ({ $return %a : T<2xi32> },
			{ %n = $negate %a : T<2xi32> $return %n : T<2xi32> },
			{ %d = $add %a, %a : T<2xi32> $return %d : T<2xi32> })
			: (T<i32>) -> T<2xi32>
		return %r : T<2xi32> });

static const struct example examples[] = {
	{ "dot_general_takes_batches_and_any_contracted_dimension",
	  DOT("batching_dims = [1] x [0], contracting_dims = [0] x [2]", "2x2xi32", "2x2x2xi32", "2x2xi32"),
	  "1 2 3 4; 1 0 0 1 1 1 2 0", "1 3 6 4" },
	{ "dot_general_sums_bytes_in_the_result_s_type",
	  DOT("contracting_dims = [1] x [0]", "1x2xi8", "2x2xi8", "1x2xi32"),
	  "100 -100; 100 1 -100 2", "20000 -100" },
	{ "dot_general_widens_to_64_bits_before_it_multiplies",
	  DOT("contracting_dims = [0] x [0]", "2xi32", "2xi32", "i64"),
	  "65536 1; 65536 5", "4294967301" },
	{ "dot_general_on_nibbles_extends_their_signs",
	  DOT("contracting_dims = [1] x [0]", "2x2xi4", "2xi4", "2xi32"), "-8 7 -1 -1; -8 2", "78 6" },
	{ "dot_general_with_nothing_contracted_is_an_outer_product",
	  DOT("contracting_dims = [] x []", "2xf32", "2xf32", "2x2xf32"), "1 2; 3 4", "3 4 6 8" },
	{ "an_empty_contraction_gives_zeros",
	  DOT("contracting_dims = [1] x [0]", "2x0xf32", "0x1xf32", "2x1xf32"), ";", "0 0" },

	{ "convolution_strides_and_pads",
	  CONV("stride = [2], pad = [[1, 1]]", 1, 1, "1x1x4", "1x1x3", "1x1x2"),
	  "1 2 3 4; 1 10 100", "210 432" },
	{ "convolution_dilates_reverses_and_crops",
	  CONV("pad = [[-1, 0]], lhs_dilate = [2], rhs_dilate = [2], reverse = [true]", 1, 1,
	       "1x1x3", "1x1x2", "1x1x2"),
	  "1 2 3; 1 10", "0 23" },
	{ "convolution_groups_features", CONV("", 2, 1, "1x2x2", "4x1x2", "1x4x1"),
	  "1 2 3 4; 1 0 0 1 1 1 1 -1", "1 2 7 -1" },
	{ "convolution_can_be_depthwise", CONV("", 2, 1, "1x2x3", "2x1x2", "1x2x2"),
	  "1 2 3 4 5 6; 1 1 1 -1", "3 5 -1 -1" },
	{ "convolution_groups_batches", CONV("", 1, 2, "2x1x2", "2x1x2", "1x2x1"),
	  "1 2 3 4; 1 1 10 10", "3 70" },

	{ "a_reduction_starts_from_its_initial_value",
	  TEXT(func.func @main(%a: T<2x3xi32>, %i: T<i32>) -> T<3xi32> {
		%r = $reduce(%a init: %i) applies $add across dimensions = [0] : (T<2x3xi32>, T<i32>) -> T<3xi32>
		return %r : T<3xi32> }),
	  "1 2 3 4 5 6; 100", "105 107 109" },
	{ "reducing_nothing_gives_the_initial_value",
	  TEXT(func.func @main(%a: T<0x2xf32>, %i: T<f32>) -> T<2xf32> {
		%r = $reduce(%a init: %i) applies $maximum across dimensions = [0] : (T<0x2xf32>, T<f32>) -> T<2xf32>
		return %r : T<2xf32> }),
	  "; 7", "7 7" },
	{ "a_reducer_may_use_a_scalar_from_outside",
	  TEXT(func.func @main(%a: T<4xi32>, %i: T<i32>, %cap: T<i32>) -> T<i32> {
		%r = "$reduce"(%a, %i) ({ ^bb0(%x: T<i32>, %y: T<i32>):
			%s = $add %x, %y : T<i32>
			%z = $minimum %s, %cap : T<i32>
			$return %z : T<i32> }) {dimensions = array<i64: 0>} : (T<4xi32>, T<i32>) -> T<i32>
		return %r : T<i32> }),
	  "1 2 3 4; 0; 8", "8" },
	{ "windows_are_padded_with_the_initial_value",
	  WINDOW("maximum", "window_dimensions = array<i64: 2>, window_strides = array<i64: 2>,"
		 " padding = dense<[[1, 2]]> : T<1x2xi64>", "3", "3"),
	  "1 5 2; -9", "1 5 -9" },
	{ "windows_and_their_input_can_be_dilated",
	  WINDOW("add", "window_dimensions = array<i64: 2>, base_dilations = array<i64: 2>,"
		 " window_dilations = array<i64: 2>", "3", "3"),
	  "1 2 4; 0", "3 0 6" },
	{ "a_large_window_is_a_row", WINDOW("add", "window_dimensions = array<i64: 2, 5>", "2x6", "1x2"),
	  "1 1 1 1 1 2 1 1 1 1 1 3; 0", "10 13" },
	{ "windows_can_be_prefixes",
	  WINDOW("add", "window_dimensions = array<i64: 3>, padding = dense<[[2, 0]]> : T<1x2xi64>", "3", "3"),
	  "1 2 4; 0", "1 3 7" },
	{ "windows_can_be_suffixes",
	  WINDOW("add", "window_dimensions = array<i64: 3>, padding = dense<[[0, 2]]> : T<1x2xi64>", "3", "3"),
	  "1 2 4; 0", "7 6 4" },

	{ "gather_clamps_and_follows_batching_dimensions",
	  TEXT(func.func @main(%a: T<2x3xi32>, %i: T<2x2xi8>) -> T<2x2x2xi32> {
		%r = "$gather"(%a, %i) {dimension_numbers = #$gather<offset_dims = [0],
			operand_batching_dims = [0], start_indices_batching_dims = [1],
			start_index_map = [1], index_vector_dim = 2>, slice_sizes = array<i64: 1, 2>}
			: (T<2x3xi32>, T<2x2xi8>) -> T<2x2x2xi32>
		return %r : T<2x2x2xi32> }),
	  "1 2 3 4 5 6; -1 0 9 1", "1 4 2 5 2 5 3 6" },
	{ "scatter_skips_what_is_out_of_range_and_combines_the_rest",
	  "func.func @main(%a: T<2x3xi32>, %i: T<2x3xi32>, %u: T<2x3xi32>) -> T<2x3xi32> {"
	  " %r = \"$scatter\"(%a, %i, %u) " BODY("add", "i32")
	  TEXT({scatter_dimension_numbers = #$scatter<inserted_window_dims = [1], input_batching_dims = [0],
			scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1],
			index_vector_dim = 2>} : (T<2x3xi32>, T<2x3xi32>, T<2x3xi32>) -> T<2x3xi32>
		return %r : T<2x3xi32> }),
	  "0 0 0 1 1 1; 2 2 3 -1 0 1; 1 2 4 8 16 32", "0 0 3 17 33 1" },
	{ "scatter_updates_several_tensors_with_a_scalar_from_outside",
	  TEXT(func.func @main(%a: T<2xi32>, %b: T<2xf32>, %i: T<1xi32>, %u: T<i32>, %v: T<f32>)
			-> (T<2xi32>, T<2xf32>) {
		%r:2 = "$scatter"(%a, %b, %i, %u, %v) ({ ^bb0(%p: T<i32>, %q: T<f32>, %s: T<i32>, %t: T<f32>):
			%w = $multiply %p, %u : T<i32>
			$return %w, %t : T<i32>, T<f32> })
			{scatter_dimension_numbers = #$scatter<inserted_window_dims = [0],
			scatter_dims_to_operand_dims = [0], index_vector_dim = 0>}
			: (T<2xi32>, T<2xf32>, T<1xi32>, T<i32>, T<f32>) -> (T<2xi32>, T<2xf32>)
		return %r#0, %r#1 : T<2xi32>, T<2xf32> }),
	  "2 3; 4 5; 1; 7; 9", "2 21; 4 9" },
	{ "scatter_takes_its_updates_from_a_dynamic_slice",
	  "func.func @main(%a: T<3xi32>, %i: T<2xi32>, %j: T<i32>) -> T<3xi32> {"
	  " %u = $dynamic_slice %a, %j, sizes = [2] : (T<3xi32>, T<i32>) -> T<2xi32>"
	  " %r = \"$scatter\"(%a, %i, %u) " BODY("add", "i32")
	  TEXT({scatter_dimension_numbers = #$scatter<inserted_window_dims = [0],
			scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
			: (T<3xi32>, T<2xi32>, T<2xi32>) -> T<3xi32>
		return %r : T<3xi32> }),
	  "1 10 100; 0 1; 1", "11 110 100" },
	{ "dynamic_indices_are_clamped",
	  TEXT(func.func @main(%a: T<4xi32>, %i: T<i64>, %j: T<ui8>) -> T<4xi32> {
		%s = $dynamic_slice %a, %i, sizes = [2] : (T<4xi32>, T<i64>) -> T<2xi32>
		%r = $dynamic_update_slice %a, %s, %j : (T<4xi32>, T<2xi32>, T<ui8>) -> T<4xi32>
		return %r : T<4xi32> }),
	  "1 2 3 4; -5; 200", "1 2 1 2" },
	{ "sort_is_stable_and_carries_other_tensors_along_any_dimension",
	  TEXT(func.func @main(%a: T<3x1xi4>, %b: T<3x1xf16>) -> (T<3x1xi4>, T<3x1xf16>) {
		%r:2 = "$sort"(%a, %b) ({ ^bb0(%p: T<i4>, %q: T<i4>, %s: T<f16>, %t: T<f16>):
			%c = $compare LT, %p, %q : (T<i4>, T<i4>) -> T<i1>
			$return %c : T<i1> }) {dimension = 0 : i64, is_stable = true}
			: (T<3x1xi4>, T<3x1xf16>) -> (T<3x1xi4>, T<3x1xf16>)
		return %r#0, %r#1 : T<3x1xi4>, T<3x1xf16> }),
	  "1 -2 1; 1 2 3", "-2 1 1; 2 1 3" },
	{ "top_k_prefers_the_earlier_of_equals",
	  TEXT(func.func @main(%a: T<5xf32>) -> (T<3xf32>, T<3xi32>) {
		%v, %i = chlo.top_k(%a, k = 3) : T<5xf32> -> (T<3xf32>, T<3xi32>)
		return %v, %i : T<3xf32>, T<3xi32> }),
	  "-1 4 -3 4 0", "4 4 0; 1 3 4" },

	{ "fft_transforms_complex_numbers", FFT("FFT", "4", "4xcomplex<f32>", "4xcomplex<f32>"),
	  "0 0 1 0 0 0 0 0", "~1 ~0 ~0 ~-1 ~-1 ~0 ~0 ~1" },
	{ "the_inverse_fft_is_scaled", FFT("IFFT", "4", "4xcomplex<f64>", "4xcomplex<f64>"),
	  "1 0 0 -1 -1 0 0 1", "~0 ~0 ~1 ~0 ~0 ~0 ~0 ~0" },
	{ "a_real_fft_keeps_half_of_the_last_dimension", FFT("RFFT", "2, 3", "2x3xf32", "2x2xcomplex<f32>"),
	  "1 2 3 0 0 0", "~6 ~0 ~-1.5 ~0.866025 ~6 ~0 ~-1.5 ~0.866025" },
	{ "the_inverse_real_fft_restores_it", FFT("IRFFT", "2, 3", "2x2xcomplex<f32>", "2x3xf32"),
	  "6 0 -1.5 0.866025 6 0 -1.5 0.866025", "~1 ~2 ~3 ~0 ~0 ~0" },

	{ "padding_can_be_interior_and_negative", PAD("low = [-1], high = [2], interior = [1]", "3", "6"),
	  "1 2 3; 9", "9 2 9 3 9 9" },
	{ "padding_can_crop_everything", PAD("low = [-5], high = [4], interior = [0]", "3", "2"),
	  "1 2 3; 9", "9 9" },
	{ "an_empty_tensor_can_be_padded", PAD("low = [1], high = [1], interior = [3]", "0", "2"), "; 9", "9 9" },
	{ "concatenate_skips_empty_tensors",
	  TEXT(func.func @main(%a: T<2x1xi32>, %e: T<2x0xi32>) -> (T<2x2xi32>, T<2x0xi32>) {
		%r = $concatenate %a, %e, %a, dim = 1 : (T<2x1xi32>, T<2x0xi32>, T<2x1xi32>) -> T<2x2xi32>
		return %r, %e : T<2x2xi32>, T<2x0xi32> }),
	  "1 2;", "1 1 2 2;" },

	{ "case_takes_the_branch_that_it_is_given", three_branches, "1; 1 2", "-1 -2" },
	{ "case_takes_the_last_branch_for_a_negative_index", three_branches, "-1; 1 2", "2 4" },
	{ "a_loop_s_values_change_all_at_once",
	  TEXT(func.func @main(%a: T<i32>, %b: T<i32>, %n: T<i32>) -> (T<i32>, T<i32>) {
		%r:2 = $while(%x = %a, %y = %b) : T<i32>, T<i32> cond {
			%c = $compare LT, %y, %n : (T<i32>, T<i32>) -> T<i1>
			$return %c : T<i1>
		} do {
			%s = $add %x, %y : T<i32>
			$return %y, %s : T<i32>, T<i32>
		}
		return %r#0, %r#1 : T<i32>, T<i32> }),
	  "0; 1; 50", "34; 55" },
};
/* clang-format on */

int main(void)
{
	return run_examples(examples, COUNT(examples));
}
