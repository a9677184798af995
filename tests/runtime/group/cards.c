// SPDX-License-Identifier: MIT
/* Several cards: their names, and losing one in a collective. It runs as root, in a guest. */
#include <fcntl.h>
#include <unistd.h>

#include "team.h"

/* In the configuration space of a root port. */
#define SLOT_CONTROL 0x6c
#define SLOT_OFF 0x05c0

static void write_at(const char *path, const void *data, size_t size, off_t offset)
{
	int fd = open(path, O_WRONLY);

	assert_int_equal(pwrite(fd, data, size, offset), size);
	close(fd);
}

/* Kills a card's firmware, and tells nobody. */
static void halt(int card)
{
	int fd = open(text("/dev/tessera-control%d", card), O_RDWR);
	char reply[3];

	assert_int_equal(write(fd, "halt\n", 5), 5);
	for (size_t i = 0; i < sizeof(reply); i++)
		assert_int_equal(read(fd, reply + i, 1), 1);
	close(fd);
	assert_memory_equal(reply, "ok\n", sizeof(reply));
}

static void a_card_is_found_by_name_index_or_address(void **state)
{
	const char *address = tsr_device_info(devices[2])->location;

	unsetenv("TESSERA_EMBEDDED_DEVICES");
	assert_string_equal(listed(), "accel0 accel1 accel2 accel3 embedded .");
	assert_string_equal(name_of("2"), "accel2");
	assert_string_equal(name_of(address), "accel2");
	assert_string_equal(name_of(address + strlen("0000:")), "accel2");
	setenv("TESSERA_VISIBLE_DEVICES", text("3,%s", address), 1);
	assert_string_equal(listed(), "accel3 accel2 .");
	assert_string_equal(name_of("0"), "accel3");
}

static void cards_and_embedded_devices_do_not_make_a_group(void **state)
{
	struct tsr_device *mixed[] = { devices[0], NULL };
	struct tsr_group *other;

	OK(tsr_device_open("embedded", NULL, &mixed[1]));
	FAILS(tsr_group_create(mixed, 2, NULL, &other), TSR_INVALID, "only cards");
	tsr_device_close(mixed[1]);
}

static void expect_loss_of(size_t card, const struct launched *launched)
{
	expect_peer_failures(launched, card);
	FAILS(tsr_event_wait(launched->done[card], TSR_FOREVER), TSR_DEVICE_LOST, "open it again");
}

static void resetting_a_card_in_a_collective_fails_the_others(void **state)
{
	struct launched launched = start_endless_loop();

	OK(tsr_device_reset(devices[1]));
	expect_loss_of(1, &launched);
	reopen_team(TEAM, TSR_FOREVER);
	expect_a_sound_group();
}

static void firmware_that_dies_silently_in_a_collective_fails_the_others(void **state)
{
	struct launched launched = start_endless_loop();

	halt(0);
	expect_loss_of(0, &launched);
}

/* The card does not come back, so this is the last test. */
static void unplugging_a_card_in_a_collective_fails_the_others_which_go_on(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1), results = { 0 };
	struct launched launched = start_endless_loop();

	halt(3);
	write_at("/sys/bus/pci/devices/0000:00:10.3/config", &(uint16_t){ SLOT_OFF },
		 sizeof(uint16_t), SLOT_CONTROL);
	write_at("/sys/class/accel/accel3/device/remove", "1", 1, 0);
	expect_loss_of(3, &launched);
	FAILS(tsr_event_wait(launched.done[0], TSR_NO_WAIT), TSR_PEER_FAILED,
	      "on accel3: accel3 was");
	FAILS(tsr_group_launch(group, sum.on, args.on, 1, results.on, 1, NULL, NULL),
	      TSR_DEVICE_LOST, "accel3");
	tsr_group_destroy(group);
	tsr_device_close(devices[--team_size]);
	OK(tsr_group_create(devices, team_size, NULL, &group));
	expect_a_sound_group();
}

TESTS(cards_only, TEAM_TEST(a_card_is_found_by_name_index_or_address),
      TEAM_TEST(cards_and_embedded_devices_do_not_make_a_group),
      TEAM_TEST(resetting_a_card_in_a_collective_fails_the_others),
      TEAM_TEST(firmware_that_dies_silently_in_a_collective_fails_the_others),
      TEAM_TEST(unplugging_a_card_in_a_collective_fails_the_others_which_go_on));
