// SPDX-License-Identifier: MIT
/* Each allocation and user copy of a call fails in turn. It needs a kernel that injects faults. */
#include "lib/harness.h"

#define FAIL_SLAB "/sys/kernel/debug/failslab/"
#define FAIL_PAGE "/sys/kernel/debug/fail_page_alloc/"
#define FAIL_COPY "/sys/kernel/debug/fail_usercopy/"
#define LONGEST_RUN 3600

/* What the calls work on. It is made beforehand, while nothing fails. */
struct scene {
	int fd;
	char node[64];
	int bind;
	struct uring ring;
	struct buffer code;
	size_t code_size;
	void *memory;
	uint32_t queue;
	uint32_t syncobj;
	int dmabuf;
	bool owes_cqe;
};

static int open_node(struct scene *scene)
{
	int fd = open(scene->node, O_RDWR);

	return fd < 0 ? -errno : close(fd);
}

static int probe(struct scene *scene)
{
	return write(scene->bind, CARD_SLOT, strlen(CARD_SLOT)) < 0 ? -errno : 0;
}

static int create_host_buffer(struct scene *scene)
{
	return try_allocate(scene->fd, DRM_TESSERA_BUFFER_HOST, 2 * PAGE);
}

static int create_device_buffer(struct scene *scene)
{
	return try_allocate(scene->fd, DRM_TESSERA_BUFFER_DEVICE, PAGE);
}

static int pin(struct scene *scene)
{
	struct drm_tessera_buffer_create args = { DRM_TESSERA_BUFFER_PINNED, 0, 2 * PAGE };

	args.address = (uintptr_t)scene->memory;
	return try_buffer(scene->fd, args, NULL);
}

static int export(struct scene *scene)
{
	struct drm_prime_handle args = { .handle = scene->code.handle };

	return call(scene->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args) ?: close(args.fd);
}

static int import(struct scene *scene)
{
	struct drm_prime_handle args = { .fd = scene->dmabuf };

	return call(scene->fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &args);
}

static int create_queue(struct scene *scene)
{
	return try_queue(scene->fd, (struct drm_tessera_queue_create){ .depth = 4096 }, NULL);
}

static int load(struct scene *scene)
{
	struct drm_tessera_program_load args = { scene->code.id, .length = scene->code_size };

	return call(scene->fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &args);
}

static int submit_by_ioctl(struct scene *scene)
{
	struct drm_tessera_command commands[] = {
		signal_syncobj(scene->syncobj, 1),
		after_syncobj(scene->syncobj, 1),
		signal_syncobj(scene->syncobj, 0),
		fill(scene->code.id, PAGE - 1, 1, 1),
	};
	uint64_t points[COUNT_OF(commands)];
	struct drm_tessera_submit args = { (uintptr_t)commands, (uintptr_t)points,
					   COUNT_OF(points) };

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		commands[i].queue = scene->queue;
	return call(scene->fd, DRM_IOCTL_TESSERA_SUBMIT, &args);
}

/* The CQE is left for later, so that no failure is spent on the wait. */
static int submit_by_uring(struct scene *scene)
{
	int taken;

	uring_add_command(&scene->ring, scene->fd, scene->queue, signal_syncobj(scene->syncobj, 1),
			  0);
	taken = uring_enter(&scene->ring, 0, 0);
	scene->owes_cqe = true;
	return taken < 0 ? taken : 0;
}

static int reset(struct scene *scene)
{
	return try_reset(scene->fd);
}

FIXTURE_VARIANT(allocations)
{
	int (*attempt)(struct scene * scene);
};

CARD_FIXTURE(allocations);

#define CALL(name)                             \
	FIXTURE_VARIANT_ADD(allocations, name) \
	{                                      \
		name                           \
	}

CALL(open_node);
CALL(create_host_buffer);
CALL(create_device_buffer);
CALL(pin);
CALL(export);
CALL(import);
CALL(create_queue);
CALL(load);
CALL(submit_by_ioctl);
CALL(submit_by_uring);
CALL(reset);
CALL(probe);

/*
 * Linux 6.12 mishandles a failure in two functions that any such driver calls. The first leaves an
 * error pointer to be freed, and the second a warning to come. Only one can be spared at a time, but
 * probe resets the card between them.
 */
#define SPARED_BEFORE_RESET " drm_sysfs_minor_alloc\n"
#define SPARED_AFTER_RESET " register_irq_proc\n"

