/* SPDX-License-Identifier: MIT */
/* The first instructions of the boot ROM and of the firmware, which make the machine fit for C. */

#define MSTATUS_FLOAT_ON 0x2000

	.section .text.start, "ax"
	.globl _start
_start:
	.cfi_startproc
	.cfi_undefined ra
	la sp, tsr_stack_end
	la tp, tsr_thread_start		/* the C library keeps errno there */
	la t0, trap
	csrw mtvec, t0

	/* Engines need IEEE 754's defaults. */
	li t0, MSTATUS_FLOAT_ON
	csrs mstatus, t0
	csrw fcsr, zero

	la t0, tsr_zeros_start
	la t1, tsr_zeros_end
1:	bgeu t0, t1, 2f
	sd zero, 0(t0)
	addi t0, t0, 8
	j 1b
2:	call main
	unimp
	.cfi_endproc

	/* The stack may be what went wrong. Using another also leaves its frames for gdb. */
	.balign 4
trap:
	mv a0, ra
	mv a1, sp
	la sp, tsr_trap_stack_end
	tail tsr_report_trap
