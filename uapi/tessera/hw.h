/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The interface between a host and a Tessera card.
 *
 * A host works with any card of its own major version. A new minor version only gives meaning to
 * reserved fields and unused codes; until then they are zero. Neither side trusts the other.
 *
 * The card shows a control page at the start of BAR2. Everything else is in host memory, where the
 * card reaches it by DMA. The driver owns the link and its two rings. Userspace owns launch tables,
 * timelines and channels, which the driver never reads.
 */
#ifndef TESSERA_HW_H
#define TESSERA_HW_H

#if defined(__KERNEL__) || defined(__linux__)
#include <linux/types.h>
#else
#include <stdint.h>
#define __u8 uint8_t
#define __le16 uint16_t
#define __le32 uint32_t
#define __le64 uint64_t
#endif

#define TSR_HW_MAGIC 0x41525354 /* "TSRA" */
#define TSR_HW_MAJOR 1
#define TSR_HW_MINOR 0

#define TSR_HW_CONTROL_SIZE 4096
#define TSR_HW_HEARTBEAT_MS 100

/*
 * From here on BAR2 shows device memory, or as much of its start as fits. Only tests use that, and
 * only while the card has no link. A boot ROM gives @memory_size_lo and _hi as the firmware would.
 */
#define TSR_HW_MEMORY_OFFSET 0x200000

/*
 * The firmware's log fills the second half of the control page. It is lines of ASCII in a ring:
 * byte n is at n modulo the size, and is written before @log_written counts it. A reset keeps it.
 */
#define TSR_HW_LOG_OFFSET 2048
#define TSR_HW_LOG_SIZE 2048

enum tsr_hw_state {
	TSR_HW_STATE_BOOTING = 1,
	TSR_HW_STATE_READY = 2, /* waiting for a link */
	TSR_HW_STATE_RUNNING = 3,
	TSR_HW_STATE_FAILED = 4, /* until a reset; see @failure */
	TSR_HW_STATE_ROM = 5, /* the boot ROM is waiting for an image */
};

enum tsr_hw_failure {
	TSR_HW_FAILURE_CRASH = 1,
	TSR_HW_FAILURE_LINK = 2, /* the link or a ring is malformed, or out of the card's reach */
	TSR_HW_FAILURE_NO_MEMORY = 3,
	TSR_HW_FAILURE_IMAGE = 4, /* the image is out of the card's reach, or arrived damaged */
};

/*
 * The control page. The host accesses it 32 bits at a time.
 *
 * To start the card, or to take it back:
 *
 * 1. Write a new value to @reset_request, ring @reset_doorbell, and wait until @reset_done has that
 *    value. From then on the card makes no DMA, and has forgotten the link and all contexts.
 * 2. A card that keeps no firmware of its own comes to TSR_HW_STATE_ROM. Write the address of an
 *    image, then 1 to @load, and ring @doorbell. The card reads it until it is ready or has failed.
 * 3. Wait for TSR_HW_STATE_READY. The fields that the firmware writes are then valid.
 * 4. Write the link's address, then 1 to @start; ring @doorbell, and wait for TSR_HW_STATE_RUNNING.
 */
struct tsr_hw_control {
	/* Written by the card, and valid from power-on. */
	__le32 magic; /* TSR_HW_MAGIC */
	__le32 version; /* of this interface: major << 16 | minor */
	__le32 doorbell; /* the value that tells the doorbell register of new commands */
	__le32 reset_doorbell; /* the value that tells it of a reset request */
	__le32 reset_done; /* the last @reset_request that was carried out */
	__le32 state; /* enum tsr_hw_state */
	__le32 failure; /* why the card has failed, or zero: enum tsr_hw_failure */
	__le32 heartbeat; /* changes every TSR_HW_HEARTBEAT_MS while firmware or boot ROM runs */
	__le32 log_written; /* how many bytes have been logged since power-on */
	__le32 reserved0[7];

