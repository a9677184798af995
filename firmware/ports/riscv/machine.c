// SPDX-License-Identifier: MIT
/*
 * The devices of QEMU's "virt" machine, with aia=aplic-imsic, and the board on its PCI bus.
 *
 * No interrupt is ever taken. The doorbell and the timer only end a wait for one.
 */
#include "ports/riscv/machine.h"

#include <stddef.h>

#include "ports/riscv/board.h"

/* Where the machine has its devices. */
#define TIMER_COMPARE 0x02004000
#define SERIAL_PORT 0x10000000
#define INTERRUPT_FILE 0x24000000
#define PCI_CONFIGURATION 0x30000000

/* Where the boot ROM puts the BARs, in the machine's two ranges for them. */
#define BOARD_PAGE 0x40000000
#define BOARD_DOORBELLS 0x40100000
#define BOARD_MSIX_TABLE 0x40200000
#define CARD_WINDOW 0x400000000
#define HOST_WINDOW (CARD_WINDOW + TSR_RISCV_WINDOW_SIZE)

#define NS_PER_TICK 100
#define TAP_PATIENCE_NS 10000000

#define SERIAL_STATUS 5
#define SERIAL_HAS_ROOM 0x20

#define PCI_COMMAND 0x04
#define PCI_COMMAND_MEMORY_AND_MASTER 0x06
#define PCI_BAR(number) (0x10 + 4 * (number))
#define PCI_CAPABILITIES 0x34
#define PCI_CAPABILITY_MSIX 0x11
#define PCI_MSIX_ENABLE 0x8000
#define IVSHMEM_DOORBELL 12

/* The interrupt file, from the Advanced Interrupt Architecture. Older assemblers lack the names. */
#define MISELECT "0x350"
#define MIREG "0x351"
#define MTOPEI "0x35c"
#define EIDELIVERY 0x70
#define EITHRESHOLD 0x72
#define EIE0 0xc0
#define DOORBELL_IDENTITY 1
#define MIE_TIMER_AND_EXTERNAL 0x880

static void *at(uint64_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr): the hardware fixes these */
}

#define REGISTER(bits, address) (*(volatile uint##bits##_t *)at(address))

static struct tsr_riscv_board *board(void)
{
	return at(BOARD_PAGE);
}

static uint64_t configuration_of(enum tsr_riscv_slot slot)
{
	return PCI_CONFIGURATION + ((uint64_t)slot << 15);
}

static void place(enum tsr_riscv_slot slot, uint64_t memory, uint32_t registers, uint32_t table)
{
	uint64_t function = configuration_of(slot);

	REGISTER(32, function + PCI_BAR(0)) = registers;
	REGISTER(32, function + PCI_BAR(1)) = table;
	REGISTER(32, function + PCI_BAR(2)) = (uint32_t)memory;
	REGISTER(32, function + PCI_BAR(3)) = (uint32_t)(memory >> 32);
	REGISTER(16, function + PCI_COMMAND) = PCI_COMMAND_MEMORY_AND_MASTER;
}

static void connect_doorbell(void)
{
	const uint32_t vector[] = { INTERRUPT_FILE, 0, DOORBELL_IDENTITY, 0 };
	uint64_t function = configuration_of(TSR_RISCV_SLOT_BOARD);

	TSR_CSR_WRITE(MISELECT, EIDELIVERY);
	TSR_CSR_WRITE(MIREG, 1);
	TSR_CSR_WRITE(MISELECT, EITHRESHOLD);
	TSR_CSR_WRITE(MIREG, 0);
	TSR_CSR_WRITE(MISELECT, EIE0);
	TSR_CSR_WRITE(MIREG, 1 << DOORBELL_IDENTITY);
	TSR_CSR_WRITE("mie", MIE_TIMER_AND_EXTERNAL);

	for (size_t i = 0; i < sizeof(vector) / sizeof(vector[0]); i++)
		REGISTER(32, BOARD_MSIX_TABLE + 4 * i) = vector[i];
	for (uint8_t next = REGISTER(8, function + PCI_CAPABILITIES); next;
	     next = REGISTER(8, function + next + 1)) {
		if (REGISTER(8, function + next) == PCI_CAPABILITY_MSIX)
			REGISTER(16, function + next + 2) = PCI_MSIX_ENABLE;
	}
}

void tsr_machine_init(void)
{
	place(TSR_RISCV_SLOT_BOARD, BOARD_PAGE, BOARD_DOORBELLS, BOARD_MSIX_TABLE);
	place(TSR_RISCV_SLOT_CARD, CARD_WINDOW, 0, 0);
	place(TSR_RISCV_SLOT_HOST, HOST_WINDOW, 0, 0);
	connect_doorbell();
}

struct tsr_hw_control *tsr_machine_control(void)
{
	return at(CARD_WINDOW);
}

uint64_t tsr_machine_memory_size(void)
{
	return board()->memory_size;
}

void *tsr_machine_map_host(uint64_t address, uint64_t length)
{
	for (size_t i = 0; i < sizeof(board()->host) / sizeof(board()->host[0]); i++) {
		const struct tsr_riscv_range *range = &board()->host[i];
		uint64_t offset = address - range->address;

		if (offset < range->size && length <= range->size - offset)
			return at(HOST_WINDOW + range->offset + offset);
	}
	return NULL;
}

void *tsr_machine_map_device(uint64_t address, uint64_t length)
{
	uint64_t size = board()->memory_size;

	if (address > size || length > size - address)
		return NULL;
	return at(CARD_WINDOW + TSR_HW_MEMORY_OFFSET + address);
}

uint64_t tsr_machine_now(void)
{
	return TSR_CSR_READ("time") * NS_PER_TICK;
}

void tsr_machine_sleep(uint64_t until)
{
	REGISTER(64, TIMER_COMPARE) = until / NS_PER_TICK + 1;
	__asm__ volatile("wfi" : : : "memory");
	/* Claimed before the caller looks at what it rang for, so that a later ring is not lost. */
	TSR_CSR_WRITE(MTOPEI, 0);
	__asm__ volatile("fence" : : : "memory");
}

static void call_board(void)
{
	__asm__ volatile("fence w, o" : : : "memory");
	REGISTER(32, BOARD_DOORBELLS + IVSHMEM_DOORBELL) = TSR_RISCV_CALL_BOARD;
}

void tsr_machine_interrupt(void)
{
	board()->interrupt = 1;
	call_board();
}

void tsr_machine_tap(struct tsr_hw_completion *completion)
{
	if (!board()->tapping)
		return;
	board()->tapped = *completion;
	board()->holding = 1;
	while (board()->holding) {
		call_board();
		tsr_machine_sleep(tsr_machine_now() + TAP_PATIENCE_NS);
	}
	*completion = board()->tapped;
}

void tsr_machine_put(char c)
{
	while (!(REGISTER(8, SERIAL_PORT + SERIAL_STATUS) & SERIAL_HAS_ROOM))
		;
	REGISTER(8, SERIAL_PORT) = (uint8_t)c;
}
