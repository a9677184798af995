// SPDX-License-Identifier: MIT
/* The boot ROM: it waits for the host's image, copies it, checks the copy, and jumps into it. */
#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "ports/riscv/machine.h"
#include "ports/riscv/report.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)

#define CRC32_POLYNOMIAL 0xedb88320
#define PMP_LOCKED_READ_AND_EXECUTE 0x9d /* of a range whose size is a power of two */

extern char tsr_rom_start[], tsr_rom_end[], tsr_image_start[];

/* A locked rule of physical memory protection binds machine mode too, until a reset. */
static void protect_rom(void)
{
	uintptr_t start = (uintptr_t)tsr_rom_start, size = (uintptr_t)tsr_rom_end - start;

	TSR_CSR_WRITE("pmpaddr0", (start + size / 2 - 1) >> 2);
	TSR_CSR_WRITE("pmpcfg0", PMP_LOCKED_READ_AND_EXECUTE);
}

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
	uint32_t table[256], crc = UINT32_MAX;

	for (uint32_t byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
	return ~crc;
}

static uint64_t await_address(struct tsr_hw_control *control)
{
	control->load = 0;
	tsr_report_state(TSR_HW_STATE_ROM);
	while (!LOAD(control->load)) {
		control->heartbeat++;
		tsr_machine_sleep(tsr_machine_now() + TSR_HW_HEARTBEAT_MS * 1000000ULL);
	}
	tsr_report_state(TSR_HW_STATE_BOOTING);
	return (uint64_t)control->image_hi << 32 | control->image_lo;
}

/* Returns what is wrong with the image, or NULL. The host may change its own at any time. */
static const char *fetch(uint64_t address)
{
	const size_t skipped = offsetof(struct tsr_hw_image, size);
	const char *source = tsr_machine_map_host(address, sizeof(struct tsr_hw_image));
	struct tsr_hw_image *image = (void *)tsr_image_start;

	if (!source)
		return "is out of reach";
	memcpy(image, source, sizeof(*image));
	if (image->magic != TSR_HW_IMAGE_MAGIC)
		return "has no header";
	if (image->size <= sizeof(*image) || image->size > TSR_HW_MAX_IMAGE_SIZE)
		return "has an impossible size";
	if (!tsr_machine_map_host(address, image->size))
		return "is partly out of reach";
	memcpy(image + 1, source + sizeof(*image), image->size - sizeof(*image));
	if (crc32((uint8_t *)image + skipped, image->size - skipped) != image->checksum)
		return "has the wrong checksum";
	return NULL;
}

int main(void)
{
	const char *flaw;
	uint64_t address;

	protect_rom();
	tsr_machine_init();
	tsr_log("boot ROM: waiting for an image");
	address = await_address(tsr_machine_control());
	flaw = fetch(address);
	if (flaw) {
		tsr_log("boot ROM: the image at 0x%" PRIx64 " %s", address, flaw);
		tsr_report_failure(TSR_HW_FAILURE_IMAGE);
	}
	__asm__ volatile("fence.i; jr %0"
			 :
			 : "r"(tsr_image_start + sizeof(struct tsr_hw_image))
			 : "memory");
	__builtin_unreachable();
}
