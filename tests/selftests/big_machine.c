// SPDX-License-Identifier: MIT
/* A guest with two cards, and with memory on both sides of the hole below 4 GiB. */
#include "lib/harness.h"

#define SECOND_CARD "/dev/accel/accel1"

CARD_FIXTURE(big_machine);

TEST_F(big_machine, the_card_reaches_memory_on_both_sides_of_the_hole)
{
	/* The kernel keeps the rings wherever it likes, and gives processes high memory first. */
	const size_t size = 64 * MIB;
	uint64_t *entries = malloc(size / PAGE * sizeof(*entries));
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	bool reached[2] = {};

	ASSERT_LE(0, pagemap);
	while (!reached[0] || !reached[1]) {
		char *memory = guarded_memory(size);
		struct buffer buffer;

		madvise(memory, size, MADV_HUGEPAGE);
		buffer = pinned_buffer(self->fd, memory, size, 0);
		ASSERT_EQ(size / PAGE * 8,
			  pread(pagemap, entries, size / PAGE * 8, (uintptr_t)memory / PAGE * 8));
		/* A debug kernel leaves little high memory, so any page of it must do. */
		for (size_t at = 0; at < size; at += PAGE) {
			bool high = (entries[at / PAGE] & ((1ULL << 55) - 1)) * PAGE >= 4 * GIB;

			if (reached[high])
				continue;
			ASSERT_EQ(TSR_HW_OK, run(self->fd, fill(buffer.id, at, PAGE, 1)));
			ASSERT_TRUE(all_bytes(memory + at, PAGE, 1));
			reached[high] = true;
		}
	}
	free(entries);
}

TEST_F(big_machine, two_cards_share_a_buffer_and_a_fence)
{
	int fd = self->fd, other = open(SECOND_CARD, O_RDWR);
	struct buffer shared = host_buffer(fd, MIB), result = host_buffer(other, MIB);
	struct buffer imported = buffer_import(other, buffer_export(fd, &shared));
	uint32_t producer = queue_create_bounded(fd), consumer = queue_create_bounded(other);
	uint32_t syncobj = syncobj_create(fd);

	submit(fd, producer, fill_all(&shared, 2));
	submit(fd, producer, signal_syncobj(syncobj, 1));
	submit(other, consumer, after_syncobj(syncobj_share(fd, syncobj, other), 1));
	submit(other, consumer, copy_all(&result, &imported));
	ASSERT_EQ(TSR_HW_OK, outcome(other, consumer, 2));
	EXPECT_TRUE(all_bytes(result.data, MIB, 2));
	EXPECT_TRUE(all_bytes(buffer_map(other, &imported), MIB, 2));
}

TEST_F(big_machine, one_card_s_fate_is_not_the_other_s)
{
	int other = open(SECOND_CARD, O_RDWR);
	struct buffer shared = host_buffer(self->fd, PAGE);
	struct buffer imported = buffer_import(other, buffer_export(self->fd, &shared));

	inject("crash");
	AWAIT(try_kick(self->fd, 0) == -EIO);
	EXPECT_EQ(TSR_HW_OK, run(other, fill_all(&imported, 3)));
	board_pull_out();
	EXPECT_EQ(TSR_HW_OK, run(other, fill_all(&imported, 4)));
	EXPECT_TRUE(all_bytes(shared.data, PAGE, 4));
}

TEST_HARNESS_MAIN
