// SPDX-License-Identifier: MIT
/* Another driver's dma-bufs. */
#include "udmabuf.h"

#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

int udmabuf_create(size_t size, void **memory)
{
	int device = open("/dev/udmabuf", O_RDWR), file = memfd_create("pages", MFD_ALLOW_SEALING);
	struct udmabuf_create args = { .memfd = file, .size = size };
	int dmabuf;

	CHECK(device >= 0 && file >= 0 && !ftruncate(file, size));
	CHECK_EQ(0, fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK));
	dmabuf = ioctl(device, UDMABUF_CREATE, &args);
	CHECK(dmabuf >= 0);
	if (memory) {
		*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
		CHECK(*memory != MAP_FAILED);
	}
	close(device);
	close(file);
	return dmabuf;
}
