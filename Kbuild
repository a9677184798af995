# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Builds tessera.ko outside the kernel's tree: make -C KERNEL M=$PWD

# "make clean" reads this file without the kernel's configuration, and must always work.
ifdef CONFIG_MODULES
ifeq ($(shell [ $(VERSION) -gt 6 ] || [ $(VERSION) -eq 6 -a $(PATCHLEVEL) -ge 12 ] && echo y),)
$(error tessera needs Linux 6.12 or later, and this is $(VERSION).$(PATCHLEVEL))
endif
ifndef CONFIG_DRM_ACCEL
$(error tessera needs a kernel with CONFIG_DRM_ACCEL, which cloud flavours often lack)
endif
ifndef CONFIG_IO_URING
$(error tessera needs a kernel with CONFIG_IO_URING)
endif
endif

CONFIG_DRM_ACCEL_TESSERA := m
include $(src)/driver/Makefile
tessera-y := $(addprefix driver/,$(tessera-y))
ccflags-y += -I$(src)/uapi -I$(src)/driver
