// SPDX-License-Identifier: MIT
/* Whether the firmware's image is where the kernel looks for it, and is sound. */
#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include <tessera/hw.h>

#include "command.h"
#include "operate/doctor/checks.h"
#include "operate/pseudo_file.h"

#define RETRY ", then sudo modprobe -r tessera; sudo modprobe tessera"

/* In the kernel's order. */
static bool find_image(char path[TEXT_SIZE], const char *suffix)
{
	char custom[TEXT_SIZE / 2];
	struct utsname kernel;

	uname(&kernel);
	pseudo_file_read(custom, sizeof(custom), "/sys/module/firmware_class/parameters/path");
	const char *folders[] = {
		custom,
		FORMATTED("/lib/firmware/updates/%s", kernel.release),
		"/lib/firmware/updates",
		FORMATTED("/lib/firmware/%s", kernel.release),
		"/lib/firmware",
	};

	for (size_t i = 0; i < COUNT(folders); i++) {
		if (*folders[i] &&
		    !access(text_format(path, "%s/" IMAGE_NAME "%s", folders[i], suffix), F_OK))
			return true;
	}
	return false;
}

/* Reads the file, and returns what is wrong with it, or NULL. */
static const char *find_damage(FILE *file, struct tsr_hw_image *header)
{
	const size_t skipped = offsetof(struct tsr_hw_image, size);
	size_t size = fread(header, 1, sizeof(*header), file), piece;
	unsigned char bytes[BUFSIZ];
	uLong checksum;

	if (size < sizeof(*header) || le32toh(header->magic) != TSR_HW_IMAGE_MAGIC)
		return "has no image header";
	checksum = crc32(0, (const Bytef *)header + skipped, size - skipped);
	while (size <= TSR_HW_MAX_IMAGE_SIZE && (piece = fread(bytes, 1, sizeof(bytes), file))) {
		checksum = crc32(checksum, bytes, piece);
		size += piece;
	}
	if (size != le32toh(header->size) || size > TSR_HW_MAX_IMAGE_SIZE)
		return "has the wrong size";
	return checksum == le32toh(header->checksum) ? NULL : "has the wrong checksum";
}

static void judge(struct exam *exam, FILE *file, const char *path, enum verdict if_bad)
{
	struct tsr_hw_image header = { 0 };
	const char *damage = find_damage(file, &header);
	uint32_t version = le32toh(header.version);

	if (damage)
		exam_find(exam, if_bad, FORMATTED("%s %s", path, damage),
			  "sudo apt reinstall tessera-firmware" RETRY);
	else if (version >> 16 != TSR_HW_MAJOR)
		exam_find(
			exam, if_bad,
			FORMATTED("%s has interface version %u.%u, and this release %d.%d", path,
				  version >> 16, version & 0xffff, TSR_HW_MAJOR, TSR_HW_MINOR),
			"install tessera-firmware, tessera-dkms and tessera-tools of one release" RETRY);
	else
		exam_find(exam, VERDICT_OK,
			  FORMATTED("%s is sound, release %.*s", path, (int)sizeof(header.release),
				    header.release),
			  NULL);
}

void check_firmware(struct exam *exam)
{
	char path[TEXT_SIZE];
	bool needed = false;
	FILE *file;

	for (size_t i = 0; i < exam->card_count; i++)
		needed |= card_lacks_image(&exam->cards[i]);
	if (find_image(path, "")) {
		file = fopen(path, "re");
		if (!file) {
			exam_find(exam, VERDICT_NOTE,
				  FORMATTED("cannot read %s: %s", path, strerror(errno)),
				  "sudo tessera doctor");
			return;
		}
		judge(exam, file, path,
		      needed ? VERDICT_FAULT : exam_if_card(exam, VERDICT_WARNING));
		fclose(file);
	} else if (find_image(path, ".zst") || find_image(path, ".xz")) {
		exam_find(exam, VERDICT_NOTE,
			  FORMATTED("%s is compressed, so only the driver checks it", path), NULL);
	} else {
		exam_find(exam, needed ? VERDICT_FAULT : VERDICT_NOTE,
			  needed ? "a card is waiting for " IMAGE_NAME
				   ", which is not in /lib/firmware" :
				   IMAGE_NAME
				  " is not installed; only a card with a boot ROM needs it",
			  needed ? "sudo apt install tessera-firmware" RETRY :
				   "sudo apt install tessera-firmware");
	}
}
