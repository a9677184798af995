// SPDX-License-Identifier: MIT
/* A copy between devices: one sends into a link while the other receives from it. */
#include "runtime/crossing.h"

#include "runtime/joint.h"

#define CAPACITY ((uint64_t)1 << 20)

struct half {
	struct tsr_work work;
	const struct tsr_crossing *crossing;
	enum tsr_side side;
	struct tsr_hw_binding channel;
};

struct halves {
	struct tsr_joint joint;
	struct half halves[2];
};

static struct tsr_error *build(struct tsr_work *work, struct tsr_job *job)
{
	const struct half *half = TSR_CONTAINER_OF(work, struct half, work);
	const struct tsr_crossing *crossing = half->crossing;
	bool sends = half->side == TSR_WRITER;
	const struct tsr_buffer *buffer = sends ? crossing->from : crossing->to;
	struct tsr_hw_command command = { .op = sends ? TSR_HW_OP_SEND : TSR_HW_OP_RECEIVE };
	unsigned int access = TSR_READS;
	struct tsr_hw_binding place;

	if (job->lane && job->lane->flags & TSR_QUEUE_BOUNDED)
		return tsr_error_create(
			TSR_INVALID,
			"a copy between devices may wait for ever: use a queue that is not bounded");
	if (!sends)
		access = crossing->whole ? TSR_WRITES : TSR_READS | TSR_WRITES;
	TSR_TRY(tsr_buffer_check(buffer, job->device, access,
				 sends ? "the source" : "the destination"));
	tsr_job_use(job, buffer->block, access);
	tsr_job_label(job, "copy", sends ? "copy to peer" : "copy from peer", crossing->length);
	place = tsr_extent_binding(buffer->block->extent);
	command.transfer.channel = half->channel.buffer;
	command.transfer.channel_length = half->channel.length;
	command.transfer.buffer = place.buffer;
	command.transfer.offset =
		place.offset + (sends ? crossing->from_offset : crossing->to_offset);
	command.transfer.length = crossing->length;
	if (crossing->length)
		tsr_job_add(job, &command);
	return NULL;
}

/* It may wait for the other device, so only copies that need it in any case are to follow it. */
static void commit(struct tsr_work *work, struct tsr_job *job)
{
	struct tsr_lane *lane = job->lane;

	lane->gate.until = job->last;
	lane->gate.lane = lane;
	lane->gate.point = job->last;
	lane->gate.may_fail = true;
}

static struct tsr_error *connect(struct tsr_joint *joint, struct tsr_mesh **mesh)
{
	struct half *halves = TSR_CONTAINER_OF(joint, struct halves, joint)->halves;
	const struct tsr_crossing *crossing = halves->crossing;

	TSR_TRY(tsr_mesh_for_copy(crossing->from->device, crossing->to->device, mesh));
	TSR_TRY(tsr_mesh_bind(*mesh, 0, 1, TSR_WRITER, CAPACITY, &halves[0].channel));
	return tsr_mesh_bind(*mesh, 1, 0, TSR_READER, CAPACITY, &halves[1].channel);
}

struct tsr_error *tsr_crossing_submit(const struct tsr_crossing *crossing, struct tsr_event **done)
{
	struct tsr_share shares[] = { { .device = crossing->from->device },
				      { .device = crossing->to->device, .done = done } };
	struct halves both = { .joint = { shares, 2, connect } };

	for (enum tsr_side side = TSR_WRITER; side <= TSR_READER; side++) {
		struct half *half = &both.halves[side];

		half->work.queue = side == TSR_WRITER ? crossing->from_queue : crossing->to_queue;
		half->work.flags = crossing->flags;
		half->work.build = build;
		half->work.commit = commit;
		half->crossing = crossing;
		half->side = side;
		shares[side].number = side;
		shares[side].work = &half->work;
	}
	return tsr_submit_joint(&both.joint);
}
