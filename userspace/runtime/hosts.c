// SPDX-License-Identifier: MIT
/*
 * The thread between a group's channels and MPI. MPI has nothing to sleep on, so it polls, with
 * pauses that grow while nothing moves.
 *
 * A host's last message to each other one is a farewell: empty if it leaves, or else why it failed.
 */
#include "runtime/hosts.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/hosts/stream.h"
#include "runtime/hosts/world.h"

/* How long a failure is kept from the others, so that they can be told its first cause. */
#define CAUSE_NS 30000000

#define FAREWELL_TAG 0
#define FAREWELL_NS (2ull * TSR_NS_PER_SECOND)

/* A pause is a share of the time since anything moved, so it adds no more than that to a wait. */
#define SPIN_NS 200000
#define PAUSE_SHARE 16
#define LONGEST_PAUSE_NS 20000000

struct peer {
	uint32_t first, count; /* its devices */
	/* At [the sender's index on its host * the receiver's count + the receiver's index]. */
	struct tsr_stream *out, *in;
	struct tsr_stream farewell_out, farewell_in;
	bool gone; /* its farewell has come */
};

struct tsr_hosts {
	struct tsr_hosts_info info;
	uint32_t local_count;
	int64_t timeout_ns;
	struct tsr_world_user user;
	pthread_t thread;

	_Atomic(struct tsr_error *) error; /* set once */
	atomic_bool failing; /* for a cause that is not yet known */
	atomic_bool closing;
	atomic_bool woken; /* so @wakeup has been posted, or is about to be */
	sem_t wakeup;

	/* Held to add to the list and to mark its channels, so that none misses a failure. */
	pthread_mutex_t lock;
	_Atomic(struct tsr_stream *) joined;

	/* The thread's own, but for the channel of a stream that has yet to be joined. */
	struct tsr_carrier carrier;
	struct peer *peers, *peers_end; /* this host's entry has no streams */
	uint64_t last_moved;
};

static size_t stream_count(const struct tsr_hosts *hosts, const struct peer *peer)
{
	return peer->out ? (size_t)hosts->local_count * peer->count : 0;
}

void tsr_hosts_wake(struct tsr_hosts *hosts)
{
	if (!atomic_exchange(&hosts->woken, true))
		sem_post(&hosts->wakeup);
}

static void set_error(struct tsr_hosts *hosts, struct tsr_error *error)
{
	struct tsr_error *none = NULL;

	if (!atomic_compare_exchange_strong(&hosts->error, &none, error))
		tsr_error_destroy(error);
}

void tsr_hosts_fail(struct tsr_hosts *hosts, const struct tsr_error *cause)
{
	if (!hosts->peers)
		return;
	if (tsr_error_code(cause) == TSR_PEER_FAILED)
		atomic_store(&hosts->failing, true);
	else
		set_error(hosts, tsr_error_create(TSR_PEER_FAILED, "host %u failed: %s",
						  hosts->info.host, tsr_error_message(cause)));
	tsr_hosts_wake(hosts);
}

struct tsr_error *tsr_hosts_error(struct tsr_hosts *hosts)
{
	const struct tsr_error *error = atomic_load(&hosts->error);

	return error ? tsr_error_clone(error) : NULL;
}

/* Ends a round of polling. Returns for how long nothing has moved. */
static uint64_t rest(struct tsr_hosts *hosts)
{
	uint64_t now = tsr_now(), quiet, pause;
	struct timespec until;

	if (atomic_exchange(&hosts->woken, false) || hosts->carrier.moved) {
		while (sem_trywait(&hosts->wakeup) == 0)
			;
		hosts->carrier.moved = false;
		hosts->last_moved = now;
		return 0;
	}
	quiet = now - hosts->last_moved;
	if (quiet < SPIN_NS) {
		sched_yield();
		return quiet;
	}
	pause = quiet / PAUSE_SHARE;
	until = tsr_deadline_timespec(now + (pause < LONGEST_PAUSE_NS ? pause : LONGEST_PAUSE_NS));
	sem_clockwait(&hosts->wakeup, CLOCK_MONOTONIC, &until);
	return quiet;
}

