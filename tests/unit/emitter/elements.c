// SPDX-License-Identifier: MIT
/* Element-wise operations on the types that are narrower than a vector's lanes. */
#include "rig.h"

/* clang-format off */
#define UNARY(op, type) \
	"func.func @main(%a: T<" type ">) -> T<" type "> {" \
	" %r = $" op " %a : T<" type "> return %r : T<" type "> }"
#define BINARY(op, type) \
	"func.func @main(%a: T<" type ">, %b: T<" type ">) -> T<" type "> {" \
	" %r = $" op " %a, %b : T<" type "> return %r : T<" type "> }"
#define CAST(op, from, to) \
	"func.func @main(%a: T<" from ">) -> T<" to "> {" \
	" %r = $" op " %a : (T<" from ">) -> T<" to "> return %r : T<" to "> }"
#define PRECISION(format, type) \
	"func.func @main(%a: T<" type ">) -> T<" type "> {" \
	" %r = $reduce_precision %a, format = " format " : T<" type "> return %r : T<" type "> }"
#define DIVIDED(by, type) \
	"func.func @main(%a: T<" type ">) -> (T<" type ">, T<" type ">) {" \
	" %b = $constant dense<" by "> : T<" type "> %q = $divide %a, %b : T<" type ">" \
	" %r = $remainder %a, %b : T<" type "> return %q, %r : T<" type ">, T<" type "> }"

