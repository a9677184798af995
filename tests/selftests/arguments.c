// SPDX-License-Identifier: MIT
/* The rules that hold for the argument of every ioctl: size, padding, flags and the pointer. */
#include <sys/ioctl.h>

#include "lib/harness.h"

#define MAX_SIZE 64
#define EXCESS 64

#define ARGS(name) struct drm_tessera_##name

/* A field whose bits, other than @known, must be zero. */
struct reserved {
	size_t offset;
	size_t size;
	uint32_t known;
};

#define RESERVED(name, field, known)                                                    \
	{                                                                               \
		offsetof(ARGS(name), field), sizeof(((ARGS(name) *)NULL)->field), known \
	}
#define FLAGS_AND_PAD(name, known)                                   \
	{                                                            \
		RESERVED(name, flags, known), RESERVED(name, pad, 0) \
	}

/* Each of these writes an argument with which its ioctl succeeds. */

static void make_empty(int fd, void *args)
{
}

static void make_buffer_create(int fd, void *args)
{
	*(ARGS(buffer_create) *)args = (ARGS(buffer_create)){ .size = PAGE };
}

static void make_buffer_info(int fd, void *args)
{
	*(ARGS(buffer_info) *)args = (ARGS(buffer_info)){ .handle = host_buffer(fd, PAGE).handle };
}

static void make_queue_create(int fd, void *args)
{
	*(ARGS(queue_create) *)args = (ARGS(queue_create)){ .depth = 1 };
}

/* For the structs that start with a queue's id. */
static void make_with_queue(int fd, void *args)
{
	*(uint32_t *)args = queue_create(fd);
}

static void make_program_load(int fd, void *args)
{
	struct buffer buffer = host_buffer(fd, PAGE);
	struct code code = code_increment(1);

	*(ARGS(program_load) *)args =
		(ARGS(program_load)){ buffer.id, .length = code_assemble(&code, buffer.data) };
}

static void make_program_unload(int fd, void *args)
{
	ARGS(program_load) load = {};

	make_program_load(fd, &load);
	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	*(ARGS(program_unload) *)args = (ARGS(program_unload)){ .id = load.id };
}

static void make_wait_event(int fd, void *args)
{
	*(ARGS(wait_event) *)args = (ARGS(wait_event)){ .count = 1000 };
}

FIXTURE_VARIANT(ioctl)
{
	unsigned long request;
	size_t size; /* as released: the same for 32-bit and 64-bit callers */
	size_t needed; /* the bytes after this are zero in what @make writes */
	void (*make)(int fd, void *args);
	struct reserved reserved[2];
};

CARD_FIXTURE(ioctl);

#define IOCTL(name, request, ...)                        \
	FIXTURE_VARIANT_ADD(ioctl, name)                 \
	{                                                \
		DRM_IOCTL_TESSERA_##request, __VA_ARGS__ \
	}

IOCTL(query, QUERY, 24, 8, make_empty, FLAGS_AND_PAD(query, 0));
IOCTL(buffer_create, BUFFER_CREATE, 40, 16, make_buffer_create,
      { RESERVED(buffer_create, flags, 0) });
IOCTL(buffer_info, BUFFER_INFO, 40, 4, make_buffer_info, FLAGS_AND_PAD(buffer_info, 0));
IOCTL(queue_create, QUEUE_CREATE, 32, 8, make_queue_create,
      FLAGS_AND_PAD(queue_create, DRM_TESSERA_QUEUE_BOUNDED | DRM_TESSERA_QUEUE_TIMED));
IOCTL(queue_destroy, QUEUE_DESTROY, 8, 4, make_with_queue, { RESERVED(queue_destroy, flags, 0) });
IOCTL(program_load, PROGRAM_LOAD, 56, 24, make_program_load, FLAGS_AND_PAD(program_load, 0));
IOCTL(program_unload, PROGRAM_UNLOAD, 8, 4, make_program_unload,
      { RESERVED(program_unload, flags, 0) });
IOCTL(submit, SUBMIT, 32, 8, make_empty, FLAGS_AND_PAD(submit, 0));
IOCTL(wait, WAIT, 56, 4, make_with_queue, { RESERVED(wait, flags, 0) });
IOCTL(cancel, CANCEL, 16, 4, make_with_queue, { RESERVED(cancel, flags, 0) });
IOCTL(wait_event, WAIT_EVENT, 24, 8, make_wait_event, FLAGS_AND_PAD(wait_event, 0));
IOCTL(kick, KICK, 8, 4, make_empty,
      FLAGS_AND_PAD(kick, DRM_TESSERA_KICK_CARD | DRM_TESSERA_KICK_WAITERS));
IOCTL(reset, RESET, 8, 4, make_empty, FLAGS_AND_PAD(reset, 0));

