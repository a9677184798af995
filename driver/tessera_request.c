// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Requests to the card, and their replies.
 *
 * A call is waited for, and ends with its reply or with the loss of the card. A release is not
 * waited for, and ends only when the card cannot reach the thing released.
 */

#include <linux/slab.h>

#include "tessera_request.h"
#include "tessera_trace.h"

struct call {
	struct tessera_request request;
	struct completion done;
	bool answered;
	struct drm_tessera_fault fault;
};

static bool send_request(struct tessera_device *tdev, struct tessera_sender *sender)
{
	return tessera_link_put(tdev,
				&container_of(sender, struct tessera_request, sender)->command);
}

static void request_start(struct tessera_device *tdev, struct tessera_request *request,
			  struct list_head *list)
{
	u64 tag = ++tdev->link.last_tag;

	request->command.point = cpu_to_le64(tag);
	INIT_LIST_HEAD(&request->sender.node);
	request->sender.send = send_request;
	hash_add(tdev->link.requests, &request->by_tag, tag);
	list_add_tail(&request->node, list);
	trace_tessera_request(tdev, &request->command, 0);
	tessera_link_send(tdev, &request->sender);
}

static void request_end(struct tessera_device *tdev, struct tessera_request *request,
			const struct tsr_hw_fault *answer)
{
	list_del(&request->sender.node);
	hash_del(&request->by_tag);
	list_del(&request->node);
	request->end(tdev, request, answer);
}

void tessera_request_reply(struct tessera_device *tdev, const struct tsr_hw_completion *reply)
{
	u64 tag = le64_to_cpu(reply->tag);
	struct tessera_request *request;

	hash_for_each_possible(tdev->link.requests, request, by_tag, tag) {
		if (request->command.point != reply->tag || !list_empty(&request->sender.node))
			continue;
		trace_tessera_reply(tdev, &request->command,
				    le32_to_cpu(reply->timeline.fault.status));
		request_end(tdev, request, &reply->timeline.fault);
		return;
	}
	tessera_link_fail(tdev, "a reply has the unknown tag %llu", tag);
}

static void end_call(struct tessera_device *tdev, struct tessera_request *request,
		     const struct tsr_hw_fault *answer)
{
	struct call *call = container_of(request, struct call, request);

	tessera_link_unlisten(tdev);
	call->answered = answer;
	if (answer)
		tessera_fault_from_card(&call->fault, answer);
	complete(&call->done);
}

static void end_orphan(struct tessera_device *tdev, struct tessera_request *request,
		       const struct tsr_hw_fault *answer)
{
	tessera_link_unlisten(tdev);
	kfree(container_of(request, struct call, request));
}

/* @ctx is NULL for a request that needs none. */
static int call_start(struct tessera_device *tdev, struct tessera_context *ctx, struct call *call,
		      const struct tsr_hw_command *command)
{
	*call = (struct call){ .request = { .command = *command, .end = end_call } };
	call->request.command.context = cpu_to_le16(ctx ? ctx->number : 0);
	init_completion(&call->done);

	guard(tessera)(tdev);
	if (ctx && ctx->error)
		return ctx->error;
	tessera_link_listen(tdev);
	request_start(tdev, &call->request, &tdev->link.calls);
	return 0;
}

/*
 * A context's call is then ended by the reset, so that its caller tells nobody of an error while
 * the card may still be writing. One without a context is made by the thread that resets.
 */
static void call_time_out(struct tessera_device *tdev, struct tessera_context *ctx,
			  struct call *call)
{
	scoped_guard(tessera, tdev) {
		if (completion_done(&call->done))
			return;
		tessera_link_fail(tdev, "request %#x got no reply in %u ms",
				  call->request.command.op, READ_ONCE(tessera_reply_timeout_ms));
		if (!ctx)
			request_end(tdev, &call->request, NULL);
	}
	wait_for_completion(&call->done);
}

static int call_result(struct tessera_device *tdev, struct tessera_context *ctx, struct call *call)
{
	if (!call->answered)
		return ctx && READ_ONCE(ctx->error) == -ENODEV ? -ENODEV : -EIO;
	return call->fault.status ? tessera_status_errno(tdev, call->fault.status) : 0;
}

static int call_promptly(struct tessera_device *tdev, struct tessera_context *ctx,
			 const struct tsr_hw_command *command)
{
	struct call call;
	int ret;

	ret = call_start(tdev, ctx, &call, command);
	if (ret)
		return ret;
	if (!wait_for_completion_timeout(&call.done, tessera_reply_timeout()))
		call_time_out(tdev, ctx, &call);
	return call_result(tdev, ctx, &call);
}

/**
 * tessera_call() - Make a request that the card answers at once, and wait for the reply.
 * @ctx: The context that it concerns.
 * @command: The request, without its context and tag.
 *
 * The wait is bounded and ignores signals, so it also serves a process that is dying.
 *
 * Return: 0, the error of the card's status, or -EIO or -ENODEV if there was no reply.
 */
