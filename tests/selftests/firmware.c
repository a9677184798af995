// SPDX-License-Identifier: MIT
/* Loading an image into a card that has only a boot ROM, and reading the firmware's log. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/harness.h"

#define NAME "tessera/rv64.bin"
#define SOUND_FOLDER "/run/tessera-vm/firmware"
#define TEST_FOLDER "/run/test-firmware"
#define SEARCH_PATH "/sys/module/firmware_class/parameters/path"
#define SYSTEM_FOLDER "/lib/firmware"
#define LOG "/sys/kernel/debug/accel/" CARD_SLOT "/log"

static union {
	struct tsr_hw_image header;
	uint8_t bytes[TSR_HW_MAX_IMAGE_SIZE + 1];
} image;
static size_t image_size;

static void read_image(void)
{
	int fd = open(SOUND_FOLDER "/" NAME, O_RDONLY);

	if (fd < 0)
		FAIL("there is no image: run this under tessera-vm --firmware riscv");
	image_size = read(fd, &image, sizeof(image));
	CHECK_EQ(image.header.size, image_size);
	close(fd);
}

static void seal(void)
{
	uint32_t crc = UINT32_MAX;

	image.header.size = image_size;
	for (size_t i = offsetof(struct tsr_hw_image, size); i < image_size; i++) {
		crc ^= image.bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	image.header.checksum = ~crc;
}

/* Makes @image the file that the kernel finds. */
static void install(void)
{
	int fd;

	mkdir(TEST_FOLDER, 0755);
	mkdir(TEST_FOLDER "/tessera", 0755);
	fd = open(TEST_FOLDER "/" NAME, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	CHECK_EQ(image_size, write(fd, &image, image_size));
	close(fd);
	file_write(SEARCH_PATH, TEST_FOLDER);
}

/* The host may have an image of its own, which the guest would see. */
#define FIRMWARE_FIXTURE(name)                                                             \
	FIXTURE(name)                                                                      \
	{                                                                                  \
		struct state state;                                                        \
	};                                                                                 \
	FIXTURE_SETUP(name)                                                                \
	{                                                                                  \
		read_image();                                                              \
		state_save(&self->state);                                                  \
		CHECK(!mount("none", SYSTEM_FOLDER, "tmpfs", 0, NULL) || errno == ENOENT); \
	}                                                                                  \
	FIXTURE_TEARDOWN_PARENT(name)                                                      \
	{                                                                                  \
		umount(SYSTEM_FOLDER);                                                     \
		file_write(SEARCH_PATH, SOUND_FOLDER);                                     \
		file_try_write(DRIVER_SYSFS "unbind", CARD_SLOT);                          \
		state_restore(&self->state);                                               \
	}                                                                                  \
	struct name##_takes_a_semicolon

static void remove_file(void)
{
	install();
	CHECK(!unlink(TEST_FOLDER "/" NAME));
}

static void empty_file(void)
{
	image_size = 0;
	install();
}

static void cut_header(void)
{
	image_size = sizeof(image.header) - 1;
	install();
}

static void change_magic(void)
{
	image.header.magic++;
	install();
}

static void cut_last_byte(void)
{
	image_size--;
	install();
}

static void flip_last_bit(void)
{
	image.bytes[image_size - 1] ^= 0x80;
	install();
}

static void damage_version(void)
{
	image.header.version ^= 1 << 20;
	install();
}

static void inflate(void)
{
	image_size = sizeof(image.bytes);
	seal();
	install();
}

static void claim_next_version(void)
{
	image.header.version = (TSR_HW_MAJOR + 1) << 16 | 7;
	seal();
	install();
}

FIXTURE_VARIANT(image)
{
	void (*spoil)(void);
	int error;
	const char *words;
};

FIRMWARE_FIXTURE(image);

#define FLAW(name, spoil, error, words)  \
	FIXTURE_VARIANT_ADD(image, name) \
	{                                \
		spoil, error, words      \
	}

_Static_assert(TSR_HW_MAJOR == 1 && TSR_HW_MINOR == 0, "the last flaw names the versions");

FLAW(missing, remove_file, ENOENT, "install tessera-firmware");
FLAW(empty, empty_file, ENOENT, "cannot read");
FLAW(without_a_whole_header, cut_header, EBADMSG, "no image header");
FLAW(of_another_kind, change_magic, EBADMSG, "no image header");
FLAW(cut_short, cut_last_byte, EBADMSG, "its size");
FLAW(with_a_wrong_bit, flip_last_bit, EBADMSG, "its checksum");
FLAW(with_a_wrong_bit_in_its_version, damage_version, EBADMSG, "its checksum");
FLAW(too_large, inflate, EBADMSG, "larger than");
FLAW(of_another_version, claim_next_version, EPROTONOSUPPORT, "version 2.7 and this driver 1.0");

/* The kernel's loader and its driver core add lines of their own. */
static const char *next_line_of_the_driver(int log)
{
	const char *line;

	while ((line = log_find(log, "tessera " CARD_SLOT)) &&
	       (contains(line, ": firmware: ") || contains(line, "probe with driver")))
		;
	return line;
}

TEST_F(image, is_refused_in_one_line_and_never_reaches_the_card)
{
	const char *line;
	int log;

	driver_unbind();
	variant->spoil();
	log = log_open();
	EXPECT_EQ(-variant->error, try_bind());
	line = next_line_of_the_driver(log);
	ASSERT_NE(NULL, line);
	EXPECT_TRUE(contains(line, NAME) && contains(line, variant->words))
	TH_LOG("%s", line);
	EXPECT_EQ(NULL, next_line_of_the_driver(log));
	EXPECT_EQ(TSR_HW_STATE_ROM, control_get(state));
	EXPECT_EQ(0, control_get(load));
}

FIRMWARE_FIXTURE(firmware);

TEST_F(firmware, binding_reads_the_file_again_and_takes_a_newer_minor_version)
{
	EXPECT_STREQ((char *)image.header.release, file_text(CARD_SYSFS "firmware_version"));
	image.header.version += 999;
	memcpy(image.header.release, "a\033name\n\xe9that-fills-all-its-field", 32);
	seal();
	install();
	driver_unbind();
	ASSERT_EQ(0, try_bind());
	EXPECT_STREQ("a?name??that-fills-all-its-field", file_text(CARD_SYSFS "firmware_version"));
	EXPECT_EQ(image.header.version, card_query(card_open()).interface_version);
	card_check_works();
}

TEST_F(firmware, recovery_needs_no_file)
{
	int fd = card_open();

	remove_file();
	EXPECT_EQ(0, try_reset(fd));
	card_check_works();
	fd = card_open();
	inject("crash");
	AWAIT(try_kick(fd, 0) == -EIO);
	card_check_works();
}

TEST_F(firmware, that_crashes_at_once_fails_probe_and_says_where)
{
	/* auipc t0, -0x200; sd zero, 0(t0). The boot ROM is there, and has protected itself. */
	const uint32_t code[] = { 0xffe00297, 0x0002b023 };
	int log = log_open();

	memcpy(image.bytes + sizeof(image.header), code, sizeof(code));
	seal();
	install();
	driver_unbind();
	EXPECT_EQ(-EIO, try_bind());
	EXPECT_TRUE(log_says(log, "did not boot: it crashed"));

	file_write(SEARCH_PATH, SOUND_FOLDER);
	ASSERT_EQ(0, try_bind());
	EXPECT_TRUE(contains(file_text(LOG), "store access fault: mcause=7 pc=0x80200044"));
}

static uint64_t dma_address_of(const void *page)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	CHECK(!mlock(page, PAGE));
	CHECK_EQ(8, pread(pagemap, &entry, 8, (uintptr_t)page / PAGE * 8));
	close(pagemap);
	return (entry & ((1ULL << 55) - 1)) * PAGE;
}

