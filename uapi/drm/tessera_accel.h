/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The interface between the Tessera driver and userspace. */
#ifndef TESSERA_ACCEL_H
#define TESSERA_ACCEL_H

#ifdef __KERNEL__
#include <drm/drm.h>
#else
#include <drm.h>
#endif

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Rules for changing this file
 *
 * - What has been released keeps its number, its offset and its meaning.
 * - A struct has the same layout for 32-bit and 64-bit callers. Its size is a multiple of 8, each
 *   field is naturally aligned, a pointer is a __u64, and every hole is a field called pad.
 * - Padding and unknown flags must be zero, or the call fails with EINVAL. That keeps them free for
 *   later use. Fields marked "out" are ignored on input.
 * - An ioctl's struct grows only at its end, and zero in a new field means the old behaviour. The
 *   DRM core extends a short struct with zeros and ignores the excess of a long one, so a new input
 *   that must not be ignored comes with a new flag.
 * - Each addition raises the driver's minor version, which DRM_IOCTL_VERSION gives.
 */

/**
 * DOC: Contexts, time and errors
 *
 * Each open file is a context, with its own ids for buffers, queues and programs. Zero is never an
 * id. What userspace shares directly with the card (launch tables, timelines, channels and the
 * status codes in them) is defined by tessera/hw.h.
 *
 * Of the DRM core's ioctls there are VERSION, GET_CAP, GEM_CLOSE, and those of PRIME and syncobjs.
 * The others give EACCES, and what is not a DRM ioctl gives ENOTTY.
 *
 * A deadline is a time on CLOCK_MONOTONIC in nanoseconds, so an interrupted call can be repeated
 * unchanged. Only open(), DRM_IOCTL_TESSERA_WAIT, DRM_IOCTL_TESSERA_WAIT_EVENT and the waits for
 * syncobjs give EINTR.
 *
 * Beside the errors listed with it, a call can fail with:
 *
 * - EINVAL: a field is out of range, or padding or an unknown flag is set.
 * - EFAULT: a pointer is bad.
 * - ENOMEM: the host, or the caller's memory cgroup, is out of memory.
 * - ENOSPC: the card is out of memory, or of contexts or queues.
 * - EDQUOT: the user has reached a limit; see &struct drm_tessera_usage.
 * - EIO: the card has been reset, and this context is lost. Close it and open another. Mappings
 *   stay valid. From open(), it means that the card does not answer.
 * - ENODEV: the card has been removed. Mappings stay valid.
 */

/**
 * DOC: The card's statuses as error numbers
 *
 * ====================== ===========
 * enum tsr_hw_status     errno
 * ====================== ===========
 * TSR_HW_CANCELLED       ECANCELED
 * TSR_HW_TIMED_OUT       ETIMEDOUT
 * TSR_HW_NO_MEMORY       ENOSPC
 * TSR_HW_BAD_COMMAND     EBADRQC
 * TSR_HW_BAD_ID          ESTALE
 * TSR_HW_BAD_RANGE       ERANGE
 * TSR_HW_BAD_ACCESS      EACCES
 * TSR_HW_BAD_ADDRESS     ENXIO
 * TSR_HW_BAD_PROGRAM     ENOEXEC
 * TSR_HW_BAD_TABLE       EBADMSG
 * TSR_HW_UNBOUNDED       EDEADLK
 * TSR_HW_BAD_CHANNEL     EPROTO
 * TSR_HW_END_OF_STREAM   ENODATA
 * TSR_HW_CHANNEL_FAILED  EPIPE
 * TSR_HW_PEER_FAILED     ENOLINK
 * TSR_HW_PEER_TIMED_OUT  ETIME
 * TSR_HW_PEER_MISMATCH   EBADE
 * any other              EREMOTEIO
 * ====================== ===========
 */