	/* Written by the firmware. */
	__le32 isa_version; /* of the programs that it loads */
	__le32 capabilities; /* none is defined */
	__le32 num_cores; /* how many slices it runs at once */
	__le32 max_contexts; /* how many contexts it can hold, and how many users */
	__le32 max_queues; /* how many queues it can hold */
	__le32 reserved1;
	__le32 memory_size_lo; /* device addresses run from zero to this */
	__le32 memory_size_hi;
	__le32 reserved2[8];

	/* Written by the firmware: counters since the last reset, which wrap. */
	__le32 commands; /* entries taken from the command ring */
	__le32 completions; /* entries put in the completion ring */
	__le32 interrupts; /* interrupts raised */
	__le32 sleeps; /* times that it has asked for the doorbell and slept */
	__le32 reserved3[12];

	/* Written by the host. */
	__le32 reset_request; /* any value but that of @reset_done asks for a reset */
	__le32 start; /* 1 once the link's address is valid; a reset clears it */
	__le32 link_lo; /* the DMA address of the link */
	__le32 link_hi;
	__le32 load; /* 1 once the image's address is valid; the boot ROM clears it as it starts */
	__le32 image_lo; /* the DMA address of the firmware's image */
	__le32 image_hi;
	__le32 reserved4[9];
};

#define TSR_HW_IMAGE_MAGIC 0x57465354 /* "TSFW" */
#define TSR_HW_MAX_IMAGE_SIZE 0x400000

/*
 * The start of a firmware image, in its file and in memory, where it is aligned to 64 bytes. The
 * first four fields are the same in every version. What follows the header is up to the card.
 */
struct tsr_hw_image {
	__le32 magic;
	__le32 checksum; /* CRC-32, as in gzip, of all that follows this field */
	__le32 size; /* in bytes, with the header */
	__le32 version; /* of this interface, as the firmware speaks it: major << 16 | minor */
	__u8 release[32]; /* its name for people: ASCII, padded with zeros */
	__le32 reserved[4];
};

/*
 * One direction of the link: a ring whose size is a power of two, with free-running indices.
 *
 * A consumer that is going to sleep sets @wake_at to its @head, makes a full barrier, and looks at
 * @tail again. A producer moves @tail, makes a full barrier, and signals only if it has just filled
 * the entry numbered @wake_at. So a consumer that is awake gets no doorbell or interrupt.
 */
struct tsr_hw_ring {
	__le64 address;
	__le32 entries;
	__le32 reserved0[13];
	__le32 tail;
	__le32 reserved1[15];
	__le32 head;
	__le32 reserved2[15];
	__le32 wake_at;
	__le32 reserved3[15];
};

#define TSR_HW_MAX_RING_ENTRIES 65536

/*
 * The link starts with all indices zero. It and its rings are aligned to 64 bytes.
 *
 * The card takes commands in order, whatever their queues are doing. While the completion ring is
 * full it takes none, and polls. It may hold an interrupt back while commands keep arriving.
 */
struct tsr_hw_link {
	struct tsr_hw_ring commands;
	struct tsr_hw_ring completions;
};

/*
 * Within a context, buffers and programs have ids that the host chooses: a slot in a table, and a
 * generation that tells a stale id from the slot's next tenant. Zero is never an id.
 */
#define TSR_HW_ID_SLOT_BITS 16
#define TSR_HW_ID_SLOT_MASK 0xffff