static void hear_farewell(struct tsr_hosts *hosts, struct peer *peer)
{
	const struct tsr_parcel *parcel = tsr_stream_peek(&hosts->carrier, &peer->farewell_in);

	if (!parcel)
		return;
	if (parcel->size && !hosts->carrier.status)
		set_error(hosts, tsr_error_create(TSR_PEER_FAILED, "%.*s", (int)parcel->size,
						  parcel->data));
	tsr_stream_drop(&hosts->carrier, &peer->farewell_in);
}

static void take_arrivals(struct tsr_hosts *hosts)
{
	struct tsr_carrier *carrier = &hosts->carrier;

	for (;;) {
		struct tsr_mpi_arrival arrival;
		int status = carrier->mpi->probe(carrier->comm, &arrival);
		struct peer *peer;

		carrier->status = carrier->status ?: status;
		if (status || !arrival.message)
			break;
		peer = &hosts->peers[arrival.rank];
		if (arrival.tag == FAREWELL_TAG) {
			peer->gone = true;
			tsr_stream_accept(carrier, &peer->farewell_in, &arrival);
		} else if ((size_t)arrival.tag <= stream_count(hosts, peer)) {
			tsr_stream_accept(carrier, &peer->in[arrival.tag - 1], &arrival);
		}
	}
	for (struct peer *peer = hosts->peers; peer != hosts->peers_end; peer++) {
		if (peer->farewell_in.count)
			hear_farewell(hosts, peer);
	}
	if (carrier->status == TSR_CARRIER_NO_MEMORY)
		set_error(hosts, tsr_error_no_memory());
	else if (carrier->status && !atomic_load(&hosts->error))
		set_error(hosts, tsr_error_wrap(tsr_world_error(carrier->status), "on host %u",
						hosts->info.host));
}

/* A host may leave as soon as it has done its part, so only a device that needs it is a failure. */
static bool is_needed(struct tsr_stream *stream)
{
	if (stream->channel.to_host)
		return tsr_channel_has(&stream->channel, 1);
	return !stream->count && tsr_channel_is_wanted(&stream->channel);
}

static void serve_stream(struct tsr_hosts *hosts, struct tsr_stream *stream)
{
	const struct peer *peer = &hosts->peers[stream->rank];
	struct tsr_channel *channel = &stream->channel;

	if (channel->to_host) {
		tsr_stream_drop(&hosts->carrier, stream);
		if (!peer->gone)
			tsr_stream_send(&hosts->carrier, stream);
	} else {
		tsr_stream_deliver(&hosts->carrier, stream);
	}
	if (peer->gone && !peer->farewell_in.count && is_needed(stream))
		set_error(
			hosts,
			tsr_error_create(
				TSR_PEER_FAILED,
				"host %d has exited or destroyed the group, while a collective needs it",
				stream->rank));
	if (__atomic_load_n(&channel->theirs->state, __ATOMIC_SEQ_CST) ==
	    TSR_HW_CHANNEL_STATE_FAILED)
		atomic_store(&hosts->failing, true);
}

static void fail_without_cause(struct tsr_hosts *hosts)
{
	set_error(hosts, tsr_error_create(TSR_PEER_FAILED,
					  "a launch failed on host %u, whose own error says why",
					  hosts->info.host));
}

static void carry(struct tsr_hosts *hosts)
{
	uint64_t patience = TSR_NEVER;

	while (!atomic_load(&hosts->closing) && !atomic_load(&hosts->error) &&
	       !tsr_deadline_passed(patience)) {
		take_arrivals(hosts);
		for (struct tsr_stream *stream = atomic_load(&hosts->joined); stream;
		     stream = stream->next)
			serve_stream(hosts, stream);
		if (patience == TSR_NEVER && atomic_load(&hosts->failing))
			patience = tsr_now() + CAUSE_NS;
		rest(hosts);
	}
	if (atomic_load(&hosts->failing))
		fail_without_cause(hosts);
}

