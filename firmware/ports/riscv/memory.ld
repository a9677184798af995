/* SPDX-License-Identifier: MIT */
/* The processor's own memory. Its size is TSR_RISCV_RAM_SIZE. */
MEMORY {
	rom : ORIGIN = 0x80000000, LENGTH = 1M
	stack : ORIGIN = 0x80100000, LENGTH = 1M /* it overflows into the ROM, which traps */
	image : ORIGIN = 0x80200000, LENGTH = 30M
	heap : ORIGIN = 0x82000000, LENGTH = 1024M
}

tsr_rom_start = ORIGIN(rom);
tsr_rom_end = ORIGIN(rom) + LENGTH(rom);
tsr_trap_stack_end = ORIGIN(stack) + LENGTH(stack);
tsr_stack_end = tsr_trap_stack_end - 4K;
tsr_image_start = ORIGIN(image);
tsr_heap_start = ORIGIN(heap);

ENTRY(_start)
