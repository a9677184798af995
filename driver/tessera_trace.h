/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tracepoints. Contexts and queues go by the card's numbers, which debugfs also shows. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tessera

#if !defined(TESSERA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TESSERA_TRACE_H

#include <linux/tracepoint.h>

#include <drm/drm_file.h>

#include "tessera_device.h"

/* clang-format off */
TRACE_EVENT(tessera_submit,
	    TP_PROTO(struct tessera_device *tdev, u32 context, u32 queue, u64 point, u8 op),
	    TP_ARGS(tdev, context, queue, point, op),
	    TP_STRUCT__entry(__field(u64, point)
			     __field(u32, card)
			     __field(u32, context)
			     __field(u32, queue)
			     __field(u8, op)),
	    TP_fast_assign(__entry->point = point;
			   __entry->card = tdev->drm.accel->index;
			   __entry->context = context;
			   __entry->queue = queue;
			   __entry->op = op;),
	    TP_printk("card=%u context=%u queue=%u point=%llu op=%u", __entry->card,
		      __entry->context, __entry->queue, __entry->point, __entry->op));

TRACE_EVENT(tessera_complete,
	    TP_PROTO(struct tessera_device *tdev, u32 context, u32 queue, u64 point, int error),
	    TP_ARGS(tdev, context, queue, point, error),
	    TP_STRUCT__entry(__field(u64, point)
			     __field(u32, card)
			     __field(u32, context)
			     __field(u32, queue)
			     __field(int, error)),
	    TP_fast_assign(__entry->point = point;
			   __entry->card = tdev->drm.accel->index;
			   __entry->context = context;
			   __entry->queue = queue;
			   __entry->error = error;),
	    TP_printk("card=%u context=%u queue=%u point=%llu error=%d", __entry->card,
		      __entry->context, __entry->queue, __entry->point, __entry->error));

DECLARE_EVENT_CLASS(tessera_exchange,
		    TP_PROTO(struct tessera_device *tdev, const struct tsr_hw_command *command,
			     u32 status),
		    TP_ARGS(tdev, command, status),
		    TP_STRUCT__entry(__field(u64, tag)
				     __field(u32, card)
				     __field(u32, context)
				     __field(u32, status)
				     __field(u8, op)),
		    TP_fast_assign(__entry->tag = le64_to_cpu(command->point);
				   __entry->card = tdev->drm.accel->index;
				   __entry->context = le16_to_cpu(command->context);
				   __entry->status = status;
				   __entry->op = command->op;),
		    TP_printk("card=%u context=%u tag=%llu op=%#x status=%u", __entry->card,
			      __entry->context, __entry->tag, __entry->op, __entry->status));

DEFINE_EVENT(tessera_exchange, tessera_request,
	     TP_PROTO(struct tessera_device *tdev, const struct tsr_hw_command *command,
		      u32 status),
	     TP_ARGS(tdev, command, status));

DEFINE_EVENT(tessera_exchange, tessera_reply,
	     TP_PROTO(struct tessera_device *tdev, const struct tsr_hw_command *command,
		      u32 status),
	     TP_ARGS(tdev, command, status));

DECLARE_EVENT_CLASS(tessera_signal,
		    TP_PROTO(struct tessera_device *tdev),
		    TP_ARGS(tdev),
		    TP_STRUCT__entry(__field(u32, card)
				     __field(u32, commands)
				     __field(u32, completions)),
		    TP_fast_assign(__entry->card = tdev->drm.accel->index;
				   __entry->commands = tdev->link.tail;
				   __entry->completions = tdev->link.completed;),
		    TP_printk("card=%u commands=%u completions=%u", __entry->card,
			      __entry->commands, __entry->completions));

DEFINE_EVENT(tessera_signal, tessera_doorbell,
	     TP_PROTO(struct tessera_device *tdev),
	     TP_ARGS(tdev));

DEFINE_EVENT(tessera_signal, tessera_interrupt,
	     TP_PROTO(struct tessera_device *tdev),
	     TP_ARGS(tdev));

TRACE_EVENT(tessera_reset,
	    TP_PROTO(struct tessera_device *tdev, const char *reason),
	    TP_ARGS(tdev, reason),
	    TP_STRUCT__entry(__field(u32, card)
			     __string(reason, reason)),
	    TP_fast_assign(__entry->card = tdev->drm.accel->index;
			   __assign_str(reason);),
	    TP_printk("card=%u reason=%s", __entry->card, __get_str(reason)));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE tessera_trace
#include <trace/define_trace.h>