static void expect_refusal(uint64_t address, const char *words)
{
	driver_unbind();
	AWAIT(control_get(state) == TSR_HW_STATE_ROM);
	control_set(image_lo, address);
	control_set(image_hi, address >> 32);
	control_set(load, 1);
	AWAIT(control_get(state) == TSR_HW_STATE_FAILED);
	CHECK_EQ(TSR_HW_FAILURE_IMAGE, control_get(failure));
	CHECK_EQ(0, try_bind());
	if (!contains(file_text(LOG), words))
		FAIL("the firmware's log does not say '%s'", words);
}

TEST_F(firmware, the_boot_rom_checks_what_it_is_shown)
{
	struct tsr_hw_image *header = guarded_memory(PAGE);
	uint64_t address = dma_address_of(header);

	expect_refusal(1ULL << 63, "is out of reach");
	expect_refusal(address, "has no header");
	*header = image.header;
	header->size = TSR_HW_MAX_IMAGE_SIZE + 1;
	expect_refusal(address, "has an impossible size");
	header->size = PAGE;
	expect_refusal(address, "has the wrong checksum");
}

TEST_F(firmware, a_sound_image_that_the_boot_rom_refuses_is_blamed_on_dma)
{
	int log = log_open();
	pid_t child;

	inject("stick %d", TSR_HW_STATE_ROM);
	driver_unbind();
	control_set(load, 0);
	child = spawn();
	if (!child) {
		AWAIT(control_get(load) == 1);
		control_set(failure, TSR_HW_FAILURE_IMAGE);
		control_set(state, TSR_HW_STATE_FAILED);
		_exit(0);
	}
	EXPECT_EQ(-EIO, try_bind());
	join(child);
	EXPECT_TRUE(log_says(log, "DMA does not work (the boot ROM"));
}

