// SPDX-License-Identifier: MIT
/* Booting the core, and shutting it down. */
#include "core/device.h"

static void free_device(struct tsr_fw *fw)
{
	tsr_fw_free(fw, (void *)fw->queues);
	tsr_fw_free(fw, fw->contexts);
	tsr_fw_free(fw, fw->users);
	fw->port->heap.free(&fw->port->heap, fw);
}

struct tsr_fw *tsr_fw_create(struct tsr_fw_port *port)
{
	struct tsr_fw *fw = port->heap.alloc(&port->heap, sizeof(*fw));

	if (!fw)
		return NULL;
	fw->port = port;
	tsr_fw_account_init(&fw->own, &port->heap, NULL, 0);
	tsr_fw_account_init(&fw->all_users, &port->heap, NULL, port->users_heap);
	fw->queues = tsr_fw_alloc(fw, port->max_queues * sizeof(void *));
	fw->contexts = tsr_fw_alloc(fw, port->max_contexts * sizeof(void *));
	fw->users = tsr_fw_alloc(fw, port->max_contexts * sizeof(*fw->users));
	if (!fw->queues || !fw->contexts || !fw->users) {
		free_device(fw);
		return NULL;
	}
	atomic_init(&fw->next_timer, TSR_FW_NEVER);
	tsr_list_init(&fw->timers);
	tsr_list_init(&fw->ending);
	tsr_list_init(&fw->notices);
	tsr_fw_share_init(&fw->root, NULL);
	for (uint32_t user = 0; user < port->max_contexts; user++) {
		tsr_fw_share_init(&fw->users[user].share, &fw->root);
		tsr_fw_account_init(&fw->users[user].account, &port->heap, &fw->all_users,
				    port->users_heap / 2);
	}
	return fw;
}

void tsr_fw_destroy(struct tsr_fw *fw, struct tsr_fw_worker *worker)
{
	struct tsr_hw_command request = { .op = TSR_HW_OP_DESTROY_CONTEXT };
	struct tsr_hw_completion completion;

	for (uint32_t number = 0; number < fw->port->max_contexts; number++) {
		request.context = (uint16_t)number;
		if (fw->contexts[number])
			tsr_fw_request(fw, &request);
	}
	while (tsr_fw_step(worker) || tsr_fw_has_work(fw))
		continue;
	tsr_fw_leave(worker);
	while (tsr_fw_collect(fw, &completion, 1))
		continue;
	free_device(fw);
}