enum tsr_hw_op {
	/*
	 * Commands of a queue, which runs them in order. Each has the queue's next point, counting
	 * from 1; another point, a full queue or an unknown one is a TSR_HW_FAILURE_LINK. Ids are
	 * looked up when a command starts, and it holds what they name until it ends.
	 */
	TSR_HW_OP_NOP = 0,
	TSR_HW_OP_LAUNCH = 1,
	TSR_HW_OP_COPY = 2, /* between any two buffers; overlap gives unspecified bytes */
	TSR_HW_OP_FILL = 3,
	TSR_HW_OP_RECEIVE = 4, /* from a channel into a buffer */
	TSR_HW_OP_SEND = 5, /* from a buffer into a channel */
	TSR_HW_OP_WAIT = 6, /* fails as the other queue did; cancelled if that is destroyed first */
	TSR_HW_OP_FAIL = 7, /* fails in its turn, with @cancel.status */
	TSR_HW_OP_PORT = 0x7f, /* belongs to a firmware port; a card refuses it */

	/*
	 * Requests, which take effect as they are fetched. @point is a tag: unless it is zero, one
	 * reply carries it. Replies that wait for nothing keep the order of their requests.
	 */
	TSR_HW_OP_CREATE_CONTEXT = 0x80,
	/* Destroys all that it has. The reply follows every other completion of the context. */
	TSR_HW_OP_DESTROY_CONTEXT = 0x81,
	/* The id is valid, and the segment list no longer needed, once the reply has come. */
	TSR_HW_OP_BIND = 0x82,
	/* Revokes the id at once. The reply comes when the card can no longer reach the memory. */
	TSR_HW_OP_UNBIND = 0x83,
	TSR_HW_OP_CREATE_QUEUE = 0x84,
	/* Cancels its commands. The reply follows its last progress, and frees the number. */
	TSR_HW_OP_DESTROY_QUEUE = 0x85,
	/* Copies and verifies code. The reply's @detail is the size of the program's workspace. */
	TSR_HW_OP_LOAD = 0x86,
	/* Revokes the id at once. The reply comes when no launch is running the program. */
	TSR_HW_OP_UNLOAD = 0x87,
	/* Fails a queue's unfinished commands from a point on. Does nothing if there are none. */
	TSR_HW_OP_CANCEL = 0x88,
	/* The host has moved a channel of the context past the card's wake_at, or ended it. */
	TSR_HW_OP_KICK = 0x89,
	/* Copies @length bytes, at most 4096, between two DMA addresses. Needs no context. */
	TSR_HW_OP_LOOPBACK = 0x8a,
};

#define TSR_HW_OP_IS_REQUEST(op) ((op) >= TSR_HW_OP_CREATE_CONTEXT)

/* LAUNCH: add each instruction's time in nanoseconds to its own 64 bits in one more binding. */
#define TSR_HW_LAUNCH_PROFILE 0x01
/* WAIT: only keep the order, and succeed even if the other command failed or never ran. */
#define TSR_HW_WAIT_ANY_OUTCOME 0x01
/* BIND: @address is in device memory. */
#define TSR_HW_BIND_DEVICE 0x01
/* BIND, of device memory: fill it with zeros before the reply. */
#define TSR_HW_BIND_CLEAR 0x02
/* BIND, of host memory: the card may only read it. */
#define TSR_HW_BIND_READ_ONLY 0x04
/* CREATE_QUEUE: refuse every command that uses a channel. */
#define TSR_HW_QUEUE_BOUNDED 0x01
/* CREATE_QUEUE: keep a struct tsr_hw_times for each command. The queue must have a timeline. */
#define TSR_HW_QUEUE_TIMED 0x02

#define TSR_HW_MAX_QUEUE_DEPTH 4096

/* Time is shared among users, their contexts and their queues. Each step up weighs four times. */
enum tsr_hw_priority {
	TSR_HW_PRIORITY_LOW = 0,
	TSR_HW_PRIORITY_NORMAL = 1,
	TSR_HW_PRIORITY_HIGH = 2,
};

