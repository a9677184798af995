# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The driver's objects. Outside the kernel's tree, the top-level Kbuild includes this file.

obj-$(CONFIG_DRM_ACCEL_TESSERA) += tessera.o

tessera-y := \
	tessera_binding.o \
	tessera_bo.o \
	tessera_card.o \
	tessera_context.o \
	tessera_cqe.o \
	tessera_drv.o \
	tessera_dump.o \
	tessera_fence.o \
	tessera_file.o \
	tessera_firmware.o \
	tessera_gem.o \
	tessera_health.o \
	tessera_irq.o \
	tessera_link.o \
	tessera_program.o \
	tessera_queue.o \
	tessera_request.o \
	tessera_submit.o \
	tessera_sysfs.o \
	tessera_timeline.o \
	tessera_user.o \
	tessera_wait.o

# For the tracepoints' header.
ccflags-y := -I$(src)

# Distributions backport changes, so the compiler is asked which form an interface has.
tessera-compiles = $(shell printf '\043include <%s>\nvoid *probe = %s;\n' '$(1)' '$(2)' | \
	$(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -w -DMODULE \
	-DKBUILD_MODNAME='"probe"' -DKBUILD_BASENAME='"probe"' -fsyntax-only -x c - \
	2>/dev/null && echo $(3))

ifdef CONFIG_IO_URING
ccflags-y += $(call tessera-compiles,linux/io_uring/cmd.h,io_uring_cmd_done32,-DHAVE_URING_DONE32)
ccflags-y += $(call tessera-compiles,linux/io_uring/cmd.h,io_uring_cmd_from_tw,-DHAVE_URING_TW_REQ)
endif