/* Drops what arrives, and what has been sent. Returns whether MPI still has any message. */
static bool drop_all(struct tsr_hosts *hosts)
{
	struct tsr_carrier *carrier = &hosts->carrier;
	bool busy = false;

	take_arrivals(hosts);
	for (struct peer *peer = hosts->peers; peer != hosts->peers_end; peer++) {
		for (size_t i = 0; i < stream_count(hosts, peer); i++) {
			tsr_stream_drop(carrier, &peer->in[i]);
			tsr_stream_drop(carrier, &peer->out[i]);
			busy |= peer->in[i].count || peer->out[i].count;
		}
		tsr_stream_drop(carrier, &peer->farewell_out);
		busy |= peer->farewell_in.count || peer->farewell_out.count;
	}
	return busy;
}

/* A launch has ended once its last bytes are in a channel, but other hosts still need them. */
static void flush(struct tsr_hosts *hosts)
{
	struct tsr_stream *first = atomic_load(&hosts->joined);

	for (struct tsr_stream *stream = first; stream; stream = stream->next)
		stream->end = stream->channel.count + tsr_channel_poll(&stream->channel);
	while (!atomic_load(&hosts->error)) {
		bool busy = false;

		drop_all(hosts);
		for (struct tsr_stream *stream = first; stream; stream = stream->next) {
			if (!stream->channel.to_host || hosts->peers[stream->rank].gone)
				continue;
			tsr_stream_send(&hosts->carrier, stream);
			busy |= stream->count;
		}
		if (!busy)
			return;
		if (rest(hosts) > (uint64_t)hosts->timeout_ns)
			set_error(
				hosts,
				tsr_error_create(
					TSR_PEER_FAILED,
					"host %u has left, as its last data was not taken within the time limit",
					hosts->info.host));
	}
}

static void mark_channels(struct tsr_hosts *hosts)
{
	pthread_mutex_lock(&hosts->lock);
	for (struct tsr_stream *stream = atomic_load(&hosts->joined); stream;
	     stream = stream->next) {
		struct tsr_backend *backend = stream->channel.device->backend;

		__atomic_store_n(&stream->channel.ours->state, TSR_HW_CHANNEL_STATE_FAILED,
				 __ATOMIC_SEQ_CST);
		backend->ops->kick(backend);
	}
	pthread_mutex_unlock(&hosts->lock);
}

/*
 * A host that has our farewell sends no more, and what it sent before comes ahead of MPI's word that
 * it has it. So once all is done, nothing can arrive. Returns whether it was done in time.
 */
static bool say_farewell(struct tsr_hosts *hosts, const char *text)
{
	uint64_t deadline = tsr_now() + FAREWELL_NS;
	int calm = 0;

	take_arrivals(hosts);
	for (struct peer *peer = hosts->peers; peer != hosts->peers_end; peer++) {
		if (peer->out && !peer->gone)
			tsr_stream_post(&hosts->carrier, &peer->farewell_out, text, strlen(text));
	}
	/* The second calm round takes what arrived during the first. */
	while (calm < 2 && !tsr_deadline_passed(deadline)) {
		calm = drop_all(hosts) ? 0 : calm + 1;
		rest(hosts);
	}
	return calm == 2;
}

static void serve(void *arg)
{
	struct tsr_hosts *hosts = arg;
	const struct tsr_error *failure;

	carry(hosts);
	flush(hosts);
	failure = atomic_load(&hosts->error);
	if (!failure)
		set_error(hosts, tsr_world_error(TSR_MPI_FINALIZED));
	mark_channels(hosts);
	/* Otherwise a late message could reach the next communicator that has the same number. */
	if (say_farewell(hosts, failure ? tsr_error_message(failure) : ""))
		hosts->carrier.mpi->close(hosts->carrier.comm);
	tsr_world_leave(&hosts->user);
}