#define DRM_TESSERA_QUERY 0x00
#define DRM_TESSERA_BUFFER_CREATE 0x01
#define DRM_TESSERA_BUFFER_INFO 0x02
#define DRM_TESSERA_QUEUE_CREATE 0x03
#define DRM_TESSERA_QUEUE_DESTROY 0x04
#define DRM_TESSERA_PROGRAM_LOAD 0x05
#define DRM_TESSERA_PROGRAM_UNLOAD 0x06
#define DRM_TESSERA_SUBMIT 0x07
#define DRM_TESSERA_WAIT 0x08
#define DRM_TESSERA_CANCEL 0x09
#define DRM_TESSERA_WAIT_EVENT 0x0a
#define DRM_TESSERA_KICK 0x0b
#define DRM_TESSERA_RESET 0x0c

#define DRM_TESSERA_IOW(nr, type) DRM_IOW(DRM_COMMAND_BASE + DRM_TESSERA_##nr, struct type)
#define DRM_TESSERA_IOWR(nr, type) DRM_IOWR(DRM_COMMAND_BASE + DRM_TESSERA_##nr, struct type)

#define DRM_IOCTL_TESSERA_QUERY DRM_TESSERA_IOWR(QUERY, drm_tessera_query)
#define DRM_IOCTL_TESSERA_BUFFER_CREATE DRM_TESSERA_IOWR(BUFFER_CREATE, drm_tessera_buffer_create)
#define DRM_IOCTL_TESSERA_BUFFER_INFO DRM_TESSERA_IOWR(BUFFER_INFO, drm_tessera_buffer_info)
#define DRM_IOCTL_TESSERA_QUEUE_CREATE DRM_TESSERA_IOWR(QUEUE_CREATE, drm_tessera_queue_create)
#define DRM_IOCTL_TESSERA_QUEUE_DESTROY DRM_TESSERA_IOW(QUEUE_DESTROY, drm_tessera_queue_destroy)
#define DRM_IOCTL_TESSERA_PROGRAM_LOAD DRM_TESSERA_IOWR(PROGRAM_LOAD, drm_tessera_program_load)
#define DRM_IOCTL_TESSERA_PROGRAM_UNLOAD DRM_TESSERA_IOW(PROGRAM_UNLOAD, drm_tessera_program_unload)
#define DRM_IOCTL_TESSERA_SUBMIT DRM_TESSERA_IOWR(SUBMIT, drm_tessera_submit)
#define DRM_IOCTL_TESSERA_WAIT DRM_TESSERA_IOWR(WAIT, drm_tessera_wait)
#define DRM_IOCTL_TESSERA_CANCEL DRM_TESSERA_IOW(CANCEL, drm_tessera_cancel)
#define DRM_IOCTL_TESSERA_WAIT_EVENT DRM_TESSERA_IOWR(WAIT_EVENT, drm_tessera_wait_event)
#define DRM_IOCTL_TESSERA_KICK DRM_TESSERA_IOW(KICK, drm_tessera_kick)
#define DRM_IOCTL_TESSERA_RESET DRM_TESSERA_IOW(RESET, drm_tessera_reset)

/* The deadline of a wait that has none. */
#define DRM_TESSERA_FOREVER 0x7fffffffffffffffLL

/**
 * enum drm_tessera_query_type - What a query asks for.
 * @DRM_TESSERA_QUERY_CARD: &struct drm_tessera_card.
 * @DRM_TESSERA_QUERY_USAGE: &struct drm_tessera_usage.
 */
enum drm_tessera_query_type {
	DRM_TESSERA_QUERY_CARD = 0,
	DRM_TESSERA_QUERY_USAGE = 1,
};

/**
 * struct drm_tessera_card - What the card is.
 * @interface_version: Of tessera/hw.h, as major << 16 | minor. Where the driver loads the
 *	firmware, it is that firmware's.
 * @isa_version: Of the programs that it loads.
 * @capabilities: As in its control page.
 * @num_cores: How many slices of work it runs at once.
 * @memory_size: Bytes of device memory.
 * @max_contexts: For all users together.
 * @max_queues: For all users together.
 * @max_queue_depth: The largest &drm_tessera_queue_create.depth.
 * @watchdog_ms: How long a command of a bounded queue may take.
 */
