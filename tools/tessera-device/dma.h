/* SPDX-License-Identifier: MIT */
/* The guest's memory, as the card reaches it by DMA. */
#ifndef TSR_DEVICE_DMA_H
#define TSR_DEVICE_DMA_H

#include <stdbool.h>
#include <stdint.h>

struct tsr_dma {
	char *ram;
	uint64_t size;
};

/* Maps the file that backs the RAM of a q35 machine. Prints why not, if it cannot. */
bool tsr_dma_open(struct tsr_dma *dma, const char *path);
/* Says that only the first @size bytes of the file are RAM. Prints why not, if it is shorter. */
bool tsr_dma_shorten(struct tsr_dma *dma, uint64_t size);
void tsr_dma_close(struct tsr_dma *dma);

/* Where @length bytes at a DMA address are mapped, or NULL unless all of them are RAM. */
void *tsr_dma_map(const struct tsr_dma *dma, uint64_t address, uint64_t length);

#endif
