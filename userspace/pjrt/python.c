// SPDX-License-Identifier: MIT
/* What the Python package needs and PJRT cannot carry. */
#include "python.h"

#include "lanes.h"

static _Thread_local struct pjrt_feeds *expected;

void tessera_pjrt_expect_feeds(struct pjrt_feeds *feeds)
{
	expected = feeds;
}

struct pjrt_feeds *pjrt_take_expected_feeds(void)
{
	struct pjrt_feeds *feeds = expected;

	expected = NULL;
	return feeds;
}

void tessera_pjrt_release_feeds(struct pjrt_feeds *feeds)
{
	tsr_feed_destroy(feeds->infeed);
	tsr_feed_destroy(feeds->outfeed);
	pjrt_event_release(feeds->launch);
	*feeds = (struct pjrt_feeds){ 0 };
}

struct tsr_error *tessera_pjrt_wait(struct pjrt_feeds *feeds, int64_t timeout_ns)
{
	return feeds->launch ? tsr_event_wait(feeds->launch->event, timeout_ns) : NULL;
}

void tessera_pjrt_cancel(struct pjrt_feeds *feeds)
{
	if (feeds->launch && !tsr_event_is_done(feeds->launch->event))
		tsr_event_cancel(feeds->launch->event);
}

void tessera_pjrt_stop(void)
{
	pjrt_lanes_close(NULL);
}
