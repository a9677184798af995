// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The card's state as text, for debugfs and for core dumps. It holds no data of any user. */

#include <linux/ctype.h>
#include <linux/devcoredump.h>
#include <linux/io.h>
#include <linux/seq_buf.h>
#include <linux/vmalloc.h>

#include <drm/drm_debugfs.h>
#include <drm/drm_drv.h>

#include "tessera_dump.h"
#include "tessera_timeline.h"
#include "tessera_user.h"

/* How many of each ring's newest entries are shown. */
#define RECENT_ENTRIES 32

#define REGISTER(name)                                                   \
	{                                                                \
		__stringify(name), offsetof(struct tsr_hw_control, name) \
	}

static const struct {
	const char *name;
	size_t offset;
} registers[] = {
	REGISTER(magic),	  REGISTER(version),	    REGISTER(doorbell),
	REGISTER(reset_doorbell), REGISTER(reset_done),	    REGISTER(state),
	REGISTER(failure),	  REGISTER(heartbeat),	    REGISTER(isa_version),
	REGISTER(capabilities),	  REGISTER(num_cores),	    REGISTER(max_contexts),
	REGISTER(max_queues),	  REGISTER(memory_size_lo), REGISTER(memory_size_hi),
	REGISTER(commands),	  REGISTER(completions),    REGISTER(interrupts),
	REGISTER(sleeps),	  REGISTER(reset_request),  REGISTER(start),
	REGISTER(link_lo),	  REGISTER(link_hi),	    REGISTER(log_written),
	REGISTER(load),		  REGISTER(image_lo),	    REGISTER(image_hi),
};

static void dump_control(struct tessera_device *tdev, struct seq_buf *out)
{
	void __iomem *control = tdev->card.control;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		seq_buf_printf(out, "%s: %#x\n", registers[i].name,
			       readl(control + registers[i].offset));
}

/* Whole lines of printable text, whatever the card has written. */
static void dump_log(struct tessera_device *tdev, struct seq_buf *out)
{
	void __iomem *log = (void __iomem *)tdev->card.control + TSR_HW_LOG_OFFSET;
	u32 end = readl(&tdev->card.control->log_written);
	bool cut = end > TSR_HW_LOG_SIZE; /* the oldest line has lost its start */
	u8 c = '\n';

	for (u32 i = end - min_t(u32, end, TSR_HW_LOG_SIZE); i != end; i++) {
		c = readl(log + round_down(i % TSR_HW_LOG_SIZE, 4)) >> i % 4 * BITS_PER_BYTE;
		if (cut)
			cut = c != '\n';
		else
			seq_buf_putc(out, c == '\n' || (isascii(c) && isprint(c)) ? c : '?');
	}
	if (!cut && c != '\n')
		seq_buf_putc(out, '\n');
}

static void dump_indices(struct seq_buf *out, const char *name, const struct tsr_hw_ring *ring)
{
	seq_buf_printf(out, "%s: head=%u tail=%u wake_at=%u\n", name, le32_to_cpu(ring->head),
		       le32_to_cpu(ring->tail), le32_to_cpu(ring->wake_at));
}

static void dump_command(struct seq_buf *out, u32 index, const struct tsr_hw_command *command)
{
	seq_buf_printf(out, "command %u: op=%#x flags=%#x context=%u queue=%u point=%llu", index,
		       command->op, command->flags, le16_to_cpu(command->context),
		       le32_to_cpu(command->queue), le64_to_cpu(command->point));
	seq_buf_printf(out, " timeout_ns=%llu payload=%*phN\n", le64_to_cpu(command->timeout_ns),
		       (int)sizeof(command->words), command->words);
}

static void dump_completion(struct seq_buf *out, u32 index, const struct tsr_hw_completion *entry)
{
	const struct tsr_hw_timeline *timeline = &entry->timeline;

	seq_buf_printf(out, "completion %u: type=%u context=%u queue=%u tag=%llu", index,
		       entry->type, le16_to_cpu(entry->context), le32_to_cpu(entry->queue),
		       le64_to_cpu(entry->tag));
	seq_buf_printf(out, " finished=%llu failed=%llu status=%u where=%#x detail=%#llx\n",
		       le64_to_cpu(timeline->finished), le64_to_cpu(timeline->failed),
		       le32_to_cpu(timeline->fault.status), le32_to_cpu(timeline->fault.where),
		       le64_to_cpu(timeline->fault.detail));
}

