tessera-vm(1)

# NAME

tessera-vm - run a command in a guest that has Tessera cards

# SYNOPSIS

*tessera-vm* [_OPTION_]... -- _COMMAND_...

# DESCRIPTION

*tessera-vm* boots Debian's Linux in QEMU, with emulated cards and their driver, and runs _COMMAND_
there as root. It needs no root on the host. The first run fetches the kernel with apt, and builds the
driver for it.

The command has the caller's environment and standard streams, and sees the host's files. Only its
writes to the current directory reach the host. The guest is for testing, not for confining.

# OPTIONS

*--timeout* _SECONDS_
	Stop the guest after this long.

*--verbose*
	Show the kernel's log on standard error, as it is written.

*--print-path* headers|source
	Fetch the kernel's headers or source, print their folder, and boot nothing.

*-h*, *--help*
	Print a summary of the options.

*--version*
	Print the release.

## The machine

*--devices* _N_
	The number of cards, from 0 to 8. The default is 1.

*--device-memory* _SIZE_
	The memory of each card, which is taken from the host as it is used.

*--device-arg* _ARG_
	Pass _ARG_ to *tessera-device*(1). Join it with an equals sign if it begins with a dash.

*--card-program* _PATH_
	Run this program in place of *tessera-device*.

*--cpus* _N_, *--memory* _SIZE_
	The guest's processors and memory. The defaults are 2 and 2G.

*--iommu*
	Add an Intel IOMMU, with translation on.

*--disk* _FILE_
	Add a raw disk image as _/dev/vda_, which the guest can write.

## The firmware

*--firmware* host|riscv
	Run it on the host, which is the default, or as an image on an emulated RV64 processor.

*--firmware-log* _FILE_
	With riscv, write the firmware's whole log to _FILE_.

*--gdb* _SOCKET_
	With riscv, let gdb attach to the firmware at _SOCKET_.

## The kernel

*--kernel* _DIR_
	Boot the Debian kernel whose packages are unpacked in _DIR_.

*--debug-kernel*
	Boot a kernel with KASAN, lockdep and kmemleak, which is built on first use.

*--coverage* _DIR_
	With the debug kernel, profile the driver, and put gcov's files in _DIR_.

*--append* _OPTION_
	Add to the kernel's command line.

*--load* _MODULE_
	Also load one of the kernel's own modules.

*--module-option* _NAME_=_VALUE_
	Set a parameter of the driver.

*--no-module*
	Neither build nor load the driver.

# EXIT STATUS

The command's, or 124 after a time-out, or 125 if the guest could not run or its kernel reported a
bug, or 2 for wrong usage.

# ENVIRONMENT

*TESSERA_VM_CACHE_DIR*
	Where kernels and modules are kept. The default is _$XDG_CACHE_HOME/tessera-vm_, or
	_~/.cache/tessera-vm_.

# EXAMPLE

```
tessera-vm --devices 2 -- tessera list
```

# SEE ALSO

*tessera*(1), *tessera-device*(1), and _vm.md_ in Tessera's documentation.