static struct peer *peer_of(struct tsr_hosts *hosts, uint32_t device)
{
	for (struct peer *peer = hosts->peers; peer != hosts->peers_end; peer++) {
		if (device - peer->first < peer->count)
			return peer;
	}
	return NULL;
}

static struct tsr_stream *find_stream(struct tsr_hosts *hosts, uint32_t from, uint32_t to)
{
	struct peer *sender = peer_of(hosts, from), *receiver = peer_of(hosts, to);
	size_t index;

	if (!sender || !receiver || !sender->out == !receiver->out)
		return NULL;
	index = (size_t)(from - sender->first) * receiver->count + (to - receiver->first);
	return sender->out ? &sender->in[index] : &receiver->out[index];
}

struct tsr_error *tsr_hosts_join(struct tsr_hosts *hosts, uint32_t from, uint32_t to,
				 struct tsr_device *device, struct tsr_hw_channel *channel,
				 uint64_t capacity)
{
	struct tsr_stream *stream = hosts->peers ? find_stream(hosts, from, to) : NULL;
	bool outward = from - hosts->info.first < hosts->local_count;
	struct tsr_error *error;

	if (!stream || stream->channel.device)
		return tsr_error_create(TSR_INTERNAL, "cannot join device %u to device %u", from,
					to);
	pthread_mutex_lock(&hosts->lock);
	error = tsr_hosts_error(hosts);
	if (!error) {
		stream->channel = (struct tsr_channel){
			.device = device,
			.ours = outward ? &channel->reader : &channel->writer,
			.theirs = outward ? &channel->writer : &channel->reader,
			.data = (char *)(channel + 1),
			.capacity = capacity,
			.to_host = outward,
		};
		stream->next = atomic_load(&hosts->joined);
		atomic_store(&hosts->joined, stream);
	}
	pthread_mutex_unlock(&hosts->lock);
	return error;
}

static void evict(struct tsr_world_user *user)
{
	struct tsr_hosts *hosts = TSR_CONTAINER_OF(user, struct tsr_hosts, user);

	atomic_store(&hosts->closing, true);
	tsr_hosts_wake(hosts);
}

/* If this fails, MPI may keep the request, and so the memory that it names. */
static struct tsr_error *await(struct tsr_hosts *hosts, struct tsr_mpi_request *request,
			       uint64_t deadline)
{
	hosts->last_moved = tsr_now();
	for (;;) {
		TSR_TRY(tsr_world_error(hosts->carrier.mpi->test(&request)));
		if (!request)
			return NULL;
		if (atomic_load(&hosts->closing))
			return tsr_world_error(TSR_MPI_FINALIZED);
		if (tsr_deadline_passed(deadline))
			return tsr_world_late_error();
		rest(hosts);
	}
}

static struct tsr_error *add_peer(struct tsr_hosts *hosts, int rank, uint32_t count)
{
	size_t streams = (size_t)hosts->local_count * count;
	struct peer *peer = &hosts->peers[rank];

	peer->first = hosts->info.device_count;
	peer->count = count;
	hosts->info.device_count += count;
	tsr_stream_init(&peer->farewell_out, rank, FAREWELL_TAG);
	tsr_stream_init(&peer->farewell_in, rank, FAREWELL_TAG);
	if ((uint32_t)rank == hosts->info.host) {
		hosts->info.first = peer->first;
		return NULL;
	}
	peer->out = calloc(2 * streams + 1, sizeof(*peer->out));
	if (!peer->out)
		return tsr_error_no_memory();
	peer->in = peer->out + streams;
	for (size_t i = 0; i < streams; i++) {
		tsr_stream_init(&peer->out[i], rank, (int)i + 1);
		tsr_stream_init(&peer->in[i], rank, (int)i + 1);
	}
	return NULL;
}