static void dump_rings(struct tessera_device *tdev, struct seq_buf *out)
{
	struct tessera_link *link = &tdev->link;
	struct tessera_shared *shared = link->shared;
	u32 i;

	guard(tessera)(tdev);
	seq_buf_printf(out, "driver: written=%u taken=%u backlog=%s\n", link->tail, link->completed,
		       str_yes_no(!list_empty(&link->backlog)));
	dump_indices(out, "commands", &shared->link.commands);
	dump_indices(out, "completions", &shared->link.completions);

	for (i = link->tail - min_t(u32, link->tail, RECENT_ENTRIES); i != link->tail; i++)
		dump_command(out, i, &shared->commands[i % TESSERA_RING_ENTRIES]);
	for (i = link->completed - min_t(u32, link->completed, RECENT_ENTRIES);
	     i != link->completed; i++)
		dump_completion(out, i, &shared->completions[i % TESSERA_RING_ENTRIES]);
}

static void dump_queue(struct seq_buf *out, const struct tessera_queue *queue)
{
	seq_buf_printf(out, "queue %u: context=%u uid=%u depth=%u bounded=%s", queue->number,
		       queue->ctx->number, from_kuid_munged(&init_user_ns, queue->ctx->user->uid),
		       queue->depth, str_yes_no(queue->bounded));
	seq_buf_printf(out, " submitted=%llu sent=%llu finished=%llu failed=%llu status=%u",
		       queue->submitted, queue->sent, queue->finished, queue->failed,
		       queue->fault.status);
	/* In hexadecimal, since a process can give itself any name. */
	seq_buf_printf(out, " pid=%d comm=%*phN\n", queue->ctx->pid, (int)strlen(queue->ctx->comm),
		       queue->ctx->comm);
}

static void dump_queues(struct tessera_device *tdev, struct seq_buf *out)
{
	for (u32 i = 0; i < tdev->card.max_queues && !seq_buf_has_overflowed(out); i++) {
		guard(tessera)(tdev);
		if (tdev->queues[i])
			dump_queue(out, tdev->queues[i]);
	}
}

static const struct section {
	const char *name;
	void (*dump)(struct tessera_device *tdev, struct seq_buf *out);
} sections[] = {
	{ "control", dump_control },
	{ "log", dump_log },
	{ "rings", dump_rings },
	{ "queues", dump_queues },
};

/* Fills up to TESSERA_DUMP_SIZE bytes, and returns how many. Allocates nothing. */
size_t tessera_dump_capture(struct tessera_device *tdev, char *text)
{
	struct seq_buf out;

	seq_buf_init(&out, text, TESSERA_DUMP_SIZE);
	seq_buf_printf(&out, "tessera core dump 1\ndevice: %s\nreason: %s\n",
		       dev_name(tdev->drm.dev), tdev->link.reason);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		seq_buf_printf(&out, "\n[%s]\n", sections[i].name);
		sections[i].dump(tdev, &out);
	}
	seq_buf_puts(&out, "\n[end]\n");
	return strnlen(text, seq_buf_used(&out));
}

void tessera_dump_publish(struct tessera_device *tdev, const char *text, size_t length)
{
	void *copy = vmalloc(length);

	if (copy)
		dev_coredumpv(tdev->drm.dev, memcpy(copy, text, length), length, GFP_KERNEL);
}

static int show_section(struct seq_file *file, void *unused)
{
	struct drm_debugfs_entry *entry = file->private;
	const struct section *section = entry->file.data;
	struct seq_buf out;
	char *text;
	size_t size = seq_get_buf(file, &text);
	int idx;

	if (!drm_dev_enter(entry->dev, &idx))
		return -ENODEV;
	seq_buf_init(&out, text, size);
	section->dump(to_tessera_device(entry->dev), &out);
	drm_dev_exit(idx);

	/* After an overflow, seq_file comes again with more room. */
	seq_commit(file, seq_buf_has_overflowed(&out) ? -1 : (int)seq_buf_used(&out));
	return 0;
}

void tessera_debugfs_init(struct tessera_device *tdev)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		drm_debugfs_add_file(&tdev->drm, sections[i].name, show_section,
				     (void *)&sections[i]);
}
