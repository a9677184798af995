// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Requests to the card, and their replies.
 *
 * A call is waited for, and ends with its reply or with the loss of the card. A release is not
 * waited for, and ends only when the card cannot reach the thing released.
 */

#include <linux/sizes.h>

#include "tessera_request.h"
#include "tessera_trace.h"

/* The slowest that a card may clear or verify memory before it is taken for dead. */
#define LEAST_BYTES_PER_MS SZ_16K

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

	call->answered = answer;
	if (answer)
		tessera_fault_from_card(&call->fault, answer);
	complete(&call->done);
}

/*
 * The wait is bounded, and so needs no signals: a caller never has to undo a request whose outcome
 * it does not know, other than on a link that is down.
 */
static int call_and_wait(struct tessera_device *tdev, struct tessera_context *ctx,
			 const struct tsr_hw_command *command, u64 bytes,
			 struct drm_tessera_fault *fault)
{
	unsigned long timeout = tessera_reply_timeout() +
				msecs_to_jiffies(min_t(u64, bytes / LEAST_BYTES_PER_MS, INT_MAX));
	struct call call = { .request = { .command = *command, .end = end_call } };

	init_completion(&call.done);
	call.request.command.context = cpu_to_le16(ctx ? ctx->number : 0);
	scoped_guard(tessera, tdev) {
		if (ctx && ctx->error)
			return ctx->error;
		request_start(tdev, &call.request, &tdev->link.calls);
	}

	if (!wait_for_completion_timeout(&call.done, timeout)) {
		guard(tessera)(tdev);
		if (!completion_done(&call.done)) {
			tessera_link_fail(tdev, "request %#x got no reply in %u ms", command->op,
					  jiffies_to_msecs(timeout));
			request_end(tdev, &call.request, NULL);
		}
	}

	if (!call.answered)
		return ctx ? READ_ONCE(ctx->error) ?: -EIO : -EIO;
	if (fault)
		*fault = call.fault;
	return call.fault.status ? tessera_status_errno(tdev, call.fault.status) : 0;
}

/**
 * tessera_call() - Make a request and wait for its reply.
 * @ctx: The context that it concerns.
 * @command: The request, without its context and tag.
 * @bytes: How much memory the card must work through, which earns it more time.
 * @fault: NULL, or gets the reply if there is one.
 *
 * Return: 0, the error of the card's status, or -EIO or -ENODEV if there was no reply.
 */
int tessera_call(struct tessera_context *ctx, const struct tsr_hw_command *command, u64 bytes,
		 struct drm_tessera_fault *fault)
{
	return call_and_wait(ctx->tdev, ctx, command, bytes, fault);
}

/* As tessera_call(), for a request that needs no context. */
int tessera_call_card(struct tessera_device *tdev, const struct tsr_hw_command *command)
{
	return call_and_wait(tdev, NULL, command, 0, NULL);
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
		tessera_call(ctx, &barrier, 0, NULL);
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
