// SPDX-License-Identifier: MIT
/* Heaps that take from the port's, each up to a limit. */
#include "core/account.h"

#include "core/list.h"

/* It comes before each block, and keeps the block aligned. */
struct header {
	_Alignas(TSR_FW_CACHE_LINE) struct tsr_fw_account *account;
	size_t size;
};

static bool charge(struct tsr_fw_account *account, size_t size)
{
	size_t held = atomic_load(&account->held);

	do {
		if (size > account->limit - held)
			return false;
	} while (!atomic_compare_exchange_weak(&account->held, &held, held + size));
	return true;
}

/* Refunds @account and its ancestors, up to but not including @end. */
static void refund(struct tsr_fw_account *account, const struct tsr_fw_account *end, size_t size)
{
	for (; account != end; account = account->parent)
		atomic_fetch_sub(&account->held, size);
}

static void *take(struct tsr_fw_heap *heap, size_t size)
{
	struct tsr_fw_account *account = TSR_CONTAINER(heap, struct tsr_fw_account, heap);
	struct tsr_fw_account *refuser = account;
	struct header *header;

	if (__builtin_add_overflow(size, sizeof(*header), &size))
		return NULL;
	while (refuser && charge(refuser, size))
		refuser = refuser->parent;
	header = refuser ? NULL : account->source->alloc(account->source, size);
	if (!header) {
		refund(account, refuser, size);
		return NULL;
	}
	*header = (struct header){ account, size };
	return header + 1;
}

static void give_back(struct tsr_fw_heap *heap, void *memory)
{
	struct header *header = (struct header *)memory - 1;
	struct tsr_fw_heap *source = header->account->source;

	refund(header->account, NULL, header->size);
	source->free(source, header);
}

void tsr_fw_account_init(struct tsr_fw_account *account, struct tsr_fw_heap *source,
			 struct tsr_fw_account *parent, size_t limit)
{
	*account = (struct tsr_fw_account){
		.heap = { take, give_back },
		.source = source,
		.parent = parent,
		.limit = limit ? limit : SIZE_MAX,
	};
}
