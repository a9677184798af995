/* SPDX-License-Identifier: MIT */
/* What happens to the card behind the driver's back: faults (see docs/card.md) and unplugging. */
#ifndef SELFTESTS_BOARD_H
#define SELFTESTS_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/hw.h>

#define CONTROL_PORT "/dev/tessera-control0"
#define DRIVER_SYSFS "/sys/bus/pci/drivers/tessera/"

/* Sends a fault command. Returns its number if it replies with one, else 0, or -1 if refused. */
int64_t try_inject(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define inject(...) CHECK(try_inject(__VA_ARGS__) >= 0)
#define control_get(field) try_inject("get %zu", offsetof(struct tsr_hw_control, field))
#define control_set(field, value) \
	inject("set %zu %u", offsetof(struct tsr_hw_control, field), (unsigned int)(value))

/* Takes the card off the bus, and tells the kernel nothing. */
void board_power_off(void);

/* Each returns when the kernel has dealt with it. */
void board_pull_out(void);
void board_plug_in(void);
void driver_unbind(void);
/* Returns what probe did. */
int try_bind(void);

/* Ends every fault, and returns once the card is in its slot, bound and working. */
void board_restore(void);

#endif