struct drm_tessera_card {
	__u32 interface_version;
	__u32 isa_version;
	__u32 capabilities;
	__u32 num_cores;
	__u64 memory_size;
	__u32 max_contexts;
	__u32 max_queues;
	__u32 max_queue_depth;
	__u32 watchdog_ms;
};

/**
 * struct drm_tessera_quota - A user's share of one resource.
 * @held: What all of the user's contexts on this card hold.
 * @limit: The most that they may hold. Root sets it in sysfs.
 */
struct drm_tessera_quota {
	__u64 held;
	__u64 limit;
};

/**
 * struct drm_tessera_usage - What is free, and what the user who opened this context holds.
 * @memory_free: Bytes of device memory that nobody holds.
 * @device_memory: Bytes of device buffers.
 * @host_memory: Bytes of host buffers, once for each id. What DRM_TESSERA_BUFFER_HOST allocates
 *	counts here, and in @buffers, for as long as a mapping, a dma-buf or an importer keeps it.
 * @contexts: Open files.
 * @queues: Queues.
 * @commands: Room for unfinished commands: the sum of the queues' depths.
 * @buffers: Buffer ids.
 * @programs: Loaded programs.
 * @program_memory: Bytes of their code.
 *
 * What has been closed still counts while a running command holds it.
 */
struct drm_tessera_usage {
	__u64 memory_free;
	struct drm_tessera_quota device_memory;
	struct drm_tessera_quota host_memory;
	struct drm_tessera_quota contexts;
	struct drm_tessera_quota queues;
	struct drm_tessera_quota commands;
	struct drm_tessera_quota buffers;
	struct drm_tessera_quota programs;
	struct drm_tessera_quota program_memory;
};

/**
 * struct drm_tessera_query - Argument of DRM_IOCTL_TESSERA_QUERY.
 * @type: An &enum drm_tessera_query_type.
 * @size: In: the bytes at @pointer. Out: the size of the driver's struct. The driver writes as
 *	much of it as fits, and fills what remains with zeros.
 * @pointer: Where to write. May be zero if @size is, to learn the size.
 * @flags: Zero.
 * @pad: Zero.
 */
struct drm_tessera_query {
	__u32 type;
	__u32 size;
	__u64 pointer;
	__u32 flags;
	__u32 pad;
};

/**
 * enum drm_tessera_buffer_kind - Where a buffer's memory comes from.
 * @DRM_TESSERA_BUFFER_HOST: Zeroed host memory, charged to the caller's memory cgroup.
 * @DRM_TESSERA_BUFFER_DEVICE: Zeroed device memory. Only commands reach it: it cannot be mapped,
 *	and exporting it fails with EOPNOTSUPP.
 * @DRM_TESSERA_BUFFER_PINNED: The caller's own memory, charged to RLIMIT_MEMLOCK.
 * @DRM_TESSERA_BUFFER_IMPORTED: Another device's dma-buf, from DRM_IOCTL_PRIME_FD_TO_HANDLE.
 *
 * As in other DRM drivers, whoever holds a dma-buf can write it by importing it. DRM_RDWR governs
 * only mmap() of the descriptor itself.
 */
enum drm_tessera_buffer_kind {
	DRM_TESSERA_BUFFER_HOST = 0,
	DRM_TESSERA_BUFFER_DEVICE = 1,
	DRM_TESSERA_BUFFER_PINNED = 2,
	DRM_TESSERA_BUFFER_IMPORTED = 3,
};

/* Pinned memory that the card only reads. Mapping it writable or exporting it gives EACCES. */
#define DRM_TESSERA_BUFFER_READ_ONLY (1u << 0)

