/* SPDX-License-Identifier: MIT */
/*
 * libtessera: compile StableHLO, and run it on a Tessera device. These rules hold throughout.
 *
 * - A call that can fail returns NULL or an error, which the caller destroys. It sets its outputs
 *   only on success.
 * - An options struct begins with its size. Zero in any other field, or a NULL pointer to the
 *   struct, means the default.
 * - Later releases may add fields at the end of such structs, and of those that the library gives
 *   pointers to. They may add values to any enum.
 * - Any threads may use any object at once, except that destroying it must be its last use.
 *   Objects may be destroyed in any order, with work in flight.
 * - A device and its objects belong to the process that opened it. After fork(), the child gets
 *   errors from them, may destroy them, and may open the device for itself.
 */
#ifndef TESSERA_TESSERA_H
#define TESSERA_TESSERA_H

#include <tessera/buffer.h>
#include <tessera/coordinator.h>
#include <tessera/device.h>
#include <tessera/error.h>
#include <tessera/event.h>
#include <tessera/executable.h>
#include <tessera/feed.h>
#include <tessera/file.h>
#include <tessera/group.h>
#include <tessera/memory.h>
#include <tessera/program.h>
#include <tessera/queue.h>
#include <tessera/shape.h>
#include <tessera/weights.h>

#endif