/* Makes the call as a program built for a struct of @size would, up against a guard page. */
static int call_sized(int fd, const FIXTURE_VARIANT(ioctl) * variant, size_t size, char **args)
{
	unsigned long request = variant->request & ~(unsigned long)IOCSIZE_MASK;
	uint64_t whole[MAX_SIZE / 8] = {};

	variant->make(fd, whole);
	*args = (char *)guarded_memory(PAGE) + PAGE - size;
	memcpy(*args, whole, size < variant->size ? size : variant->size);
	return call(fd, request | size << IOCSIZE_SHIFT, *args);
}

TEST_F(ioctl, takes_its_struct_and_no_more)
{
	char *args;

	ASSERT_EQ(variant->size, _IOC_SIZE(variant->request));
	EXPECT_EQ(0, call_sized(self->fd, variant, variant->size, &args));
}

TEST_F(ioctl, extends_a_shorter_struct_with_zeros)
{
	char *args;

	EXPECT_EQ(0, call_sized(self->fd, variant, variant->needed, &args));
}

TEST_F(ioctl, leaves_zeros_in_the_excess_of_a_longer_struct)
{
	char *args;

	EXPECT_EQ(0, call_sized(self->fd, variant, variant->size + EXCESS, &args));
	EXPECT_TRUE(all_bytes(args + variant->size, EXCESS, 0));
}

TEST_F(ioctl, refuses_each_unknown_flag_and_bit_of_padding)
{
	uint64_t good[MAX_SIZE / 8] = {};

	variant->make(self->fd, good);
	for (size_t i = 0; i < COUNT_OF(variant->reserved); i++) {
		const struct reserved *field = &variant->reserved[i];

		for (size_t bit = 0; bit < 8 * field->size; bit++) {
			uint8_t bad[MAX_SIZE];

			if (field->known >> bit & 1)
				continue;
			memcpy(bad, good, sizeof(bad));
			bad[field->offset + bit / 8] |= 1 << bit % 8;
			EXPECT_EQ(-EINVAL, call(self->fd, variant->request, bad))
			TH_LOG("bit %zu of the field at %zu", bit, field->offset);
		}
	}
	/* So it was those bits that it refused, and the refusals changed nothing. */
	EXPECT_EQ(0, call(self->fd, variant->request, good));
}

TEST_F(ioctl, refuses_a_bad_pointer)
{
	char *end = (char *)guarded_memory(PAGE) + PAGE;

	EXPECT_EQ(-EFAULT, call(self->fd, variant->request, NULL));
	EXPECT_EQ(-EFAULT, call(self->fd, variant->request, end));
	EXPECT_EQ(-EFAULT, call(self->fd, variant->request, end - variant->size + 1));
}

CARD_FIXTURE(ioctls);

TEST_F(ioctls, an_unknown_one_is_refused)
{
	uint64_t args[MAX_SIZE / 8] = {};

	for (int number = DRM_COMMAND_BASE + DRM_TESSERA_RESET + 1; number < DRM_COMMAND_END;
	     number++)
		EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOWR(number, args), args));
}

/* The DRM core has many that assume a display, and a file that has a master. */
TEST_F(ioctls, the_core_s_are_refused_but_for_those_that_a_render_node_has)
{
	static const unsigned long refused[] = {
		DRM_IOCTL_GET_UNIQUE, DRM_IOCTL_GET_MAGIC,   DRM_IOCTL_SET_VERSION,
		DRM_IOCTL_SET_MASTER, DRM_IOCTL_DROP_MASTER, DRM_IOCTL_MODE_GETRESOURCES,
	};
	uint64_t args[16] = {};

	for (size_t i = 0; i < COUNT_OF(refused); i++)
		EXPECT_EQ(-EACCES, call(self->fd, refused[i], args));
	EXPECT_EQ(-ENOTTY, call(self->fd, TCGETS, args));
	for (int number = 0; number <= _IOC_NRMASK; number++) {
		memset(args, 0, sizeof(args));
		if (number < DRM_COMMAND_BASE || number >= DRM_COMMAND_END)
			call(self->fd, DRM_IOWR(number, args), args);
	}
	EXPECT_EQ(TSR_HW_OK, run(self->fd, nop()));
}

TEST_F(ioctls, an_answer_that_cannot_be_written_leaks_nothing)
{
	ARGS(buffer_create) *args = guarded_memory(PAGE);

	make_buffer_create(self->fd, args);
	ASSERT_EQ(0, mprotect(args, PAGE, PROT_READ));
	EXPECT_EQ(-EFAULT, call(self->fd, DRM_IOCTL_TESSERA_BUFFER_CREATE, args));
}

TEST_F(ioctls, fields_that_are_only_written_are_ignored)
{
	ARGS(buffer_create) create = { .size = 1, .handle = ~0u, .id = ~0u, .mmap_offset = ~0ull };
	ARGS(wait)
	wait = { queue_create(self->fd), .finished = 9, .failed = 9, .fault = { 9, 9, 9 } };

	EXPECT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_BUFFER_CREATE, &create));
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_WAIT, &wait));
	EXPECT_EQ(0, wait.finished);
	EXPECT_EQ(0, wait.failed);
	EXPECT_TRUE(all_bytes(&wait.fault, sizeof(wait.fault), 0));
}

TEST_HARNESS_MAIN