/**
 * struct drm_tessera_buffer_create - Argument of DRM_IOCTL_TESSERA_BUFFER_CREATE.
 * @kind: An &enum drm_tessera_buffer_kind, other than DRM_TESSERA_BUFFER_IMPORTED.
 * @flags: DRM_TESSERA_BUFFER_READ_ONLY for a pinned buffer, or zero.
 * @size: In: bytes, not zero; whole pages for a pinned buffer. Out: rounded up to whole pages.
 * @address: The page-aligned start of the memory to pin. Zero for the other kinds.
 * @handle: Out: the GEM handle.
 * @id: Out: the buffer's name in commands and launch tables.
 * @mmap_offset: Out: the offset for a MAP_SHARED mmap() of this file; zero for a device buffer.
 *
 * DRM_IOCTL_GEM_CLOSE revokes the id: a command that starts later and names it fails. The memory
 * is freed when no running command, queue, mapping or dma-buf holds it. The context may give the
 * same id to another buffer, but no sooner than 65535 buffers and programs after it first did.
 *
 * Pinning fails with EPERM if the user would pass RLIMIT_MEMLOCK and lacks CAP_IPC_LOCK, and with
 * EFAULT if the range is not all ordinary memory with the access needed.
 */
struct drm_tessera_buffer_create {
	__u32 kind;
	__u32 flags;
	__u64 size;
	__u64 address;
	__u32 handle;
	__u32 id;
	__u64 mmap_offset;
};

/**
 * struct drm_tessera_buffer_info - Argument of DRM_IOCTL_TESSERA_BUFFER_INFO.
 * @handle: A GEM handle, such as one just imported. ENOENT if there is none.
 * @flags: Zero.
 * @id: Out: the buffer's id in this context.
 * @kind: Out: an &enum drm_tessera_buffer_kind. A buffer of this same card keeps its kind when it
 *	is imported.
 * @size: Out: bytes.
 * @mmap_offset: Out: as in &struct drm_tessera_buffer_create.
 * @buffer_flags: Out: the flags that it was created with.
 * @pad: Zero.
 */
struct drm_tessera_buffer_info {
	__u32 handle;
	__u32 flags;
	__u32 id;
	__u32 kind;
	__u64 size;
	__u64 mmap_offset;
	__u32 buffer_flags;
	__u32 pad;
};

/**
 * enum drm_tessera_priority - A queue's weight in time-slicing. Each gets some share.
 * @DRM_TESSERA_PRIORITY_LOW: A quarter of normal.
 * @DRM_TESSERA_PRIORITY_NORMAL: The usual choice.
 * @DRM_TESSERA_PRIORITY_HIGH: Four times normal. EACCES without CAP_SYS_NICE.
 */
enum drm_tessera_priority {
	DRM_TESSERA_PRIORITY_LOW = -1,
	DRM_TESSERA_PRIORITY_NORMAL = 0,
	DRM_TESSERA_PRIORITY_HIGH = 1,
};

/*
 * Every command ends in bounded time, so the queue may use syncobjs. It may use no channel, and a
 * command that has been its oldest for &drm_tessera_card.watchdog_ms fails with TSR_HW_TIMED_OUT.
 * Without this flag a queue is long-running: its commands may block for ever.
 */
#define DRM_TESSERA_QUEUE_BOUNDED (1u << 0)

/*
 * The card notes when each command starts and ends, in an array of struct tsr_hw_times that follows
 * the timeline. Without a timeline, or without room for the array, the card refuses the queue.
 */
#define DRM_TESSERA_QUEUE_TIMED (1u << 1)

