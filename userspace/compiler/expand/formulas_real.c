// SPDX-License-Identifier: MIT
/* The real functions that the device lacks. The language is that of formula.h. */
#include "compiler/expand/formula.h"

/* clang-format off */
const struct tsr_formula tsr_real_formulas[] = {
	{ "acos", "x", "atan2(sqrt((1 - x) * (1 + x)), x)" },
	{ "asin", "x", "atan2(x, sqrt((1 - x) * (1 + x)))" },
	{ "atan", "x", "atan2(x, 1)" },
	{ "acosh", "x",
	  "s = sqrt(x - 1);"
	  "x > 1 / eps ? log(x) + ln2 : log1p(s * (s + sqrt(x + 1)))" },
	{ "asinh", "x",
	  "a = abs(x);"
	  "copysign(a > 1 / eps ? log(a) + ln2 : log1p(a + a * a / (1 + sqrt(1 + a * a))), x)" },
	{ "atanh", "x", "a = abs(x); copysign(0.5 * log1p(2 * a / (1 - a)), x)" },

	/* exp(a) / 2, which is finite a little longer than exp(a) is. */
	{ "half_exp", "a", "h = exp(0.5 * a); 0.5 * h * h" },
	{ "cosh", "x", "a = abs(x); e = exp(a); e == inf ? half_exp(a) : 0.5 * (e + 1 / e)" },
	{ "sinh", "x",
	  "a = abs(x); t = expm1(a);"
	  "copysign(t == inf ? half_exp(a) : 0.5 * (t + t / (t + 1)), x)" },

	/* The square of h is exact, so exp() does not magnify the rounding of x * x. */
	{ "erfc", "x",
	  "a = min(x, 28); h = floor(64 * a) / 64;"
	  "scaled = erfc_tail((a - 3) / (a + 3)) / (1 + 2 * a);"
	  "x < 0.5 ? 1 - erf(x) : scaled * exp((h - a) * (h + a)) * exp(-h * h)" },

	/* From M. Giles, "Approximating the erfinv function", as in XLA: random normals then agree. */
	{ "erf_inv", "x",
	  "w = -log1p(x * -x);"
	  "abs(x) == 1 ? x * inf : x * precision(erf_inv_f32(w), erf_inv_f64(w))" },
	{ "erf_inv_f32", "w",
	  "w < 5 ?"
	  "poly(w - 2.5, 2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,"
	  "  0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941) :"
	  "poly(sqrt(w) - 3, -0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844,"
	  "  0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682)" },
	{ "erf_inv_f64", "w",
	  "w < 6.25 ?"
	  "poly(w - 3.125, -3.6444120640178197e-21, -1.6850591381820166e-19, 1.28584807152564e-18,"
	  "  1.1157877678025181e-17, -1.3331716628546209e-16, 2.0972767875968562e-17,"
	  "  6.6376381343583238e-15, -4.0545662729752069e-14, -8.1519341976054722e-14,"
	  "  2.6335093153082323e-12, -1.2975133253453532e-11, -5.4154120542946279e-11,"
	  "  1.0512122733215323e-09, -4.1126339803469837e-09, -2.9070369957882005e-08,"
	  "  4.2347877827932404e-07, -1.3654692000834679e-06, -1.3882523362786469e-05,"
	  "  0.00018673420803405714, -0.00074070253416626698, -0.0060336708714301491,"
	  "  0.24015818242558962, 1.6536545626831027) :"
	  "w < 16 ?"
	  "poly(sqrt(w) - 3.25, 2.2137376921775787e-09, 9.0756561938885391e-08,"
	  "  -2.7517406297064545e-07, 1.8239629214389228e-08, 1.5027403968909828e-06,"
	  "  -4.013867526981546e-06, 2.9234449089955446e-06, 1.2475304481671779e-05,"
	  "  -4.7318229009055734e-05, 6.8284851459573175e-05, 2.4031110387097894e-05,"
	  "  -0.00035503752036284748, 0.0009532893797373805, -0.0016882755560235047,"
	  "  0.0024914420961078508, -0.0037512085075692412, 0.0053709145535900636,"
	  "  1.0052589676941592, 3.0838856104922208) :"
	  "poly(sqrt(w) - 5, -2.7109920616438573e-11, -2.5556418169965252e-10,"
	  "  1.5076572693500548e-09, -3.789465440126737e-09, 7.6157012080783394e-09,"
	  "  -1.496002662714924e-08, 2.9147953450901081e-08, -6.7711997758452339e-08,"
	  "  2.2900482228026655e-07, -9.9298272942317003e-07, 4.5260625972231537e-06,"
	  "  -1.9681778105531671e-05, 7.5995277030017761e-05, -0.00021503011930044477,"
	  "  -0.00013871931833623122, 1.0103004648645344, 4.8499064014085844)" },

	{ "bessel_i1e", "x",
	  "a = abs(x);"
	  "copysign(a <= 8 ? a * i1e_near(a / 4 - 1) / (1 + a) : i1e_far(16 / a - 1) / sqrt(a), x)" },

	/* Stirling's series from 8 up, the recurrence below that, and reflection below zero. */
	{ "lgamma", "x",
	  "a = abs(x); z = a < 8 ? a + 8 : a; r = 1 / z;"
	  "tail = r * poly(r * r, -3617 / 122400, 1 / 156, -691 / 360360, 1 / 1188, -1 / 1680,"
	  "  1 / 1260, -1 / 360, 1 / 12);"
	  "rising = a * (a + 1) * (a + 2) * (a + 3) * (a + 4) * (a + 5) * (a + 6) * (a + 7);"
	  "g = (z - 0.5) * (log(z) - 1) + 0.41893853320467274 + tail - (a < 8 ? log(rising) : 0);"
	  "mirrored = log(pi) - log(abs(sin(pi * (a - round(a))))) - log(a) - g;"
	  "a == inf ? inf : x == 1 | x == 2 ? 0 : x < 0 ? mirrored : g" },
	{ "reciprocals", "a", "1 / (a + 4) + 1 / (a + 3) + 1 / (a + 2) + 1 / (a + 1) + 1 / a" },
	{ "digamma", "x",
	  "a = x < 0 ? 1 - x : x; z = a < 10 ? a + 10 : a; r = 1 / z; q = r * r;"
	  "tail = q * poly(q, 1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12);"
	  "g = log(z) - 0.5 * r - tail - (a < 10 ? reciprocals(a + 5) + reciprocals(a) : 0);"
	  "x <= 0 & x == floor(x) ? nan : x < 0 ? g - pi / tan(pi * (x - round(x))) : g" },

	/* Twelve terms of the sum, and Euler and Maclaurin's estimate of the rest. */
	{ "powers", "q, p", "pow(q + 3, p) + pow(q + 2, p) + pow(q + 1, p) + pow(q, p)" },
	{ "zeta_step", "s, r, term, rest", "term + rest * (s + 1) * r * (s + 2) * r" },
	{ "zeta", "s, q",
	  "a = q + 12; r = 1 / a; p = pow(a, -s);"
	  "t = zeta_step(s + 12, r, 1 / 74724249600, -3617 / 10670622842880000);"
	  "t = zeta_step(s + 10, r, -691 / 1307674368000, t);"
	  "t = zeta_step(s + 8, r, 1 / 47900160, t);"
	  "t = zeta_step(s + 6, r, -1 / 1209600, t);"
	  "t = zeta_step(s + 4, r, 1 / 30240, t);"
	  "t = zeta_step(s + 2, r, -1 / 720, t);"
	  "t = zeta_step(s, r, 1 / 12, t);"
	  "rest = p == 0 ? 0 : p * (a / (s - 1) + 0.5 + s * r * t);"
	  "sum = rest + powers(q + 8, -s) + powers(q + 4, -s) + powers(q, -s);"
	  "pole = s == 2 * floor(s / 2) ? inf : nan;"
	  "s == 1 ? inf : s < 1 | q <= 0 & s != floor(s) ? nan : q <= 0 & q == floor(q) ? pole : sum" },
	{ "polygamma", "n, x",
	  "size = exp(lgamma(n + 1)) * zeta(n + 1, x);"
	  "n < 0 | n != floor(n) ? nan : n == 0 ? digamma(x) : n == 2 * floor(n / 2) ? -size : size" },

	{ "is_inf", "x", "abs(x) == inf" },
	{ "is_neg_inf", "x", "x == -inf" },
	{ "is_pos_inf", "x", "x == inf" },

	/* Box and Muller's transform of two numbers from 0 to below 1. */
	{ "normal", "u, v, mean, deviation",
	  "mean + deviation * sqrt(-2 * log1p(-u)) * cos(2 * pi * v)" },
	{ 0 },
};
/* clang-format on */