int tessera_call(struct tessera_context *ctx, const struct tsr_hw_command *command)
{
	return call_promptly(ctx->tdev, ctx, command);
}

/* As tessera_call(), for a request that needs no context. */
int tessera_call_card(struct tessera_device *tdev, const struct tsr_hw_command *command)
{
	return call_promptly(tdev, NULL, command);
}

/* Leaves the call to be freed by its reply. Returns false if that has just come. */
static bool call_orphan(struct tessera_device *tdev, struct call *call)
{
	guard(tessera)(tdev);
	if (completion_done(&call->done))
		return false;
	call->request.end = end_orphan;
	return true;
}

/**
 * tessera_call_sliced() - Make a request that the card works on in the context's share of time.
 * @ctx: The context that it concerns.
 * @command: The request, without its context and tag.
 * @fault: NULL, or gets the reply if there is one.
 *
 * A user can make that share as small as they like, so a fixed time-out would let anyone reset the
 * card. It is at fault only if it neither answers nor spends any time on the context.
 *
 * Return: As tessera_call(), or -ENOMEM, or -EINTR if the caller is killed.
 */
int tessera_call_sliced(struct tessera_context *ctx, const struct tsr_hw_command *command,
			struct drm_tessera_fault *fault)
{
	struct call *call __free(kfree) = kmalloc(sizeof(*call), GFP_KERNEL_ACCOUNT);
	struct tessera_device *tdev = ctx->tdev;
	u64 before, busy = tessera_context_busy_ns(ctx);
	long ret;

	if (!call)
		return -ENOMEM;
	ret = call_start(tdev, ctx, call, command);
	if (ret)
		return ret;

	do {
		ret = wait_for_completion_killable_timeout(&call->done, tessera_reply_timeout());
		before = busy;
		busy = tessera_context_busy_ns(ctx);
	} while (!ret && busy != before);

	if (!ret)
		call_time_out(tdev, ctx, call);
	if (ret < 0 && call_orphan(tdev, call)) {
		call = NULL;
		return -EINTR;
	}
	if (fault)
		*fault = call->fault;
	return call_result(tdev, ctx, call);
}

void tessera_request_fail_calls(struct tessera_device *tdev)
{
	struct tessera_request *request, *next;

	list_for_each_entry_safe(request, next, &tdev->link.calls, node)
		request_end(tdev, request, NULL);
}

static void release_work(struct work_struct *work)
{
	struct tessera_release *release = container_of(work, struct tessera_release, work);
	struct tessera_device *tdev = release->tdev;

	release->free(release);
	atomic_dec_return_release(&tdev->releases);
}

/* Any answer will do: a card that refuses to release something says that it never had it. */
static void end_release(struct tessera_device *tdev, struct tessera_request *request,
			const struct tsr_hw_fault *answer)
{
	queue_work(tdev->release_wq, &container_of(request, struct tessera_release, request)->work);
}

/* Revokes @id with the request @op, and calls @free when that is safe. */
void tessera_release(struct tessera_context *ctx, struct tessera_release *release, u8 op, u32 id,
		     void (*free)(struct tessera_release *release))
{
	struct tessera_request *request = &release->request;
	struct tessera_device *tdev = ctx->tdev;

	request->command = (struct tsr_hw_command){
		.op = op,
		.context = cpu_to_le16(ctx->number),
		.revoke.id = cpu_to_le32(id),
	};
	request->end = end_release;
	release->tdev = tdev;
	release->free = free;
	INIT_WORK(&release->work, release_work);
	atomic_inc(&tdev->releases);

	/* On a stale link the request is never sent, and waits for the answer to a reset. */
	guard(tessera)(tdev);
	if (tdev->link.state == TESSERA_LINK_QUIET || (ctx->error && tessera_link_up(tdev)))
		end_release(tdev, request, NULL);
	else
		request_start(tdev, request, &ctx->releases);
}

/* For when the card has forgotten the context. */
void tessera_request_end_releases(struct tessera_context *ctx)
{
	struct tessera_request *request, *next;

	list_for_each_entry_safe(request, next, &ctx->releases, node)
		request_end(ctx->tdev, request, NULL);
}

/*
 * Waits until all that has been closed, and that no command holds, is free. Closing does not wait
 * for the card, so this comes before anyone is told that something has run out.
 */
void tessera_settle(struct tessera_context *ctx)
{
	const struct tsr_hw_command barrier = { .op = TSR_HW_OP_KICK };

	/* Pairs with release_work(). */
	if (atomic_read_acquire(&ctx->tdev->releases))
		tessera_call(ctx, &barrier);
	flush_workqueue(ctx->tdev->release_wq);
}

/* Charges the context's user. Undone by tessera_user_uncharge(). */
int tessera_charge(struct tessera_context *ctx, struct tessera_cost cost)
{
	if (!tessera_user_charge(ctx->tdev, ctx->user, cost))
		return 0;
	tessera_settle(ctx);
	return tessera_user_charge(ctx->tdev, ctx->user, cost);
}