/**
 * struct drm_tessera_queue_create - Argument of DRM_IOCTL_TESSERA_QUEUE_CREATE.
 * @flags: Any of DRM_TESSERA_QUEUE_BOUNDED and DRM_TESSERA_QUEUE_TIMED.
 * @depth: The most unfinished commands: a power of two, up to &drm_tessera_card.max_queue_depth.
 * @priority: An &enum drm_tessera_priority.
 * @timeline: The id of a writable host buffer in which the card keeps a struct tsr_hw_timeline,
 *	or zero for none. If the card refuses it, the error is that of its status.
 * @timeline_offset: Where in that buffer: a multiple of 64, and zero if there is none.
 * @id: Out: the queue's id.
 * @pad: Zero.
 *
 * A queue runs its commands in order, and gives them the points 1, 2, 3 and so on. Once one has
 * failed so does every later one, with the same fault. A timeline stands still when its context
 * is lost: only the driver can tell of that.
 */
struct drm_tessera_queue_create {
	__u32 flags;
	__u32 depth;
	__s32 priority;
	__u32 timeline;
	__u64 timeline_offset;
	__u32 id;
	__u32 pad;
};

/**
 * struct drm_tessera_queue_destroy - Argument of DRM_IOCTL_TESSERA_QUEUE_DESTROY.
 * @id: The queue. ENOENT if there is none.
 * @flags: Zero.
 *
 * Cancels the queue's commands, and returns when they have ended and the card has written its
 * timeline for the last time.
 */
struct drm_tessera_queue_destroy {
	__u32 id;
	__u32 flags;
};

/**
 * struct drm_tessera_fault - Why the card failed something, as in struct tsr_hw_fault.
 * @status: An enum tsr_hw_status; zero for success.
 * @where: The instruction or table entry at fault.
 * @detail: Depends on @status.
 */
struct drm_tessera_fault {
	__u32 status;
	__u32 where;
	__u64 detail;
};

/**
 * struct drm_tessera_program_load - Argument of DRM_IOCTL_TESSERA_PROGRAM_LOAD.
 * @buffer: The id of a buffer with the code. The card copies it during the call.
 * @flags: Zero.
 * @offset: Where the code starts.
 * @length: Its bytes; not zero.
 * @id: Out: the program's id.
 * @pad: Zero.
 * @workspace_size: Out: the bytes of device memory that a launch must lend it.
 * @fault: Out: zeros, unless the card refuses the program. Then the call fails with the error of
 *	that status.
 */
struct drm_tessera_program_load {
	__u32 buffer;
	__u32 flags;
	__u64 offset;
	__u64 length;
	__u32 id;
	__u32 pad;
	__u64 workspace_size;
	struct drm_tessera_fault fault;
};

/**
 * struct drm_tessera_program_unload - Argument of DRM_IOCTL_TESSERA_PROGRAM_UNLOAD.
 * @id: The program. ENOENT if there is none.
 * @flags: Zero.
 *
 * Revokes the id. A launch that has started runs on.
 */
struct drm_tessera_program_unload {
	__u32 id;
	__u32 flags;
};

/**
 * enum drm_tessera_op - What a command does.
 * @DRM_TESSERA_OP_NOP: Nothing. It has no payload.
 * @DRM_TESSERA_OP_LAUNCH: Runs a program: &struct drm_tessera_launch.
 * @DRM_TESSERA_OP_COPY: Copies between buffers: &struct drm_tessera_copy.
 * @DRM_TESSERA_OP_FILL: Sets bytes: &struct drm_tessera_fill.
 * @DRM_TESSERA_OP_RECEIVE: From a channel into a buffer: &struct drm_tessera_transfer.
 * @DRM_TESSERA_OP_SEND: From a buffer into a channel: &struct drm_tessera_transfer.
 * @DRM_TESSERA_OP_WAIT: Waits for a queue of this context to finish a point, and fails if that
 *	did: &struct drm_tessera_point. A bounded queue may wait only for a point that has already
 *	been submitted to a bounded queue, and no queue for a point of its own that has not.
 * @DRM_TESSERA_OP_WAIT_SYNCOBJ: Waits for the fence that a syncobj already has at a point:
 *	&struct drm_tessera_point. If the fence has an error, fails with TSR_HW_CANCELLED. Only on
 *	a bounded queue.
 * @DRM_TESSERA_OP_SIGNAL_SYNCOBJ: Gives a syncobj a fence at a point: &struct drm_tessera_point.
 *	The fence signals when this command ends, with its error if any. Only on a bounded queue.
 */
