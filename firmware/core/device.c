// SPDX-License-Identifier: MIT
/* The device's lock, and the completions that wait to be collected. */
#include "core/device.h"

void tsr_fw_unlock(struct tsr_fw *fw)
{
	struct tsr_fw_port *port = fw->port;
	uint32_t wakes = fw->wakes;
	bool signal = fw->signal;

	fw->wakes = 0;
	fw->signal = false;
	port->unlock(port);
	if (wakes)
		port->wake(port, wakes);
	if (signal)
		port->signal(port);
}

struct tsr_fw_notice *tsr_fw_notice_create(struct tsr_fw *fw, uint8_t type)
{
	struct tsr_fw_notice *notice = tsr_fw_alloc(fw, sizeof(*notice));

	if (notice) {
		tsr_list_init(&notice->link);
		notice->completion.type = type;
	}
	return notice;
}

void tsr_fw_notice_release(struct tsr_fw *fw, struct tsr_fw_notice *notice)
{
	if (notice && tsr_list_linked(&notice->link))
		notice->released = true;
	else
		tsr_fw_free(fw, notice);
}

void tsr_fw_post(struct tsr_fw *fw, struct tsr_fw_notice *notice)
{
	fw->signal = true;
	if (tsr_list_linked(&notice->link))
		return;
	if (tsr_list_empty(&fw->notices))
		atomic_store(&fw->has_notices, true);
	tsr_list_append(&fw->notices, &notice->link);
}

void tsr_fw_reply(struct tsr_fw *fw, struct tsr_fw_notice *reply, struct tsr_hw_fault outcome)
{
	if (!reply)
		return;
	reply->completion.timeline.fault = outcome;
	reply->released = true;
	tsr_fw_post(fw, reply);
}

bool tsr_fw_has_completions(const struct tsr_fw *fw)
{
	return atomic_load(&fw->has_notices);
}

uint32_t tsr_fw_collect(struct tsr_fw *fw, struct tsr_hw_completion *completions, uint32_t count)
{
	uint32_t taken = 0;

	if (!tsr_fw_has_completions(fw))
		return 0;
	tsr_fw_lock(fw);
	tsr_list_for_each(link, &fw->notices) {
		struct tsr_fw_notice *notice = TSR_CONTAINER(link, struct tsr_fw_notice, link);

		if (taken == count)
			break;
		completions[taken++] = notice->completion;
		tsr_list_remove(link);
		if (notice->released)
			tsr_fw_free(fw, notice);
	}
	if (tsr_list_empty(&fw->notices))
		atomic_store(&fw->has_notices, false);
	tsr_fw_unlock(fw);
	return taken;
}

bool tsr_fw_has_work(const struct tsr_fw *fw)
{
	return atomic_load(&fw->offers) != 0;
}

uint64_t tsr_fw_next_timer(const struct tsr_fw *fw)
{
	return atomic_load(&fw->next_timer);
}
