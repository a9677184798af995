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
ccflags-y := -I$(src)/uapi -I$(src)/driver

# Distributions backport changes, so the compiler is asked which form an interface has.
tessera-compiles = $(shell printf '\043include <%s>\nvoid *probe = %s;\n' '$(1)' '$(2)' | \
	$(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -w -DMODULE \
	-DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' -fsyntax-only -x c - \
	2>/dev/null && echo $(3))

ifdef CONFIG_MODULES
ccflags-y += $(call tessera-compiles,linux/io_uring/cmd.h,io_uring_cmd_done32,-DHAVE_URING_DONE32)
ccflags-y += $(call tessera-compiles,linux/io_uring/cmd.h,io_uring_cmd_from_tw,-DHAVE_URING_TW_REQ)
endif