enum drm_tessera_op {
	DRM_TESSERA_OP_NOP = 0,
	DRM_TESSERA_OP_LAUNCH = 1,
	DRM_TESSERA_OP_COPY = 2,
	DRM_TESSERA_OP_FILL = 3,
	DRM_TESSERA_OP_RECEIVE = 4,
	DRM_TESSERA_OP_SEND = 5,
	DRM_TESSERA_OP_WAIT = 6,
	DRM_TESSERA_OP_WAIT_SYNCOBJ = 0x40,
	DRM_TESSERA_OP_SIGNAL_SYNCOBJ = 0x41,
};

/* The launch's table ends with a binding in which the card adds up each instruction's time. */
#define DRM_TESSERA_LAUNCH_PROFILE (1u << 0)

/* The wait only orders: it succeeds even if the command that it waits for fails. */
#define DRM_TESSERA_WAIT_ANY_OUTCOME (1u << 0)

/**
 * struct drm_tessera_launch - Payload of a launch.
 * @program: The program's id.
 * @table: The id of a host buffer with an array of struct tsr_hw_binding.
 * @offset: Where the array starts.
 * @count: Its entries.
 * @pad: Zero.
 */
struct drm_tessera_launch {
	__u32 program;
	__u32 table;
	__u64 offset;
	__u32 count;
	__u32 pad;
};

/**
 * struct drm_tessera_copy - Payload of a copy. Overlap gives unspecified bytes.
 * @src: The id of the buffer to read.
 * @dst: The id of the buffer to write.
 * @src_offset: Where to read.
 * @dst_offset: Where to write.
 * @length: Bytes.
 */
struct drm_tessera_copy {
	__u32 src;
	__u32 dst;
	__u64 src_offset;
	__u64 dst_offset;
	__u64 length;
};

/**
 * struct drm_tessera_fill - Payload of a fill.
 * @buffer: The buffer's id.
 * @value: The byte, up to 255.
 * @offset: Where to start.
 * @length: Bytes.
 */
struct drm_tessera_fill {
	__u32 buffer;
	__u32 value;
	__u64 offset;
	__u64 length;
};

/**
 * struct drm_tessera_transfer - Payload of a send or a receive.
 * @channel: The id of a host buffer with a struct tsr_hw_channel.
 * @buffer: The id of the other buffer.
 * @channel_offset: Where the channel starts.
 * @channel_length: Its bytes, header included.
 * @offset: Where to start in @buffer.
 * @length: Bytes to move.
 */
struct drm_tessera_transfer {
	__u32 channel;
	__u32 buffer;
	__u64 channel_offset;
	__u64 channel_length;
	__u64 offset;
	__u64 length;
};

/**
 * struct drm_tessera_point - Payload that names a point on a timeline.
 * @id: A queue's id, or a syncobj's handle.
 * @pad: Zero.
 * @point: The point. Zero for a binary syncobj.
 */
struct drm_tessera_point {
	__u32 id;
	__u32 pad;
	__u64 point;
};

