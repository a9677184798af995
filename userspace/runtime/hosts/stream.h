/* SPDX-License-Identifier: MIT */
/*
 * Streams: the bytes of one channel on their way to or from another host, as messages of one tag.
 *
 * Messages are copies, since MPI cannot be made to let go of one whose peer has died. A stream has
 * only a few under way, and a send is not done until the other host has room, so a slow reader
 * holds up its writer and no other stream.
 */
#ifndef TSR_RUNTIME_HOSTS_STREAM_H
#define TSR_RUNTIME_HOSTS_STREAM_H

#include "mpi/module.h"
#include "runtime/channel.h"

struct tsr_parcel {
	STAILQ_ENTRY(tsr_parcel) link;
	struct tsr_mpi_message *message; /* until its receive begins */
	struct tsr_mpi_request *request; /* while MPI has @data */
	size_t size, used;
	char data[];
};

STAILQ_HEAD(tsr_parcels, tsr_parcel);

/* What the streams of a group share. All belong to one thread. */
struct tsr_carrier {
	const struct tsr_mpi_module *mpi;
	struct tsr_mpi_comm *comm;
	struct tsr_parcels spare;
	int status; /* of the first call that failed */
	bool moved; /* set by any progress */
};

struct tsr_stream {
	int rank, tag;
	struct tsr_parcels parcels;
	unsigned int count; /* of @parcels */
	struct tsr_channel channel; /* zeroed until it is joined */
	struct tsr_stream *next; /* of those that are */
	uint64_t end; /* nothing more is sent once the channel's count is this */
};

#define TSR_CARRIER_NO_MEMORY (-100)

void tsr_carrier_fini(struct tsr_carrier *carrier);

void tsr_stream_init(struct tsr_stream *stream, int rank, int tag);

/* A message that MPI still has is left to it, for good. */
void tsr_stream_fini(struct tsr_stream *stream);

/* Sends @size bytes as a message of their own. */
void tsr_stream_post(struct tsr_carrier *carrier, struct tsr_stream *stream, const char *data,
		     size_t size);

/* Sends what it can of the channel. */
void tsr_stream_send(struct tsr_carrier *carrier, struct tsr_stream *stream);

/* Queues a message that has arrived. */
void tsr_stream_accept(struct tsr_carrier *carrier, struct tsr_stream *stream,
		       const struct tsr_mpi_arrival *arrival);

/* Receives the first few that are queued. Returns the very first if it is whole, or else NULL. */
struct tsr_parcel *tsr_stream_peek(struct tsr_carrier *carrier, struct tsr_stream *stream);

/* Passes what it can to the channel. */
void tsr_stream_deliver(struct tsr_carrier *carrier, struct tsr_stream *stream);

/* Drops the messages that have been sent, or received. */
void tsr_stream_drop(struct tsr_carrier *carrier, struct tsr_stream *stream);

#endif
