libtessera(3)

# NAME

libtessera - compile StableHLO and run it on a Tessera device

# SYNOPSIS

*#include <tessera/tessera.h>*

cc program.c $(pkg-config --cflags --libs tessera)

# DESCRIPTION

The headers give each function's prototype and exact contract. This page gives the rules that they
share, and what each is for. The API can be used from C and C++.

*Errors.* A call that can fail returns NULL, or an error that the caller frees with
*tsr_error_destroy*(). It sets its outputs only on success. *tsr_error_code*() and
*tsr_error_message*() read an error, and *tsr_error_create*() makes one for a callback to return.

*Options.* An options struct begins with its _size_. Zero in any other field, or a NULL pointer to the
struct, means the default.

*Time.* A _timeout_ns_ is a number of nanoseconds, *TSR_NO_WAIT* or *TSR_FOREVER*. A _deadline_ns_ is a
time on CLOCK_MONOTONIC.

*Threads.* Any threads may use any object at once, except that destroying it must be its last use. The
library's own threads block all signals.

*Lifetimes.* Objects may be destroyed in any order, with work in flight, and each function that destroys
one accepts NULL. When the last object of a device goes, whatever still runs is cancelled.

*Fork.* The child of *fork*(2) gets an error from the parent's objects. It may destroy them, and open
the device for itself.

# DEVICES

*tsr_device_list*(), *tsr_device_open*(), *tsr_device_close*()
	A device is a card, such as _accel0_, or _embedded_; several of those are _embedded0_,
	_embedded1_ and so on. An index into the list also names one, and so does a card's PCI address.
	With no name, the choice is TESSERA_DEVICE, or else the first of the list, which has the cards
	first. A card that cannot be opened is an error.
	Options set the number of threads, their CPUs, the spin time and a memory limit.

*tsr_device_info*(), *tsr_device_stats*()
	What the device is, and what this context holds, has submitted, and has exchanged with other devices.

*tsr_device_reset*()
	Restarts a card's firmware. It needs CAP_SYS_ADMIN, and every context is lost.

# SHAPES AND FILES

A *struct tsr_tensor* is any strided view of host memory. A *struct tsr_shape* is a type, dimensions
and a layout, in XLA's notation.

*tsr_type_name*(), *tsr_type_size*()
	Describe an element type.

*tsr_shape_create*(), *tsr_shape_parse*(), *tsr_shape_format*(), *tsr_shape_destroy*()
	Make a shape from dimensions or from text, and print it.

*tsr_shape_type*(), *tsr_shape_rank*(), *tsr_shape_dims*(), *tsr_shape_size*()
	Read a shape. Its size includes padding.

*tsr_shape_slots*(), *tsr_shape_slot*()
	Count the places for elements in a layout, and find that of one index.

*tsr_shape_pack*(), *tsr_shape_unpack*()
	Copy between a view and the bytes of a layout, on the host.

*tsr_file_open*(), *tsr_file_count*(), *tsr_file_name*(), *tsr_file_find*(), *tsr_file_tensor*(), *tsr_file_close*()
	Read .npy, .npz and safetensors files, by mapping where possible.

*tsr_file_open_packed*(), *tsr_file_save_packed*()
	Read and write the bare bytes of a layout.

*tsr_npy_save*(), *tsr_npy_create*(), *tsr_npy_append*(), *tsr_npy_flush*(), *tsr_npy_commit*(), *tsr_npy_destroy*()
	Write a .npy file, at once or a few rows at a time.

# PROGRAMS

*tsr_program_compile*(), *tsr_program_open*(), *tsr_program_retain*(), *tsr_program_release*()
	Compile StableHLO text, VHLO bytecode or a .tsr file, through the cache. Options choose the
	function, and the layouts of its arguments and results.

*tsr_program_save*(), *tsr_program_serialize*()
	Write a .tsr file.

*tsr_program_info*(), *tsr_program_arg*(), *tsr_program_result*(), *tsr_program_channel*()
	The signature: names, shapes, aliases, feeds, sends and recvs.

*tsr_program_instruction_text*(), *tsr_program_instruction_location*()
	Describe the compiled code, for people.

*tsr_cache_stats*()
	The hits, misses, failures and time of the compile cache.

# BUFFERS

Work on a buffer takes effect in the order of the calls, on whichever queues. If the work that wrote a
buffer failed, so does all that reads it, until the whole buffer is written again.