/**
 * struct drm_tessera_command - One command, of 64 bytes.
 * @op: An &enum drm_tessera_op.
 * @flags: DRM_TESSERA_LAUNCH_PROFILE for a launch, DRM_TESSERA_WAIT_ANY_OUTCOME for a wait, or
 *	zero.
 * @pad: Zero.
 * @queue: The queue's id.
 * @point: The point that the command must get, or zero for whichever is next.
 * @deadline_ns: Zero for none; not negative. A command that has not ended by then fails with
 *	TSR_HW_TIMED_OUT, but no sooner than those before it end.
 * @launch: Payload, chosen by @op.
 * @copy: Payload.
 * @fill: Payload.
 * @transfer: Payload.
 * @wait: Payload.
 * @syncobj: Payload.
 * @words: All of the payload. What @op does not use must be zero.
 *
 * A command that the driver refuses takes no point, and leaves its queue as it was:
 *
 * - EINVAL: it is malformed, or breaks a rule of &enum drm_tessera_op.
 * - ENOENT: there is no such queue or syncobj.
 * - EILSEQ: @point is not the queue's next.
 * - EBUSY: the queue is full. The card writes a timeline shortly before it tells the driver, so
 *   only DRM_IOCTL_TESSERA_WAIT or the CQE of DRM_TESSERA_URING_SUBMIT proves that there is room.
 * - ENOMEM, EIO or ENODEV.
 *
 * The card checks ids and ranges when the command starts, and fails it with a status.
 */
struct drm_tessera_command {
	__u8 op;
	__u8 flags;
	__u16 pad;
	__u32 queue;
	__u64 point;
	__s64 deadline_ns;
	union {
		struct drm_tessera_launch launch;
		struct drm_tessera_copy copy;
		struct drm_tessera_fill fill;
		struct drm_tessera_transfer transfer;
		struct drm_tessera_point wait;
		struct drm_tessera_point syncobj;
		__u64 words[5];
	};
};

/**
 * DOC: Submitting through io_uring
 *
 * On a ring made with IORING_SETUP_SQE128, use IORING_OP_URING_CMD with DRM_TESSERA_URING_SUBMIT as
 * cmd_op and no uring_cmd_flags. The SQE's 80 bytes of cmd are a &struct drm_tessera_command and 16
 * zeros. Another cmd_op gives ENOTTY, and a ring of small SQEs EINVAL. Each SQE gets one CQE, whose
 * res is zero or minus one of these:
 *
 * - the error of a refusal, as listed with &struct drm_tessera_command;
 * - the error of the card's status, or EIO or ENODEV, when the command has ended;
 * - EINPROGRESS, when io_uring has given up the request, as it may when the ring is closed or the
 *   submitting thread exits. The command keeps its point and runs on;
 * - an error of io_uring's own, for an SQE that never reached the driver, such as ECANCELED behind
 *   a failed link.
 *
 * On a ring made with IORING_SETUP_CQE32, big_cqe[0] is the command's point, or zero if it took
 * none. That tells the two kinds of ECANCELED apart. big_cqe[1] is reserved.
 *
 * DRM_TESSERA_URING_POST is for a caller that follows the queue's timeline instead, and is cheaper.
 * It takes the same SQE, but its CQE comes at once: res is zero or a refusal. big_cqe is reserved.
 *
 * Some kernels read an SQE that waits behind a link only when its turn comes. Give such an SQE
 * IOSQE_ASYNC, or do not reuse its slot until then.
 */
#define DRM_TESSERA_URING_SUBMIT _IOW(DRM_IOCTL_BASE, 0x80, struct drm_tessera_command)
#define DRM_TESSERA_URING_POST _IOW(DRM_IOCTL_BASE, 0x81, struct drm_tessera_command)

/* The most commands in one DRM_IOCTL_TESSERA_SUBMIT. */
#define DRM_TESSERA_MAX_SUBMIT 4096

/**
 * struct drm_tessera_submit - Argument of DRM_IOCTL_TESSERA_SUBMIT.
 * @commands: Points to an array of &struct drm_tessera_command, for any of the context's queues.
 * @points: Zero, or points to an array of __u64 that gets the point of each command taken.
 * @count: The entries of each, up to DRM_TESSERA_MAX_SUBMIT.
 * @flags: Zero.
 * @submitted: Out: how many were taken, even if the call fails.
 * @pad: Zero.
 *
 * Takes commands in order, and fails with the error of the first that it refuses. It never waits.
 */
struct drm_tessera_submit {
	__u64 commands;
	__u64 points;
	__u32 count;
	__u32 flags;
	__u32 submitted;
	__u32 pad;
};

