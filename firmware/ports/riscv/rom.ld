/* SPDX-License-Identifier: MIT */
/* The boot ROM, which has no variables but those on the stack. It follows memory.ld. */
SECTIONS {
	.text : { KEEP(*(.text.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } >rom
	.data : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* .tdata* .tbss*) } >rom
}
ASSERT(SIZEOF(.data) == 0, "the boot ROM cannot have variables")

tsr_thread_start = ORIGIN(rom);
tsr_zeros_start = ORIGIN(rom);
tsr_zeros_end = ORIGIN(rom);
