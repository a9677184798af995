// SPDX-License-Identifier: MIT
/* The card's table of operations, with those on programs, waits and fences. */
#include "runtime/card/card.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tessera/isa.h>

#include "runtime/card/queue.h"
#include "runtime/card/region.h"

static struct tsr_error *load(struct tsr_backend *backend, const struct tsr_region *region,
			      uint64_t offset, uint64_t length, uint32_t *id,
			      struct tsr_hw_fault *fault)
{
	struct drm_tessera_usage adds = { .programs.held = 1, .program_memory.held = length };
	struct drm_tessera_program_load request = { .buffer = region->id,
						    .offset = offset,
						    .length = length };
	struct tsr_card *card = tsr_card_of(backend);
	int status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &request);

	*fault = (struct tsr_hw_fault){ request.fault.status, request.fault.where,
					status ? request.fault.detail : request.workspace_size };
	if (!status)
		*id = request.id;
	return status && !fault->status ? tsr_card_error(card, status, "load a program", &adds) :
					  NULL;
}

static void unload(struct tsr_backend *backend, uint32_t id)
{
	struct drm_tessera_program_unload request = { .id = id };

	tsr_card_ioctl(tsr_card_of(backend), DRM_IOCTL_TESSERA_PROGRAM_UNLOAD, &request);
}

static void wait_for(struct tsr_backend *backend, const struct tsr_wait *wait)
{
	int64_t deadline =
		wait->deadline > INT64_MAX ? DRM_TESSERA_FOREVER : (int64_t)wait->deadline;
	struct drm_tessera_wait_event any = { .deadline_ns = deadline };
	struct tsr_card *card = tsr_card_of(backend);

	if (wait->only) {
		struct drm_tessera_wait one = { .queue = wait->only->queue->id,
						.point = wait->only->value,
						.deadline_ns = deadline };

		tsr_card_ioctl(card, DRM_IOCTL_TESSERA_WAIT, &one);
		return;
	}
	/* The count is read before the question, so any news that the question misses moves it. */
	any.count = __atomic_load_n(&card->status->events, __ATOMIC_SEQ_CST);
	if (!wait->done(wait->arg))
		tsr_card_ioctl(card, DRM_IOCTL_TESSERA_WAIT_EVENT, &any);
}

static void send_kick(struct tsr_backend *backend, uint32_t flags)
{
	struct drm_tessera_kick request = { .flags = flags };

	tsr_card_ioctl(tsr_card_of(backend), DRM_IOCTL_TESSERA_KICK, &request);
}

static void wake(struct tsr_backend *backend)
{
	send_kick(backend, DRM_TESSERA_KICK_WAITERS);
}

static void kick(struct tsr_backend *backend)
{
	send_kick(backend, DRM_TESSERA_KICK_CARD);
}

static struct tsr_error *reset(struct tsr_backend *backend)
{
	struct tsr_card *card = tsr_card_of(backend);
	struct drm_tessera_reset request = { 0 };
	int status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_RESET, &request);

	if (status == EACCES)
		return tsr_error_create(TSR_DENIED, "resetting %s needs CAP_SYS_ADMIN: run as root",
					card->node.name);
	return status ? tsr_card_error(card, status, "reset the firmware", NULL) : NULL;
}

static struct tsr_error *open_fence(struct tsr_backend *backend, int fd, uint64_t value,
				    bool signal, struct tsr_hw_command *command)
{
	if (drmSyncobjFDToHandle(tsr_card_of(backend)->fd, fd, &command->wait.queue))
		return tsr_error_create(TSR_INVALID, "descriptor %d is not a DRM syncobj", fd);
	command->op = signal ? DRM_TESSERA_OP_SIGNAL_SYNCOBJ : DRM_TESSERA_OP_WAIT_SYNCOBJ;
	command->wait.point = value;
	return NULL;
}

static void close_fence(struct tsr_backend *backend, const struct tsr_hw_command *command)
{
	drmSyncobjDestroy(tsr_card_of(backend)->fd, command->wait.queue);
}

static void close_backend(struct tsr_backend *backend)
{
	struct tsr_card *card = tsr_card_of(backend);

	if (card->status)
		munmap((void *)card->status, sizeof(*card->status));
	if (card->fd >= 0)
		close(card->fd);
	free(card->handles.items);
	free(card);
}

static const struct tsr_backend_ops ops = {
	.close = close_backend,
	.create_region = tsr_card_create_region,
	.pin_region = tsr_card_pin_region,
	.import_region = tsr_card_import_region,
	.destroy_region = tsr_card_destroy_region,
	.create_queue = tsr_card_create_queue,
	.destroy_queue = tsr_card_destroy_queue,
	.load = load,
	.unload = unload,
	.submit = tsr_card_submit,
	.cancel = tsr_card_cancel,
	.wait = wait_for,
	.wake = wake,
	.kick = kick,
	.export_region = tsr_card_export_region,
	.reset = reset,
	.fill_sqe = tsr_card_fill_sqe,
	.abandon = tsr_card_abandon,
	.open_fence = open_fence,
	.close_fence = close_fence,
};

static struct tsr_error *connect_card(struct tsr_card *card)
{
	struct tsr_device_info *info = &card->backend.info;
	struct drm_tessera_card facts = { 0 };
	void *page;
	int status;

	TSR_TRY(tsr_node_open(&card->node, &card->fd));
	status = tsr_card_query(card, DRM_TESSERA_QUERY_CARD, &facts, sizeof(facts));
	if (status)
		return tsr_card_error(card, status, "ask what the card is", NULL);
	if (facts.isa_version != TSR_ISA_VERSION)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"%s runs instruction set %u and this libtessera writes %d: upgrade the older one",
			info->name, facts.isa_version, TSR_ISA_VERSION);
	page = mmap(NULL, sizeof(*card->status), PROT_READ, MAP_SHARED, card->fd,
		    DRM_TESSERA_STATUS_OFFSET);
	if (page == MAP_FAILED)
		return tsr_card_error(card, errno, "map the status page", NULL);
	card->status = page;
	card->backend.lost = &card->status->error;
	info->memory_size = facts.memory_size;
	info->threads = facts.num_cores;
	info->interface_major = facts.interface_version >> 16;
	info->interface_minor = facts.interface_version & UINT16_MAX;
	return tsr_card_choose_submit(card);
}

struct tsr_error *tsr_card_backend_open(const struct tsr_node *node, struct tsr_backend **backend)
{
	struct tsr_card *card = calloc(1, sizeof(*card));
	struct tsr_error *error;

	if (!card)
		return tsr_error_no_memory();
	card->node = *node;
	card->backend.ops = &ops;
	card->backend.info.name = card->node.name;
	card->backend.info.kind = "card";
	card->backend.info.location = card->node.location;
	error = connect_card(card);
	if (error)
		close_backend(&card->backend);
	else
		*backend = &card->backend;
	return error;
}
