/* SPDX-License-Identifier: MIT */
/* The firmware, which runs where the boot ROM puts it. It follows memory.ld. */
PHDRS {
	code PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
	thread PT_TLS;
}

SECTIONS {
	.header : { KEEP(*(.header)) } >image :code
	.text : { KEEP(*(.text.start)) *(.text .text.*) } >image :code
	.rodata : { *(.rodata .rodata.* .srodata .srodata.*) } >image :code

	/* An emulator is slow to write to a page that also has code. */
	.data : ALIGN(4K) { *(.data .data.* .sdata .sdata.*) } >image :data
	.tbss : ALIGN(8) { *(.tbss .tbss.*) } >image :data :thread
	/* The one thread's variables take no room of their own, and so lie at the start of this. */
	.bss (NOLOAD) : ALIGN(8) {
		. += SIZEOF(.tbss);
		*(.sbss .sbss.* .bss .bss.*)
		. = ALIGN(8);
		tsr_zeros_end = .;
	} >image :data
	.noinit (NOLOAD) : { *(.noinit) } >image :data
}
ASSERT(_start == ORIGIN(image) + SIZEOF(.header), "the first instruction must follow the header")

tsr_thread_start = ADDR(.tbss);
tsr_zeros_start = ADDR(.tbss);