static const struct example examples[] = {
	{ "division_by_a_power_of_two_rounds_toward_zero", DIVIDED("8", "6xi32"),
	  "-2147483648 -9 -8 -1 7 2147483647", "-268435456 -1 -1 0 0 268435455; 0 -1 0 -1 7 7" },
	{ "so_it_does_in_four_bits", DIVIDED("4", "4xi4"), "-8 -5 3 7", "-2 -1 0 1; 0 -1 3 3" },
	{ "so_it_does_in_64_bits", DIVIDED("4294967296", "2xi64"), "-4294967299 5", "-1 0; -3 5" },
	{ "an_unsigned_top_bit_is_no_sign", DIVIDED("16", "2xui8"), "255 17", "15 1; 15 1" },
	{ "the_least_integer_is_no_power_of_two", DIVIDED("-128", "3xi8"), "-128 -1 127", "1 0 0; 0 -1 127" },
	{ "a_chain_of_bf16_rounds_after_each_operation",
	  TEXT(func.func @main(%a: T<2xbf16>, %b: T<2xbf16>) -> T<2xbf16> {
		%s = $add %a, %b : T<2xbf16>
		%r = $subtract %s, %a : T<2xbf16>
		return %r : T<2xbf16> }),
	  "256 256; 1 3", "0 4" },
	{ "a_chain_of_bytes_wraps_after_each_operation",
	  TEXT(func.func @main(%a: T<2xi8>, %b: T<2xi8>) -> T<2xi8> {
		%s = $multiply %a, %a : T<2xi8>
		%r = $divide %s, %b : T<2xi8>
		return %r : T<2xi8> }),
	  "12 3; 2 0", "-56 -1" },
	{ "s4_wraps", BINARY("add", "3xi4"), "7 -8 3; 1 -1 2", "-8 7 5" },
	{ "u4_wraps", BINARY("multiply", "2xui4"), "15 3; 15 5", "1 15" },
	{ "f8_rounds_to_even", BINARY("add", "2xf8E4M3FN"), "16 18; 1 1", "16 20" },
	{ "f8e5m2_overflows_to_infinity", BINARY("add", "1xf8E5M2"), "57344; 57344", "inf" },
	{ "adding_predicates_is_or", BINARY("add", "3xi1"), "1 1 0; 1 0 0", "1 1 0" },
	{ "not_keeps_a_predicate_0_or_1", UNARY("not", "2xi1"), "0 1", "1 0" },
	{ "not_keeps_to_an_unsigned_byte", UNARY("not", "2xui8"), "0 15", "255 240" },
	{ "the_least_byte_is_its_own_magnitude", UNARY("abs", "2xi8"), "-128 -3", "-128 3" },
	{ "leading_zeros_are_counted_in_the_narrow_type", UNARY("count_leading_zeros", "3xi16"),
	  "0 1 -1", "16 15 0" },
	{ "ones_are_counted_in_the_narrow_type", UNARY("popcnt", "2xi8"), "-1 -128", "8 1" },
	{ "a_logical_shift_brings_in_zeros_at_bit_7", BINARY("shift_right_logical", "4xi8"),
	  "-128 -1 -1 -1; 1 0 8 -1", "64 -1 0 0" },
	{ "an_arithmetic_shift_copies_the_top_bit_of_an_unsigned_byte",
	  BINARY("shift_right_arithmetic", "3xui8"), "128 127 128; 1 1 200", "192 63 255" },
	{ "floats_saturate_at_the_ends_of_a_byte", CAST("convert", "4xf32", "4xi8"),
	  "300 -300 nan -1.9", "127 -128 0 -1" },
	{ "floats_saturate_at_the_ends_of_a_nibble", CAST("convert", "2xf64", "2xui4"), "99 -5", "15 0" },
	{ "integers_wrap_when_narrowed", CAST("convert", "2xi64", "2xi4"), "9 -17", "-7 -1" },
	{ "only_zero_converts_to_false", CAST("convert", "4xf32", "4xi1"), "0 -0 0.1 nan", "0 0 1 1" },
	{ "f64_is_rounded_once_on_its_way_to_bf16", CAST("convert", "1xf64", "1xbf16"),
	  "257.0000000001", "258" },
	{ "a_widening_conversion_keeps_the_value", CAST("convert", "2xi8", "2xi32"), "-5 7", "-5 7" },
	{ "a_bitcast_gives_a_float_s_encoding", CAST("bitcast_convert", "2xbf16", "2xi16"),
	  "1 -2", "0x3f80 0xc000" },
	{ "a_bitcast_splits_words_low_part_first", CAST("bitcast_convert", "1xui32", "1x4xui8"),
	  "0x04030201", "1 2 3 4" },
	{ "a_bitcast_joins_words", CAST("bitcast_convert", "2xui16", "f32"), "0 0x3f80", "1" },
	{ "a_bitcast_splits_into_nibbles", CAST("bitcast_convert", "1xf16", "1x4xi4"), "-2", "0 0 0 -4" },
	{ "a_bitcast_joins_nibbles", CAST("bitcast_convert", "2x2xi4", "2xui8"), "1 -1 -8 0", "0xf1 8" },
	{ "a_bitcast_splits_into_bits", CAST("bitcast_convert", "ui8", "8xi1"), "0x83", "1 1 0 0 0 0 0 1" },
	{ "reduce_precision_rounds_overflows_and_flushes", PRECISION("e5m2", "6xf32"),
	  "1.125 1.375 65536 -1e-5 nan -inf", "1 1.5 inf -0 nan -inf" },
	{ "reduce_precision_works_on_a_small_float_s_own_bits", PRECISION("e5m1", "2xf16"),
	  "1.75 0x1p-24", "2 0" },
	{ "reduce_precision_with_no_mantissa_turns_nan_to_infinity", PRECISION("e11m0", "2xf64"),
	  "nan 5", "inf 4" },
	{ "the_total_order_ranks_zeros_and_nans",
	  TEXT(func.func @main(%a: T<4xf16>, %b: T<4xf16>) -> T<4xi1> {
		%r = $compare LT, %a, %b, TOTALORDER : (T<4xf16>, T<4xf16>) -> T<4xi1>
		return %r : T<4xi1> }),
	  "-0 inf -2 nan; 0 nan -1 nan", "1 1 1 0" },
	{ "infinities_and_nans_are_not_finite", CAST("is_finite", "3xf64", "3xi1"), "1 -inf nan", "1 0 0" },
};
/* clang-format on */

int main(void)
{
	return run_examples(examples, COUNT(examples));
}