static void spare(const char *symbol)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	unsigned long long start = 0, end = 0;
	char line[512];

	CHECK(symbols);
	while (end == start && fgets(line, sizeof(line), symbols)) {
		if (start)
			end = strtoull(line, NULL, 16);
		else if (contains(line, symbol))
			start = end = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	CHECK(start && end > start);
	file_write_number(FAIL_SLAB "reject-start", start);
	file_write_number(FAIL_SLAB "reject-end", end);
	file_write_number(FAIL_PAGE "reject-start", start);
	file_write_number(FAIL_PAGE "reject-end", end);
}

static void allow_failures(void)
{
	spare(SPARED_BEFORE_RESET);
	file_write(FAIL_SLAB "ignore-gfp-wait", "N");
	file_write(FAIL_SLAB "verbose", "0");
	file_write(FAIL_PAGE "ignore-gfp-wait", "N");
	file_write(FAIL_PAGE "ignore-gfp-highmem", "N");
	file_write(FAIL_PAGE "min-order", "0");
	file_write(FAIL_PAGE "verbose", "0");
	file_write(FAIL_COPY "verbose", "0");
}

/* Returns whether the call got as far as its @nth chance to fail. */
static bool attempt_failing(int (*attempt)(struct scene *), struct scene *scene, int nth,
			    int *result)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);
	char text[16] = "", left[16] = "";
	int length = snprintf(text, sizeof(text), "%d", nth);
	bool struck;

	CHECK(fd >= 0 && write(fd, text, length) == length);
	*result = attempt(scene);
	/* If the failure is still to come, it may strike these two instead. */
	struck = pread(fd, left, sizeof(left), 0) > 0 && left[0] == '0';
	while (write(fd, "0", 1) != 1)
		;
	close(fd);
	return struck;
}

static void set_scene(struct scene *scene)
{
	struct code code = code_spin();

	*scene = (struct scene){ .fd = card_open(), .memory = guarded_memory(2 * PAGE) };
	snprintf(scene->node, sizeof(scene->node), "%s", card_node());
	uring_open(&scene->ring, URING_LARGE);
	scene->code = host_buffer(scene->fd, PAGE);
	scene->code_size = code_assemble(&code, scene->code.data);
	scene->queue = queue_create_bounded(scene->fd);
	scene->syncobj = syncobj_create(scene->fd);
	scene->dmabuf = udmabuf_create(PAGE, NULL);
}

/* The context works on, unless the call was to lose it. */
static void check_scene(int (*attempt)(struct scene *), struct scene *scene)
{
	if (attempt == reset)
		card_check_works();
	else
		CHECK_EQ(TSR_HW_OK,
			 outcome(scene->fd, scene->queue, submit(scene->fd, scene->queue, nop())));
}

/* A process of its own for each turn, so that each starts alike and leaves nothing open. */
static void take_turn(int (*attempt)(struct scene *), int nth, volatile bool *struck,
		      volatile int *failures)
{
	struct scene scene = {};
	int result;

	if (attempt == probe) {
		if (card_node())
			driver_unbind();
		scene.bind = open(DRIVER_SYSFS "bind", O_WRONLY);
	} else {
		set_scene(&scene);
	}
	*struck = attempt_failing(attempt, &scene, nth, &result);
	if (scene.owes_cqe) {
		int late = uring_next(&scene.ring).result;

		result = result ?: late;
	}
	*failures += !!result;
	if (!*struck)
		CHECK_EQ(0, result);

	if (attempt == probe) {
		CHECK_EQ(!result, !!card_node());
		/* The kernel goes on if it cannot name the node in /dev. */
		if (!result && (!*struck || file_exists(card_node())))
			card_check_works();
		return;
	}
	/* io_uring's own word for having no memory is EAGAIN. */
	if (result && result != -ENOMEM && result != -EFAULT &&
	    (result != -EAGAIN || attempt != submit_by_uring))
		FAIL("failure %d gave: %s", nth, strerror(-result));
	check_scene(attempt, &scene);
}

TEST_F_TIMEOUT(allocations, each_can_fail_and_nothing_is_left_behind, LONGEST_RUN)
{
	volatile bool *struck = shared_memory(sizeof(*struck));
	volatile int *failures = shared_memory(sizeof(*failures));
	bool was_reset = false;
	int nth = 0;

	allow_failures();
	close(self->fd);
	do {
		int64_t resets = try_inject("resets");
		bool unbound = !card_node();
		pid_t child = spawn();

		nth++;
		if (!child) {
			take_turn(variant->attempt, nth, struck, failures);
			_exit(0);
		}
		join(child);
		/* Unbinding resets the card too. */
		if (!was_reset && unbound && !card_node() && try_inject("resets") > resets) {
			was_reset = true;
			spare(SPARED_AFTER_RESET);
		}
	} while (*struck);
	TH_LOG("%d faults were injected, and %d failed the call", nth - 1, *failures);
	EXPECT_LT(0, *failures);
}

TEST_HARNESS_MAIN