struct tsr_hw_command {
	__u8 op;
	__u8 flags;
	__le16 context; /* below max_contexts; a queue's commands need not give it */
	__le32 queue; /* below max_queues: one numbering for the whole card */
	__le64 point;
	/* From when it is fetched; zero for none. It fails no sooner than those before it end. */
	__le64 timeout_ns;
	union {
		/*
		 * The table has an entry for each binding that the program declares, then one for
		 * the workspace if its size is not zero, then one for the profile if asked for.
		 */
		struct {
			__le32 program;
			__le32 table; /* a host buffer */
			__le64 offset;
			__le32 count;
		} launch;
		struct {
			__le32 src;
			__le32 dst;
			__le64 src_offset;
			__le64 dst_offset;
			__le64 length;
		} copy;
		struct {
			__le32 buffer;
			__le32 value; /* a byte */
			__le64 offset;
			__le64 length;
		} fill;
		struct {
			__le32 channel; /* a host buffer */
			__le32 buffer;
			__le64 channel_offset;
			__le64 channel_length;
			__le64 offset;
			__le64 length;
		} transfer;
		struct {
			__le32 queue; /* of any context */
			__le32 reserved;
			__le64 point;
		} wait;
		struct {
			__le32 user; /* contexts with the same number share one turn */
			__le32 reserved;
			/* Zero, or the DMA address of 64 bits that count its busy nanoseconds. */
			__le64 usage;
		} create_context;
		struct {
			__le32 id;
			__le32 num_segments;
			__le64 address; /* of device memory, or of an array of segments */
			__le64 size;
		} bind;
		struct {
			__le32 id;
		} revoke; /* UNBIND and UNLOAD */
		struct {
			__le32 depth; /* the most unfinished commands: a power of two */
			__le32 priority;
			__le32 timeline; /* a host buffer, held while the queue lives; or zero */
			__le32 reserved;
			__le64 offset; /* a multiple of 8 */
		} create_queue;
		struct {
			__le32 id;
			__le32 buffer;
			__le64 offset;
			__le64 length;
		} load;
		struct {
			__le64 point;
			__le32 status; /* TSR_HW_CANCELLED or TSR_HW_TIMED_OUT */
		} cancel;
		struct {
			__le64 src;
			__le64 dst;
			__le64 length;
		} loopback;
		__le64 words[5];
	};
};

/*
 * A piece of a host buffer. One of length zero is a link, which is not counted: the list goes on at
 * its address, with a piece.
 */
struct tsr_hw_segment {
	__le64 address;
	__le64 length;
};

/* An entry of a launch's table. One that may be empty can be all zeros. */
struct tsr_hw_binding {
	__le32 buffer;
	__le32 reserved;
	__le64 offset;
	__le64 length;
};

enum tsr_hw_status {
	TSR_HW_OK = 0,
	TSR_HW_CANCELLED = 1,
	TSR_HW_TIMED_OUT = 2,
	TSR_HW_NO_MEMORY = 3, /* of the firmware's own */
	TSR_HW_BAD_COMMAND = 4, /* an unknown operation, or a field out of range */
	TSR_HW_BAD_ID = 5, /* detail: the id or number, which is unknown, revoked or taken */
	TSR_HW_BAD_RANGE = 6, /* detail: the buffer that a range leaves, or is misaligned in */
	TSR_HW_BAD_ACCESS = 7, /* detail: a buffer that is read-only, or of the wrong kind */
	TSR_HW_BAD_ADDRESS = 8, /* detail: the DMA or device address */
	TSR_HW_BAD_PROGRAM = 9, /* detail: enum tsr_isa_flaw */
	TSR_HW_BAD_TABLE = 10, /* detail: the number of entries, or at an entry the bytes, needed */
	TSR_HW_UNBOUNDED = 11, /* a channel on a bounded queue */
	TSR_HW_BAD_CHANNEL = 12, /* its counters are impossible */
	TSR_HW_END_OF_STREAM = 13, /* the other end of a channel is closed */
	TSR_HW_CHANNEL_FAILED = 14, /* the other end of a channel has failed */
	/* For these, the detail is the peer's number among the participants of the program. */
	TSR_HW_PEER_FAILED = 15, /* it has failed or gone, or there is no channel to it */
	TSR_HW_PEER_TIMED_OUT = 16, /* it made no progress for the program's time limit */
	TSR_HW_PEER_MISMATCH = 17, /* it sent a part of another collective */
};