TEST_F(firmware, a_silent_boot_rom_is_reset_before_the_image_is_freed)
{
	int log = log_open();
	int64_t resets;

	inject("stick %d", TSR_HW_STATE_ROM);
	driver_unbind();
	resets = try_inject("resets");
	file_write_number(PARAMETERS "reply_timeout_ms", 2000);
	EXPECT_EQ(-ETIMEDOUT, try_bind());
	EXPECT_TRUE(log_says(log, "did not boot: it does not answer"));
	EXPECT_EQ(resets + 2, try_inject("resets"));
}

TEST_F(firmware, the_log_follows_a_boot_and_is_in_the_core_dump)
{
	static const char *const steps[] = { "boot ROM: waiting", "firmware ", "link up" };
	const char *text;
	int fd;

	control_set(log_written, 0);
	ASSERT_EQ(0, try_reset(card_open()));
	text = file_text(LOG);
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		ASSERT_NE(NULL, text = strstr(text, steps[i]));

	discard_dump();
	fd = card_open();
	inject("crash");
	AWAIT(try_kick(fd, 0) == -EIO);
	card_check_works();
	text = strstr(file_text(DUMP), "\n[log]\n");
	ASSERT_NE(NULL, text);
	EXPECT_TRUE(contains(text, "link up"));
}

static void write_log(uint32_t from, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i += 4) {
		uint32_t word;

		memcpy(&word, text + i, sizeof(word));
		inject("set %zu %u", TSR_HW_LOG_OFFSET + (from + i) % TSR_HW_LOG_SIZE, word);
	}
}

TEST_F(firmware, the_log_is_whole_printable_lines_whatever_the_card_writes)
{
	const uint32_t end = UINT32_MAX - TSR_HW_LOG_SIZE + 5; /* four bytes into the ring */
	const char *text;

	write_log(end, "rest\nold", 8);
	write_log(end - 8, "\nnew\033\0\xe9.", 8);
	control_set(log_written, end);
	text = file_text(LOG);
	EXPECT_EQ(text, strstr(text, "old"));
	ASSERT_EQ(TSR_HW_LOG_SIZE - strlen("rest\n"), strlen(text));
	EXPECT_STREQ("\nnew???.", text + strlen(text) - 8);
}

TEST_HARNESS_MAIN
