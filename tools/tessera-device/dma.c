// SPDX-License-Identifier: MIT
/* The guest's memory, as the card reaches it by DMA. */
#include "dma.h"

#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A q35 machine with this much RAM or more keeps LOW_SIZE of it at zero, and the rest higher up. */
#define SPLIT_FROM (2816ULL << 20)
#define LOW_SIZE (2ULL << 30)
#define HIGH_START (4ULL << 30)

static bool map_file(struct tsr_dma *dma, int fd, const char *path)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size <= 0) {
		warnx("%s is not the guest's RAM: give a file of that size (see truncate -s)",
		      path);
		return false;
	}
	dma->size = status.st_size;
	dma->ram = mmap(NULL, dma->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (dma->ram == MAP_FAILED) {
		warn("cannot map the guest's RAM from %s", path);
		return false;
	}
	/* A core dump would make every page of a sparse file real. */
	madvise(dma->ram, dma->size, MADV_DONTDUMP);
	return true;
}

bool tsr_dma_open(struct tsr_dma *dma, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	bool mapped;

	if (fd < 0) {
		warn("cannot open the guest's RAM, %s", path);
		return false;
	}
	mapped = map_file(dma, fd, path);
	close(fd);
	return mapped;
}

bool tsr_dma_shorten(struct tsr_dma *dma, uint64_t size)
{
	if (size > dma->size) {
		warnx("the file of the guest's RAM is shorter than --guest-ram-size");
		return false;
	}
	if (size < dma->size)
		munmap(dma->ram + size, dma->size - size);
	dma->size = size;
	return true;
}

void tsr_dma_close(struct tsr_dma *dma)
{
	munmap(dma->ram, dma->size);
}

static void *within(char *start, uint64_t size, uint64_t offset, uint64_t length)
{
	return offset < size && length <= size - offset ? start + offset : NULL;
}

void *tsr_dma_map(const struct tsr_dma *dma, uint64_t address, uint64_t length)
{
	if (dma->size < SPLIT_FROM)
		return within(dma->ram, dma->size, address, length);
	if (address < HIGH_START)
		return within(dma->ram, LOW_SIZE, address, length);
	return within(dma->ram + LOW_SIZE, dma->size - LOW_SIZE, address - HIGH_START, length);
}