*tsr_buffer_create*(), *tsr_buffer_from_tensor*(), *tsr_buffer_destroy*()
	A buffer is a tensor in device memory, in any layout. A new one reads as zeros.

*tsr_buffer_shape*(), *tsr_buffer_event*(), *tsr_buffer_is_donated*()
	Its shape, an event for its last writer, and whether a launch took its memory.

*tsr_buffer_write*(), *tsr_buffer_read*(), *tsr_buffer_copy*()
	Copy all or part of a tensor, changing its layout on the way. With a NULL _done_ the call waits.
	Otherwise it gives an event, and the host tensor's elements are in use until that has ended.
	The two buffers of a copy may be on different devices.

*tsr_buffer_from_dlpack*(), *tsr_buffer_to_dlpack*()
	Copy from and to DLPack's DLManagedTensorVersioned, in CPU memory.
	The 4-bit types are not supported.

*tsr_memory_create*(), *tsr_memory_pin*(), *tsr_memory_import*(), *tsr_memory_export*()
	Register host memory: new, the caller's own (charged to RLIMIT_MEMLOCK on a card), or a dma-buf.
	A card copies it without staging, if its bytes are already in the buffer's layout.

*tsr_memory_data*(), *tsr_memory_size*(), *tsr_memory_destroy*()
	Use it, and release it.

*tsr_weights_open*(), *tsr_weights_bind*(), *tsr_weights_close*()
	Bind the tensors of a file to arguments, by name. Each goes to the device once for each layout
	in which it is wanted, however many executables use it.

# LAUNCHES

*tsr_executable_load*(), *tsr_executable_program*(), *tsr_executable_destroy*()
	An executable is a program on one device, with its constants.

*tsr_executable_launch*()
	Queues a launch. A buffer in another layout than the program's is converted. Each result is NULL,
	to get a new buffer, or a buffer to overwrite, which may be an argument. Options give the queue,
	the feeds, a deadline, and a function for each channel of a send or recv.
	*TSR_LAUNCH_DONATE* lets results take the memory of the arguments that they alias.

*tsr_event_profile*()
	After *TSR_LAUNCH_PROFILE*, the time and source location of each instruction.

# GROUPS

A group's devices run one program together, and exchange the data of its collectives. If one fails,
so do all that need data from it. The arrays of these calls have an entry for each device of this host.

*tsr_group_create*(), *tsr_group_info*(), *tsr_group_destroy*()
	Make a group of cards or of embedded devices. With *TSR_GROUP_ALL_HOSTS* it joins those of all
	processes that *mpirun*(1) started. An option sets how long a collective waits for a peer.

*tsr_group_load*()
	Gives an executable for each device, from a program that was compiled for some replicas and
	partitions, and an assignment of those to devices. Each takes feeds of its own.

*tsr_group_launch*()
	Queues a launch on all of them, or on none. Launches with collectives run in the order of the
	calls, on whichever queues, which must not be bounded. *TSR_MORE* does not hold them back.

*tsr_group_scatter*(), *tsr_group_gather*()
	Copy between a host tensor and a buffer on each device: all of it with *TSR_REPLICATED*, or else
	equal parts along an axis.

# QUEUES AND EVENTS

A queue runs its work in order. A failure also fails what was queued behind it by then, so give
independent requests a queue each. Work that is submitted afterwards runs as usual.

Launches and copies take two flags. With *TSR_NONBLOCK* they fail with *TSR_TIMED_OUT* instead of
waiting for room, and never compute in the calling thread. They may still allocate memory, or compile
a conversion between layouts on its first use. On a bounded queue, a launch that must convert a result
still waits for other queues that use its buffer. With *TSR_MORE* they may be held back, so that one system
call carries a batch.

*tsr_queue_create*(), *tsr_queue_destroy*(), *tsr_queue_after*()
	Make a queue, with a priority, and have its next work wait for an event.

*tsr_queue_wait_syncobj*(), *tsr_queue_signal_syncobj*()
	Exchange fences with other drivers, on a card's queue with *TSR_QUEUE_BOUNDED*. Such a queue has
	a watchdog, and takes no feed, send, recv or staged copy. If its work depends on another kind of
	queue, the submitting thread does the waiting.

*tsr_queue_pending*(), *tsr_queue_take*()
	Put the commands of a card's queue with *TSR_QUEUE_EXTERNAL* on the caller's own io_uring.