static struct tsr_error *meet(struct tsr_hosts *hosts, const struct tsr_world *world,
			      uint64_t deadline)
{
	struct tsr_carrier *carrier = &hosts->carrier;
	struct tsr_mpi_request *request;
	struct tsr_error *error = NULL;
	uint32_t *counts;

	carrier->mpi = world->mpi;
	hosts->peers = calloc(world->size, sizeof(*hosts->peers));
	if (!hosts->peers)
		return tsr_error_no_memory();
	hosts->peers_end = hosts->peers + world->size;
	hosts->info = (struct tsr_hosts_info){ .host = world->rank, .host_count = world->size };
	TSR_TRY(tsr_world_error(carrier->mpi->open(&carrier->comm, &request)));
	TSR_TRY(await(hosts, request, deadline));
	counts = calloc(world->size, sizeof(*counts));
	if (!counts)
		return tsr_error_no_memory();
	counts[world->rank] = hosts->local_count;
	TSR_TRY(tsr_world_error(carrier->mpi->gather(carrier->comm, counts, &request)));
	TSR_TRY(await(hosts, request, deadline));
	for (int rank = 0; rank < world->size && !error; rank++)
		error = add_peer(hosts, rank, counts[rank]);
	free(counts);
	return error ?: tsr_thread_start(&hosts->thread, "tsr-hosts", NULL, serve, hosts);
}

static void destroy(struct tsr_hosts *hosts)
{
	for (struct peer *peer = hosts->peers; peer && peer != hosts->peers_end; peer++) {
		for (size_t i = 0; i < 2 * stream_count(hosts, peer); i++)
			tsr_stream_fini(&peer->out[i]);
		tsr_stream_fini(&peer->farewell_out);
		tsr_stream_fini(&peer->farewell_in);
		free(peer->out);
	}
	tsr_carrier_fini(&hosts->carrier);
	tsr_error_destroy(atomic_load(&hosts->error));
	sem_destroy(&hosts->wakeup);
	pthread_mutex_destroy(&hosts->lock);
	free(hosts->peers);
	free(hosts);
}

static struct tsr_error *connect_hosts(struct tsr_hosts *hosts)
{
	uint64_t deadline = tsr_deadline(hosts->timeout_ns);
	struct tsr_world world;
	struct tsr_error *error;

	TSR_TRY(tsr_world_enter(&hosts->user, deadline, &world));
	error = world.size > 1 ? meet(hosts, &world, deadline) : NULL;
	if (error || world.size == 1)
		tsr_world_leave(&hosts->user);
	return error;
}

struct tsr_error *tsr_hosts_open(uint32_t local_count, int64_t timeout_ns,
				 struct tsr_hosts **opened, struct tsr_hosts_info *info)
{
	struct tsr_hosts *hosts = calloc(1, sizeof(*hosts));
	struct tsr_error *error;

	if (!hosts)
		return tsr_error_no_memory();
	hosts->info = (struct tsr_hosts_info){ .host_count = 1, .device_count = local_count };
	hosts->local_count = local_count;
	hosts->timeout_ns = timeout_ns;
	hosts->user.evict = evict;
	STAILQ_INIT(&hosts->carrier.spare);
	sem_init(&hosts->wakeup, 0, 0);
	pthread_mutex_init(&hosts->lock, NULL);
	error = tsr_world_is_launched() ? connect_hosts(hosts) : NULL;
	if (error) {
		destroy(hosts);
		return error;
	}
	*info = hosts->info;
	*opened = hosts;
	return NULL;
}

void tsr_hosts_close(struct tsr_hosts *hosts)
{
	if (!hosts)
		return;
	if (hosts->peers) {
		evict(&hosts->user);
		pthread_join(hosts->thread, NULL);
	}
	destroy(hosts);
}
