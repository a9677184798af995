// SPDX-License-Identifier: MIT
/*
 * Complex functions, on the parts x and y. The language is that of formula.h. The inverse functions
 * follow W. Kahan, "Branch cuts for complex elementary functions", so a zero's sign picks the side.
 */
#include "compiler/expand/formula.h"

/* clang-format off */
const struct tsr_formula tsr_complex_formulas[] = {
	{ "c_eq", "x, y, u, v", "x == u & y == v" },
	{ "c_ne", "x, y, u, v", "x != u | y != v" },
	{ "c_ge", "x, y, u, v", "x == u ? y >= v : x >= u" },
	{ "c_gt", "x, y, u, v", "x == u ? y > v : x > u" },
	{ "c_le", "x, y, u, v", "c_ge(u, v, x, y)" },
	{ "c_lt", "x, y, u, v", "c_gt(u, v, x, y)" },
	{ "pick", "first, x, y, u, v", "first ? x : u, first ? y : v" },
	{ "c_max", "x, y, u, v", "pick(c_ge(x, y, u, v) | x != x, x, y, u, v)" },
	{ "c_min", "x, y, u, v", "pick(c_le(x, y, u, v) | x != x, x, y, u, v)" },
	{ "c_clamp", "a, b, x, y, u, v", "c_min(c_max(x, y, a, b), u, v)" },

	{ "c_conj", "x, y", "x, -y" },
	{ "c_mul", "x, y, u, v", "x * u - y * v, x * v + y * u" },
	{ "c_square", "x, y", "abs(x) == abs(y) & abs(x) != inf ? 0 : (x - y) * (x + y), 2 * (x * y)" },

	/* Smith's division. Where it gives two NaNs, the cases of C's Annex G are recovered. */
	{ "unit_if_inf", "x", "copysign(abs(x) == inf ? 1 : 0, x)" },
	{ "is_finite", "x, y", "abs(x) < inf & abs(y) < inf" },
	{ "is_infinite", "x, y", "abs(x) == inf | abs(y) == inf" },
	{ "c_div", "x, y, u, v",
	  "tall = abs(u) < abs(v); r = (tall ? u : v) / (tall ? v : u);"
	  "d = tall ? u * r + v : v * r + u;"
	  "re = (tall ? x * r + y : y * r + x) / d; im = (tall ? y * r - x : y - x * r) / d;"
	  "pick(re != re & im != im, special_quotient(x, y, u, v), re, im)" },
	{ "special_quotient", "x, y, u, v",
	  "top = is_infinite(x, y) & is_finite(u, v); bottom = is_finite(x, y) & is_infinite(u, v);"
	  "a, b = pick(top, unit_if_inf(x), unit_if_inf(y), x, y);"
	  "c, d = pick(bottom, unit_if_inf(u), unit_if_inf(v), u, v);"
	  "k = top ? inf : bottom ? 0 : nan; pole = copysign(inf, u);"
	  "pick(u == 0 & v == 0, pole * x, pole * y, k * (a * c + b * d), k * (b * c - a * d))" },

	/* The larger of two magnitudes, and the smaller as a share of it. */
	{ "ratio", "x, y",
	  "m = max(abs(x), abs(y)); n = min(abs(x), abs(y)); m, m == n ? 1 : n / m" },
	{ "c_abs", "x, y", "m, r = ratio(x, y); is_infinite(x, y) ? inf : m * sqrt(1 + r * r)" },
	{ "c_sign", "x, y", "h = c_abs(x, y); pick(h == 0, x, y, x / h, y / h)" },

	{ "c_sqrt", "x, y",
	  "m = max(abs(x), abs(y)); k = m > huge / 4 ? 0.5 : m < 1e-30 ? 0x1p30 : 1;"
	  "t = sqrt(0.5 * (abs(x) * k * k + c_abs(x * k * k, y * k * k))) / k;"
	  "t = is_infinite(x, y) ? inf : t;"
	  "s = abs(y) == inf ? inf : t == 0 ? 0 : abs(y) / (2 * t);"
	  "x < 0 ? s : t, copysign(x < 0 ? t : s, y)" },
	{ "c_rsqrt", "x, y",
	  "u, v = c_sqrt(x, y); h = c_abs(u, v);"
	  "h == 0 ? inf : h == inf ? 0 : u / h / h, h == inf ? copysign(0, -y) : -v / h / h" },

	/* A product in which an exact zero wins over an infinity. */
	{ "times", "size, part", "part == 0 ? part * copysign(1, size) : size * part" },
	{ "polar", "size, angle", "times(size, cos(angle)), times(size, sin(angle))" },
	{ "c_cbrt", "x, y", "polar(cbrt(c_abs(x, y)), atan2(y, x) / 3)" },

	{ "c_exp", "x, y",
	  "e = exp(x); h = exp(0.5 * x); c = cos(y); s = sin(y);"
	  "re, im = pick(e == inf, h * c * h, h * s * h, e * c, e * s);"
	  "lost = abs(x) == inf & s != s;"
	  "lost ? e : re, y == 0 ? y : lost & x < 0 ? 0 : im" },
	{ "c_expm1", "x, y",
	  "re, im = c_exp(x, y); s = sin(0.5 * y);"
	  "abs(x) > 1 ? re - 1 : expm1(x) * cos(y) - 2 * s * s, im" },
	{ "c_logistic", "x, y",
	  "u, v = c_exp(pick(x < 0, x, y, -x, -y));"
	  "c_div(pick(x < 0, u, v, 1, 0), 1 + u, v)" },

	/* Sums and squares with their rounding errors, for where |z| is near 1 and all else cancels. */
	{ "exact_sum", "a, b", "s = a + b; t = s - a; s, (a - (s - t)) + (b - t)" },
	{ "exact_square", "a",
	  "c = a * precision(4097, 134217729); high = c - (c - a); low = a - high; p = a * a;"
	  "p, high * high - p + 2 * high * low + low * low" },
	{ "norm_plus", "x, y, a",
	  "p, dp = exact_square(x); q, dq = exact_square(y);"
	  "s, ds = exact_sum(a, p); t, dt = exact_sum(s, q); u, du = exact_sum(t, ds);"
	  "u + (du + dt + (dp + dq))" },
	{ "log_abs", "x, y",
	  "m, r = ratio(x, y); is_infinite(x, y) ? inf : log(m) + 0.5 * log1p(r * r)" },
	{ "c_log", "x, y",
	  "m = max(abs(x), abs(y));"
	  "m > 0.5 & m < 2 ? 0.5 * log1p(norm_plus(x, y, -1)) : log_abs(x, y), atan2(y, x)" },
	{ "c_log1p", "x, y",
	  "m = max(abs(1 + x), abs(y));"
	  "m > 0.5 & m < 2 ? 0.5 * log1p(norm_plus(x, y, 2 * x)) : log_abs(1 + x, y),"
	  "atan2(y, 1 + x)" },

	{ "c_pow", "x, y, u, v",
	  "h = c_abs(x, y); angle = atan2(y, x);"
	  "re, im = polar(pow(h, u) * exp(-v * angle), u * angle + (v == 0 ? 0 : v * log(h)));"
	  "re, im = pick(h == 0 & u > 0, 0, 0, re, im);"
	  "pick(u == 0 & v == 0 | x == 1 & y == 0, 1, 0, re, im)" },
	{ "c_atan2", "x, y, u, v",
	  "a, b = c_square(x, y); c, d = c_square(u, v);"
	  "re, im = c_log(c_div(u - y, v + x, c_sqrt(a + c, b + d)));"
	  "im, -re" },

	/* cosh(x) * a and sinh(x) * b, which may be finite though the first factors are not. */
	{ "hyperbolic", "x, a, b",
	  "c = cosh(x); h = exp(0.5 * abs(x));"
	  "pick(c == inf & h < inf, 0.5 * h * a * h, 0.5 * h * b * copysign(h, x),"
	  "  times(c, a), x == 0 & b != b ? x : times(sinh(x), b))" },
	{ "swap", "x, y", "y, x" },
	{ "no_angle", "x, y, re, im", "abs(x) == inf & !(abs(y) < inf) ? inf : re, im" },
	{ "c_cosh", "x, y", "no_angle(x, y, hyperbolic(x, cos(y), sin(y)))" },
	{ "c_sinh", "x, y", "no_angle(x, y, swap(hyperbolic(x, sin(y), cos(y))))" },
	{ "c_cos", "x, y", "c_cosh(-y, x)" },
	{ "c_sin", "x, y", "swap(c_sinh(y, x))" },
	{ "c_tanh", "x, y",
	  "t = tan(y); b = 1 + t * t; s = sinh(x); d = 1 + b * s * s;"
	  "small = t != t ? 0 : 4 * t / b * exp(-2 * abs(x));"
	  "far = abs(x) == inf | abs(x) > precision(10, 22) & t == t;"
	  "re, im = pick(far, copysign(1, x), small,"
	  "  b * sqrt(1 + s * s) * s / d, t / d);"
	  "x == 0 ? x : re, y == 0 ? y : im" },
	{ "c_tan", "x, y", "swap(c_tanh(y, x))" },

	{ "is_far", "x, y", "abs(x) > 1 / eps | abs(y) > 1 / eps" },
	{ "c_asin", "x, y",
	  "a, b = c_sqrt(1 - x, -y); c, d = c_sqrt(1 + x, y);"
	  "pick(is_far(x, y), atan2(x, abs(y)), copysign(log_abs(x, y) + ln2, y),"
	  "  atan2(x, a * c - b * d), asinh(a * d - b * c))" },
	{ "c_acos", "x, y",
	  "a, b = c_sqrt(1 - x, -y); c, d = c_sqrt(1 + x, y);"
	  "pick(is_far(x, y), atan2(abs(y), x), copysign(log_abs(x, y) + ln2, -y),"
	  "  2 * atan2(a, c), asinh(b * c - a * d))" },
	{ "c_acosh", "x, y", "re, im = c_acos(x, y); abs(im), copysign(re, y)" },
	{ "c_asinh", "x, y", "swap(c_asin(y, x))" },
	{ "c_atanh", "x, y",
	  "a = abs(x); h = c_abs(x, y); far = is_far(x, y);"
	  "re = a == 1 & abs(y) < eps ? 0.5 * (ln2 - log(abs(y))) :"
	  "  0.25 * log1p(4 * a / ((1 - a) * (1 - a) + y * y));"
	  "copysign(h == inf ? 0 : far ? a / h / h : re, x),"
	  "far & y == y ? copysign(0.5 * pi, y) : 0.5 * atan2(2 * y, (1 - a) * (1 + a) - y * y)" },
	{ "c_atan", "x, y", "swap(c_atanh(y, x))" },
	{ 0 },
};
/* clang-format on */