/**
 * struct drm_tessera_wait - Argument of DRM_IOCTL_TESSERA_WAIT.
 * @queue: The queue's id. ENOENT if there is none, or if it is destroyed short of @point.
 * @flags: Zero.
 * @point: The point to wait for. It need not have been submitted yet.
 * @deadline_ns: When to fail with ETIME. One that has passed, such as zero, only looks.
 * @finished: Out: the queue's last point that has ended; also set with ETIME.
 * @failed: Out: the queue's first point that failed, if that is not after @point; or zero.
 * @fault: Out: why it failed, or zeros.
 *
 * Succeeds when the card has ended the command, whether or not the command failed.
 */
struct drm_tessera_wait {
	__u32 queue;
	__u32 flags;
	__u64 point;
	__s64 deadline_ns;
	__u64 finished;
	__u64 failed;
	struct drm_tessera_fault fault;
};

/**
 * struct drm_tessera_cancel - Argument of DRM_IOCTL_TESSERA_CANCEL.
 * @queue: The queue's id. ENOENT if there is none.
 * @flags: Zero.
 * @point: The first point to cancel; zero for all.
 *
 * Fails the queue's unfinished commands from @point on with TSR_HW_CANCELLED, and does nothing if
 * there are none. It does not wait: they end soon after those before them, and one that was about
 * to finish may still succeed.
 */
struct drm_tessera_cancel {
	__u32 queue;
	__u32 flags;
	__u64 point;
};

/**
 * struct drm_tessera_wait_event - Argument of DRM_IOCTL_TESSERA_WAIT_EVENT.
 * @count: In: the event count last seen. Out: the present one.
 * @deadline_ns: When to fail with ETIME. One that has passed, such as zero, only looks.
 * @flags: Zero.
 * @pad: Zero.
 *
 * Sleeps until the context's event count differs from @count. The count starts at zero, and grows
 * when a queue makes progress, when the card signals a channel, and with DRM_TESSERA_KICK_WAITERS.
 * The loss of the context ends the wait too, with EIO or ENODEV.
 */
struct drm_tessera_wait_event {
	__u64 count;
	__s64 deadline_ns;
	__u32 flags;
	__u32 pad;
};

/* The offset at which mmap() of one page, without PROT_WRITE, gives a struct drm_tessera_status. */
#define DRM_TESSERA_STATUS_OFFSET 0

/**
 * struct drm_tessera_status - What a context can learn without a system call.
 * @events: The event count of &struct drm_tessera_wait_event. While nobody sleeps on it, it may be
 *	a few timer ticks behind the card.
 * @error: Zero, or EIO or ENODEV once the context is lost.
 * @pad: Zero.
 */
struct drm_tessera_status {
	__u64 events;
	__u32 error;
	__u32 pad;
};

/* Tell the card to look at the context's channels again. */
#define DRM_TESSERA_KICK_CARD (1u << 0)
/* Advance the context's event count. */
#define DRM_TESSERA_KICK_WAITERS (1u << 1)

/**
 * struct drm_tessera_kick - Argument of DRM_IOCTL_TESSERA_KICK.
 * @flags: DRM_TESSERA_KICK_CARD, DRM_TESSERA_KICK_WAITERS or both. With neither, the call only
 *	tells whether the context is lost.
 * @pad: Zero.
 */
struct drm_tessera_kick {
	__u32 flags;
	__u32 pad;
};

/**
 * struct drm_tessera_reset - Argument of DRM_IOCTL_TESSERA_RESET.
 * @flags: Zero.
 * @pad: Zero.
 *
 * Resets the card, and returns when it runs again, or with EIO if it does not. Every context is
 * lost, this one included. EACCES without CAP_SYS_ADMIN.
 */
struct drm_tessera_reset {
	__u32 flags;
	__u32 pad;
};

#if defined(__cplusplus)
}
#endif

#endif
