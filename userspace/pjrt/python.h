/* SPDX-License-Identifier: MIT */
/* What the Python package needs and PJRT cannot carry. They ship together: this is no API. */
#ifndef TSR_PJRT_PYTHON_H
#define TSR_PJRT_PYTHON_H

#include "event.h"

/* Zeroed by the caller, who passes it to tessera_pjrt_release_feeds() in the end. */
struct pjrt_feeds {
	struct tsr_feed *infeed;
	struct tsr_feed *outfeed;
	struct pjrt_event *launch;
};

/* This thread's next launch that has feeds makes them, and leaves them in @feeds. NULL forbids. */
TSR_API void tessera_pjrt_expect_feeds(struct pjrt_feeds *feeds);
TSR_API void tessera_pjrt_release_feeds(struct pjrt_feeds *feeds);
TSR_API struct tsr_error *tessera_pjrt_wait(struct pjrt_feeds *feeds, int64_t timeout_ns);
TSR_API void tessera_pjrt_cancel(struct pjrt_feeds *feeds);

/* Cancels all launches and waits for them, so that no callback outlives the interpreter. */
TSR_API void tessera_pjrt_stop(void);

/* What was last expected, and only once. */
struct pjrt_feeds *pjrt_take_expected_feeds(void);

#endif
