// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives each io_uring request exactly one CQE, whether its command ends or it is cancelled. */

#include <linux/io_uring/cmd.h>

#include "tessera_cqe.h"

/* Kept in the request. Whoever clears @owner, under the device's lock, completes the request. */
struct pending {
	struct io_uring_cmd **owner; /* where its queue points at it */
	u64 point;
	int result;
	bool large; /* its ring takes CQEs of 32 bytes */
};

static struct pending *pending_of(struct io_uring_cmd *request)
{
	BUILD_BUG_ON(sizeof(struct pending) > sizeof(request->pdu));
	return (struct pending *)request->pdu;
}

static void finish(struct io_uring_cmd *request, int result, unsigned int issue_flags)
{
	u64 point = pending_of(request)->point;

#ifdef HAVE_URING_DONE32
	if (pending_of(request)->large)
		io_uring_cmd_done32(request, result, point, issue_flags);
	else
		io_uring_cmd_done(request, result, issue_flags);
#else
	io_uring_cmd_done(request, result, point, issue_flags);
#endif
}

#ifdef HAVE_URING_TW_REQ
static void finish_in_task(struct io_tw_req work, io_tw_token_t token)
{
	struct io_uring_cmd *request = io_uring_cmd_from_tw(work);

	finish(request, pending_of(request)->result, IO_URING_CMD_TASK_WORK_ISSUE_FLAGS);
}
#else
static void finish_in_task(struct io_uring_cmd *request, unsigned int issue_flags)
{
	finish(request, pending_of(request)->result, issue_flags);
}
#endif

/*
 * Comes before the command is queued, since it may end at once on another CPU. From here on, only
 * this file may complete the request.
 */
void tessera_cqe_prepare(struct io_uring_cmd *request, unsigned int issue_flags)
{
	*pending_of(request) = (struct pending){ .large = issue_flags & IO_URING_F_CQE32 };
	io_uring_cmd_mark_cancelable(request, issue_flags);
}

void tessera_cqe_refuse(struct io_uring_cmd *request, int error, unsigned int issue_flags)
{
	finish(request, error, issue_flags);
}

void tessera_cqe_attach(struct io_uring_cmd *request, struct io_uring_cmd **owner, u64 point)
{
	pending_of(request)->owner = owner;
	pending_of(request)->point = point;
	*owner = request;
}

static void detach(struct pending *pending)
{
	*pending->owner = NULL;
	pending->owner = NULL;
}

void tessera_cqe_post(struct io_uring_cmd *request, int result)
{
	detach(pending_of(request));
	pending_of(request)->result = result;
	io_uring_cmd_do_in_task_lazy(request, finish_in_task);
}

/*
 * Lets go of the request, and leaves its command running. One without an owner is about to be
 * completed or attached, and io_uring asks again for as long as it is pending.
 */
void tessera_cqe_cancel(struct tessera_device *tdev, struct io_uring_cmd *request,
			unsigned int issue_flags)
{
	scoped_guard(tessera, tdev) {
		if (!pending_of(request)->owner)
			return;
		detach(pending_of(request));
	}
	finish(request, -EINPROGRESS, issue_flags);
}
