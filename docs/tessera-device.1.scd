tessera-device(1)

# NAME

tessera-device - be a Tessera card for a QEMU guest

# SYNOPSIS

*tessera-device* *--socket* _PATH_ *--guest-ram* _FILE_ [_OPTION_]...

# DESCRIPTION

*tessera-device* is the peer of one ivshmem-doorbell device of QEMU. It holds the card's memory, runs
its firmware, and reaches the guest's memory through the file that backs it. It ends when QEMU does.

*tessera-vm*(1) starts one for each card. Run it yourself only to give a card to a guest of your own,
which must be a q35 machine whose RAM is a shared file.

# OPTIONS

*--socket* _PATH_
	Listen for QEMU on this Unix socket.

*--socket-fd* _FD_
	Use this connected socket instead, whose other end QEMU has.

*--guest-ram* _FILE_
	The file that backs the guest's RAM.

*--guest-ram-size* _SIZE_
	The size of that RAM, if the file is longer.

*--memory* _SIZE_
	The card's memory, in whole MiB, such as 512M. The default is 4G.

*--threads* _N_
	The firmware's threads. The default is one for each CPU.

*--ready-fd* _FD_
	Write a byte to this descriptor, and close it, once QEMU may connect.

*--control-fd* _FD_
	Take commands that inject faults from this socket.

*--riscv-rom* _FILE_
	Run this boot ROM on *qemu-system-riscv64*, in place of the host's firmware. The guest's
	driver then loads an image.

*--qemu-arg* _ARG_
	Pass _ARG_ to that QEMU. It may be repeated.

*--help*
	Print a summary of the options.

*--version*
	Print the release.

# ENVIRONMENT

*TESSERA_ISA*
	Makes the firmware's engines use a narrower instruction set: _avx2_ or _baseline_.

# SEE ALSO

*tessera*(1), *tessera-vm*(1), and _card.md_ and _operating.md_ in Tessera's documentation.
