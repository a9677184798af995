tessera(1)

# NAME

tessera - compile and run StableHLO programs, and look after Tessera cards

# SYNOPSIS

*tessera* _COMMAND_ [_OPTION_]...

*tessera* *--help* | *--version*

# DESCRIPTION

A device is a card, such as _accel0_, or _embedded_, which runs the card's firmware in this process.
The default is the first card, or the embedded device if there is none.

A _PROGRAM_ is StableHLO text, VHLO bytecode or a .tsr file. Tensors are read from .npy, .npz and
safetensors files. Any input may be a pipe.

# COMMON OPTIONS

Every command takes *-h* or *--help*, which describes it with examples. These have one meaning in
each command that lists them. No option may be shortened.

*--device* _NAME_
	The device to use, by the name or index that *tessera list* shows. It overrides *TESSERA_DEVICE*.

*--json*
	Print JSON in place of text for people.

*--replicas* _N_, *--partitions* _N_
	Compile for so many replicas, and partitions in each, whatever the module says.

*--function* _NAME_
	Enter this public function of the program, instead of main.

*--arg-layout* _N_=_LAYOUT_, *--result-layout* _N_=_LAYOUT_
	Give argument or result _N_ a layout on the device, such as {0,1}. With _auto_ the compiler
	chooses.

*--no-optimize*
	Do not fold, simplify, fuse or reuse memory.

# COMMANDS

## tessera run PROGRAM

Runs a program once. A run that fails writes nothing. It takes *--device*, *--replicas*, *--partitions*,
*--function*, *--arg-layout*, *--result-layout* and *--no-optimize*, and:

*--arg* _FILE_
	A file of arguments. A tensor goes to the argument that has its name, and unnamed ones fill the
	rest in order. It may be repeated.

*--infeed* _FILE_
	The items for one tensor of the infeed, along the file's first axis. It may be repeated.

*--out* _DIR_
	Where the results go, as _result0.npy_ and so on, with outfed items stacked in _outfeed0.npy_
	and so on.

*--timeout* _SECONDS_
	Fail if compiling and running take longer.

*--profile*
	Print each instruction's time and its place in the source.

*--compare* _DEVICE_
	Run there too, and name the first instruction whose results differ. *--out* is then optional.

*--tolerance* _FRACTION_
	In that comparison, let floats differ by this share of a tensor's largest magnitude.

*--devices* _N_
	Run on _N_ devices of this host, from *--device* on. Under *mpirun*(1), the devices of all
	processes work together, and _N_ is 1 by default. Each replica and partition is a participant,
	with a device of its own. Unless something says otherwise, there is a replica for each device.

*--assign* _D_,_D_,...
	The number of the device for each participant, counted over all hosts.

*--split-arg* [_N_=]_AXIS_, *--split-infeed* [_N_=]_AXIS_
	Cut argument _N_, or each item of infeed tensor _N_, into a part for each participant. Without
	_N_ it applies to all the others. _AXIS_ is a number or _none_, or two of those with a comma
	between: for replicas, and for partitions. What is not split goes whole to all participants,
	unless it has one for each on an extra first axis.

*--gather* [_N_=]_AXIS_
	Join the parts of result _N_ in the same way. Other results are stacked on a new first axis.

*--parts*
	Leave those others in parts instead: _result0.part0.npy_ and so on. Outfeeds always are.

## tessera compile PROGRAM

Compiles a program to a file that runs on any device. It takes *--replicas*, *--partitions*,
*--function*, *--arg-layout*,
*--result-layout* and *--no-optimize*, and:

*-o*, *--output* _FILE.tsr_
	Where the compiled program goes.

*--print-after* _PASS_
	Print the program after that pass, or after _all_.

*--time-passes*
	List the passes with their times.

## tessera inspect PROGRAM

Shows a program's signature, layouts, memory and instructions. It takes *--replicas*, *--partitions*,
*--function*, *--arg-layout*,
*--result-layout* and *--no-optimize*.

## tessera layout SHAPE

Shows the size, padding and tiles of a shape in XLA's notation, such as 'f32[3,5]{1,0:T(2,2)}'.

*--pack* _IN.npy_ _OUT.bin_
	Write an array's bytes in that layout.

*--unpack* _IN.bin_ _OUT.npy_
	Read such bytes back into an array.

## tessera list

Lists the devices, and fails with the reason if one cannot be opened. It takes *--device* and *--json*.

## tessera bench

Measures launches, copies and feeds for a few seconds. It takes *--device* and *--json*.

## tessera top

Shows each card's state, load and memory, and each process's share. On a terminal it goes on until
*q* is pressed; *m* sorts by memory and *l* by load. Elsewhere it reports once. Only root sees other
users' processes. It takes *--device* and *--json*, and:

*--interval* _SECONDS_
	The time that each report covers; 1 by default.

*--count* _N_
	Print _N_ reports and end. In JSON, each is one line.

## tessera metrics

Prints the counters of the cards and their processes in Prometheus's text format. It takes *--device*.

## tessera doctor

Checks what a device needs of the kernel, the module, the firmware and the user, and gives the fix for
each fault. It changes nothing, and fails if it finds a fault. It takes *--json*.

## tessera reset

Restarts a card, as root. Every process that has it open gets an error. It takes *--device*.

## tessera dump [FILE]

Decodes a saved core dump, or, as root, the one that the kernel keeps for five minutes after a card
fails. It takes *--device*.

## tessera cdi

Prints a Container Device Interface file, with the devices _tessera/card=accelN_ and _tessera/card=all_.

*-o*, *--output* _FILE_
	Replace this file instead, in one step.

## tessera pci

Shows each card's driver, BARs, MSI-X, link and IOMMU group. It takes *--json*, and *--device*, which
here and in the next two commands may be a PCI address.

## tessera regs [REGISTER[=VALUE]]...

Writes and reads a card's control page, as root. A _REGISTER_ is a name or an offset. It takes
*--device* and *--json*, and:

*--watch*
	Go on printing what changes.

*--log*
	Print the firmware's log instead.

*--ring* _REGISTER_
	After the writes, ring _doorbell_ or _reset_doorbell_.

*--force*
	Write although a driver is bound or the magic number is wrong.

## tessera selftest

Tests a device from the bus up, stops at the first fault, and says what to look at. If no driver is
bound, it resets the card and overwrites its memory. It takes *--device* and *--json*, and:

*--full*
	Test all of the device memory, not samples.

*--wait* _SECONDS_
	How long the card may take to answer.

# EXIT STATUS

0 for success, 1 for a failure and 2 for wrong usage.

# ENVIRONMENT

*TESSERA_DEVICE* names the default device. *libtessera*(3) has the other variables.

# FILES

_/dev/accel/accelN_
	A card. Its group is render.

# EXAMPLE

```
tessera run model.mlir --arg weights.safetensors --arg x.npy --out results
mpirun -n 2 --bind-to none tessera run step.mlir --devices 4 --arg x.npy --split-arg 0 --out out
```

# SEE ALSO

*tessera-device*(1), *tessera-vm*(1), *libtessera*(3), and _cli.md_, _hosts.md_, _operating.md_ and _bringup.md_ in
Tessera's documentation.
