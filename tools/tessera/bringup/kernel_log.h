/* SPDX-License-Identifier: MIT */
/* What the driver has said of a card in the kernel's log. */
#ifndef TOOL_BRINGUP_KERNEL_LOG_H
#define TOOL_BRINGUP_KERNEL_LOG_H

#include "bringup/function.h"
#include "text.h"

/* Its last line since it last took the card; "" if there is none, or the log is not for us. */
const char *kernel_log_last(const struct function *function, char text[TEXT_SIZE]);

#endif
