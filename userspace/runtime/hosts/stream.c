// SPDX-License-Identifier: MIT
/* Moving bytes between a channel and MPI. */
#include "runtime/hosts/stream.h"

#include <stdlib.h>
#include <string.h>

#define PARCEL_SIZE ((size_t)256 << 10)
#define WINDOW 8 /* messages under way */

static void note(struct tsr_carrier *carrier, int status)
{
	carrier->status = carrier->status ?: status;
}

static struct tsr_parcel *add_parcel(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	struct tsr_parcel *parcel = STAILQ_FIRST(&carrier->spare);

	if (parcel)
		STAILQ_REMOVE_HEAD(&carrier->spare, link);
	else
		parcel = malloc(sizeof(*parcel) + PARCEL_SIZE);
	if (!parcel) {
		note(carrier, TSR_CARRIER_NO_MEMORY);
		return NULL;
	}
	*parcel = (struct tsr_parcel){ 0 };
	STAILQ_INSERT_TAIL(&stream->parcels, parcel, link);
	stream->count++;
	carrier->moved = true;
	return parcel;
}

static void remove_first(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	struct tsr_parcel *parcel = STAILQ_FIRST(&stream->parcels);

	STAILQ_REMOVE_HEAD(&stream->parcels, link);
	STAILQ_INSERT_HEAD(&carrier->spare, parcel, link);
	stream->count--;
	carrier->moved = true;
}

static void free_parcels(struct tsr_parcels *parcels)
{
	struct tsr_parcel *parcel;

	while ((parcel = STAILQ_FIRST(parcels))) {
		STAILQ_REMOVE_HEAD(parcels, link);
		if (!parcel->request)
			free(parcel);
	}
}

void tsr_carrier_fini(struct tsr_carrier *carrier)
{
	free_parcels(&carrier->spare);
}

void tsr_stream_init(struct tsr_stream *stream, int rank, int tag)
{
	*stream = (struct tsr_stream){ .rank = rank, .tag = tag, .end = UINT64_MAX };
	STAILQ_INIT(&stream->parcels);
}

void tsr_stream_fini(struct tsr_stream *stream)
{
	free_parcels(&stream->parcels);
}

static void send_parcel(struct tsr_carrier *carrier, const struct tsr_stream *stream,
			struct tsr_parcel *parcel)
{
	note(carrier, carrier->mpi->send(carrier->comm, stream->rank, stream->tag, parcel->data,
					 parcel->size, &parcel->request));
}

void tsr_stream_post(struct tsr_carrier *carrier, struct tsr_stream *stream, const char *data,
		     size_t size)
{
	struct tsr_parcel *parcel = add_parcel(carrier, stream);

	if (!parcel)
		return;
	parcel->size = size < PARCEL_SIZE ? size : PARCEL_SIZE;
	memcpy(parcel->data, data, parcel->size);
	send_parcel(carrier, stream, parcel);
}

void tsr_stream_send(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	struct tsr_channel *channel = &stream->channel;

	while (stream->count < WINDOW && channel->count < stream->end &&
	       tsr_channel_has(channel, 1)) {
		struct tsr_parcel *parcel = add_parcel(carrier, stream);
		uint64_t span;

		if (!parcel)
			return;
		while ((span = tsr_channel_span(channel, PARCEL_SIZE - parcel->size))) {
			memcpy(parcel->data + parcel->size, tsr_channel_cursor(channel), span);
			parcel->size += span;
			tsr_channel_advance(channel, span);
		}
		send_parcel(carrier, stream, parcel);
	}
}

void tsr_stream_accept(struct tsr_carrier *carrier, struct tsr_stream *stream,
		       const struct tsr_mpi_arrival *arrival)
{
	struct tsr_parcel *parcel = add_parcel(carrier, stream);

	if (!parcel)
		return;
	parcel->message = arrival->message;
	parcel->size = arrival->size < PARCEL_SIZE ? arrival->size : PARCEL_SIZE;
	tsr_stream_peek(carrier, stream);
}

struct tsr_parcel *tsr_stream_peek(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	struct tsr_parcel *first = STAILQ_FIRST(&stream->parcels), *parcel = first;

	for (int i = 0; parcel && i < WINDOW; i++, parcel = STAILQ_NEXT(parcel, link)) {
		if (parcel->message)
			note(carrier, carrier->mpi->receive(&parcel->message, parcel->data,
							    parcel->size, &parcel->request));
	}
	if (first && first->request)
		note(carrier, carrier->mpi->test(&first->request));
	return first && !first->request ? first : NULL;
}

void tsr_stream_deliver(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	struct tsr_channel *channel = &stream->channel;
	struct tsr_parcel *parcel;

	/* After an error, a message that seems whole may not be. */
	while ((parcel = tsr_stream_peek(carrier, stream)) && !carrier->status) {
		uint64_t span;

		while ((span = tsr_channel_span(channel, parcel->size - parcel->used))) {
			memcpy(tsr_channel_cursor(channel), parcel->data + parcel->used, span);
			parcel->used += span;
			tsr_channel_advance(channel, span);
			carrier->moved = true;
		}
		if (parcel->used < parcel->size)
			return;
		remove_first(carrier, stream);
	}
}

void tsr_stream_drop(struct tsr_carrier *carrier, struct tsr_stream *stream)
{
	while (tsr_stream_peek(carrier, stream))
		remove_first(carrier, stream);
}