*tsr_event_wait*(), *tsr_event_is_done*(), *tsr_event_cancel*(), *tsr_event_destroy*()
	An event is the end of a launch or a copy, and its outcome.

*tsr_event_notify*(), *tsr_event_fd*()
	Learn of that end by a callback, or by a descriptor for *poll*(2) or *epoll*(7).

# FEEDS

A feed is a bounded stream of tuples to or from a running program. It serves one launch after another.
A call that would wait for a launch which has ended returns that launch's error, or
*TSR_END_OF_STREAM*; with *TSR_FEED_PERSISTENT* it waits for the next launch instead.

*tsr_feed_create*(), *tsr_feed_tensor_count*(), *tsr_feed_shape*(), *tsr_feed_destroy*()
	Make an infeed or an outfeed for an executable's items, in the layouts that the compiler chose.
	Its ring, in host memory, holds at least one whole item, however large that is.

*tsr_feed_push*(), *tsr_feed_pop*()
	Copy one item from or to any views. A time-out moves no part of it.

*tsr_feed_acquire*(), *tsr_feed_commit*()
	Fill or read the next item in place.

*tsr_feed_close*()
	Ends the stream. A program sees that with the custom call _tessera.infeed_ready_, and fails if it
	reads past the end.

*tsr_feed_fd*()
	A descriptor that turns readable when a call that timed out is worth making again.

*tsr_coordinator_create*(), *tsr_coordinator_feed*(), *tsr_coordinator_destroy*()
	Start threads that call a function to make items, and push them in order.

*tsr_coordinator_stop*(), *tsr_coordinator_is_stopping*(), *tsr_coordinator_join*()
	Any thread can stop all feeders, and so does the first error, which joining returns.

# ERRORS

*TSR_INVALID*
	A malformed argument, file or program.

*TSR_UNSUPPORTED*
	Well formed, but not possible with this device or release.

*TSR_NOT_FOUND*, *TSR_DENIED*
	No such device, file or name; or no permission.

*TSR_NO_MEMORY*, *TSR_LIMIT*
	Out of host or device memory, or past a limit. The device stays usable.

*TSR_TIMED_OUT*, *TSR_CANCELLED*
	A time-out or a deadline passed, or the work was cancelled.

*TSR_END_OF_STREAM*
	A feed is closed, or its launch has ended.

*TSR_DEVICE_LOST*
	The card was reset, died or was unplugged. Destroy its objects, and open it again.

*TSR_PEER_FAILED*
	Another device or host of the group has failed. Its own error gives the cause.

*TSR_SYSTEM*, *TSR_INTERNAL*
	A system call failed for another reason, or Tessera is at fault.

# ENVIRONMENT

*TESSERA_DEVICE*
	The device to open when the caller names none.

*TESSERA_EMBEDDED_DEVICES*
	How many embedded devices there are, from 1 to 256. They all share one set of workers.

*TESSERA_VISIBLE_DEVICES*
	The only devices that the process lists and opens, in their order: names, indices into the
	whole list or PCI addresses, with commas between them.

*TESSERA_GROUP_TIMEOUT*
	The seconds for which a collective waits for a peer that makes no progress. By default 60; 0
	means for ever.

*TESSERA_SUBMIT*
	_io_uring_ or _ioctl_: how commands reach a card. By default io_uring, where it is allowed.

*TESSERA_THREADS*
	The number of the embedded devices' workers. By default one for each CPU that the
	process's affinity and its cgroup's quota allow.

*TESSERA_ISA*
	_avx512bf16_, _avx512vnni_, _avx512_, _avx2_ or _baseline_: the instruction set of the embedded
	device and of host copies.

*TESSERA_CACHE_DIR*
	The compile cache, by default $XDG_CACHE_HOME/tessera. Empty turns it off.

*TESSERA_TRACE*
	A file in which to record calls, queueing, copies and execution on one timeline, for Perfetto.
	If it cannot be written, opening a device and compiling fail.

# LIMITS

A queue takes new work while it has fewer than 512 unfinished commands. A launch is one command, and
one more for each other queue that it waits for and each aliased argument that it must copy. A feed
holds at least one whole item in host memory, and takes at most 1,024 feeders. A group has at
most 1,024 devices on each host.

# SEE ALSO

*io_uring*(7), *epoll*(7), and in Tessera's source docs/guide.md, which builds a whole program, and
docs/devices.md, on several devices.
