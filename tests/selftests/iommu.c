// SPDX-License-Identifier: MIT
/* A guest whose IOMMU translates, which the emulated card's DMA passes by. */
#include "lib/harness.h"

TEST(probe_names_the_setting_and_works_once_it_is_changed)
{
	int log = log_open();
	const char *line;

	ASSERT_STRNE("identity", file_text(CARD_SYSFS "iommu_group/type"));
	ASSERT_NULL(card_node());
	EXPECT_GT(0, try_bind());
	line = log_find(log, "IOMMU");
	ASSERT_NE(NULL, line);
	EXPECT_TRUE(contains(line, "iommu=pt"));
	EXPECT_TRUE(contains(line, "identity"));

	/* The root port may be in the card's group, and a group that has a driver cannot change. */
	file_try_write("/sys/bus/pci/drivers/pcieport/unbind", "0000:00:10.0");
	file_write(CARD_SYSFS "iommu_group/type", "identity");
	ASSERT_EQ(0, try_bind());
	card_check_works();
}

TEST_HARNESS_MAIN
