/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Requests to the card, and their replies. */
#ifndef TESSERA_REQUEST_H
#define TESSERA_REQUEST_H

#include <linux/completion.h>

#include "tessera_context.h"
#include "tessera_user.h"

/**
 * struct tessera_request - A request in flight, under &tessera_device.lock.
 * @sender: Its place in the backlog.
 * @by_tag: In &tessera_link.requests.
 * @node: In &tessera_link.calls or &tessera_context.releases.
 * @command: What is sent.
 * @end: Called once, with the card's answer, or with NULL if there will be none.
 */
struct tessera_request {
	struct tessera_sender sender;
	struct hlist_node by_tag;
	struct list_head node;
	struct tsr_hw_command command;
	void (*end)(struct tessera_device *tdev, struct tessera_request *request,
		    const struct tsr_hw_fault *answer);
};

/**
 * struct tessera_release - Takes something back from the card. Part of it, so that it cannot fail.
 * @request: TSR_HW_OP_UNBIND or TSR_HW_OP_UNLOAD.
 * @work: Runs @free.
 * @tdev: The card.
 * @free: Called when the card has let go, has answered a reset, or is gone. It may sleep.
 */
struct tessera_release {
	struct tessera_request request;
	struct work_struct work;
	struct tessera_device *tdev;
	void (*free)(struct tessera_release *release);
};

int tessera_call(struct tessera_context *ctx, const struct tsr_hw_command *command);
int tessera_call_sliced(struct tessera_context *ctx, const struct tsr_hw_command *command,
			struct drm_tessera_fault *fault);
int tessera_call_card(struct tessera_device *tdev, const struct tsr_hw_command *command);
void tessera_release(struct tessera_context *ctx, struct tessera_release *release, u8 op, u32 id,
		     void (*free)(struct tessera_release *release));
void tessera_settle(struct tessera_context *ctx);
int tessera_charge(struct tessera_context *ctx, struct tessera_cost cost);

/* These need &tessera_device.lock. */
void tessera_request_reply(struct tessera_device *tdev, const struct tsr_hw_completion *reply);
void tessera_request_fail_calls(struct tessera_device *tdev);
void tessera_request_end_releases(struct tessera_context *ctx);

#endif