#define TSR_HW_NOWHERE 0xffffffff

struct tsr_hw_fault {
	__le32 status;
	/*
	 * The instruction that ran or was refused; or the table entry at fault, for BAD_ID,
	 * BAD_RANGE, BAD_ACCESS and BAD_TABLE; or TSR_HW_NOWHERE.
	 */
	__le32 where;
	__le64 detail; /* for the statuses of channels, in a launch: the binding */
};

/*
 * How far a queue has come. Once a command has failed, so does every later one, with that fault.
 *
 * In a timeline page the card writes @fault, then @failed, then @finished. Read them in the
 * opposite order. It writes the first two before it marks any channel of that command as failed.
 */
struct tsr_hw_timeline {
	__le64 finished; /* the point of the last command that has ended */
	__le64 failed; /* the point of the first that failed, or zero */
	struct tsr_hw_fault fault;
};

#define TSR_HW_TIMELINE_SIZE 64 /* what to set aside for one */

/*
 * When a command reached the head of its queue and got a core, and when it ended, by the card's own
 * monotonic clock. A timed queue has an array of as many as its depth, TSR_HW_TIMELINE_SIZE bytes
 * after the start of its timeline. The card writes the entry at a point modulo that depth before
 * the timeline shows the point.
 */
struct tsr_hw_times {
	__le64 start_ns;
	__le64 end_ns;
};

enum tsr_hw_completion_type {
	TSR_HW_PROGRESS = 1, /* of @queue; one entry may stand for many commands */
	TSR_HW_REPLY = 2, /* to the request with @tag; the outcome is in @timeline.fault */
	TSR_HW_NOTIFY = 3, /* a channel of @context has passed the host's wake_at, or ended */
};

struct tsr_hw_completion {
	__u8 type;
	__u8 reserved0;
	__le16 context;
	__le32 queue;
	__le64 tag;
	struct tsr_hw_timeline timeline;
	__le64 reserved1[2];
};

enum tsr_hw_channel_state {
	TSR_HW_CHANNEL_STATE_OPEN = 0,
	TSR_HW_CHANNEL_STATE_CLOSED = 1,
	TSR_HW_CHANNEL_STATE_FAILED = 2, /* the card's end, after a command failed while using it */
};

/* This end cannot signal, as when it is another card: poll it, with back-off. */
#define TSR_HW_CHANNEL_SILENT 0x01
/* This end acts only when asked: signal it each time that you go to sleep. */
#define TSR_HW_CHANNEL_ON_DEMAND 0x02
/* This end is a queue of the same card, which signals it without a word to the host. */
#define TSR_HW_CHANNEL_NEIGHBOUR 0x04

/*
 * One end of a channel. Only its owner writes it.
 *
 * To sleep, set @wake_at to the count that the other end must reach, make a full barrier, and look
 * at the other end again. After moving @count, make a full barrier, and signal if the other's
 * @wake_at is above the old count and not above the new. After changing @state, signal if it is not
 * zero. The host signals with TSR_HW_OP_KICK, and the card with TSR_HW_NOTIFY.
 */
struct tsr_hw_channel_end {
	__le64 count; /* bytes written, or read, so far */
	__le64 reserved0[7];
	__le64 wake_at; /* zero while awake */
	__le32 state;
	__le32 flags;
	__le64 reserved1[6];
};

/*
 * A byte ring in a host buffer, at a multiple of this header's size. The rest of its range, of any
 * length, is the data; byte n of the stream is at n modulo that length. A reader gets all that was
 * written before it sees that the writer has ended.
 */
struct tsr_hw_channel {
	struct tsr_hw_channel_end writer;
	struct tsr_hw_channel_end reader;
};

#endif
