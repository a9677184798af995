/* SPDX-License-Identifier: MIT */
/* Any bytes as a JSON string, with no allocation and whatever the locale. */
#ifndef TSR_TRACE_QUOTE_H
#define TSR_TRACE_QUOTE_H

#define TSR_QUOTE_SIZE 512

/* The string lasts to the end of the block. */
#define TSR_QUOTED(text) tsr_quote(text, (char[TSR_QUOTE_SIZE]){ 0 })

/* What is not UTF-8 becomes U+FFFD, and what does not fit is cut between two characters. */
const char *tsr_quote(const char *text, char quoted[TSR_QUOTE_SIZE]);

#endif
