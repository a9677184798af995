// SPDX-License-Identifier: MIT
/* Launching on the devices of a group at once, with a link for each pair that exchanges data. */
#include "runtime/arguments.h"
#include "runtime/group.h"
#include "runtime/hosts.h"
#include "runtime/joint.h"
#include "runtime/launch.h"

/* A device's new links share this much memory, within these bounds for each. */
#define LINK_BUDGET ((uint64_t)16 << 20)
#define MOST_CAPACITY ((uint64_t)512 << 10)
#define LEAST_CAPACITY ((uint64_t)64 << 10)

/* One device's part. */
struct seat {
	size_t local; /* its place in the caller's arrays */
	struct tsr_call call;
	struct tsr_launch launch;
	struct tsr_event *event;
};

struct party {
	struct tsr_joint joint;
	struct tsr_group *group;
	struct seat *seats; /* as many as there are shares */
	struct tsr_hw_binding *bindings; /* of the links of them all */
};

static uint64_t choose_capacity(const struct tsr_program *program, size_t participant)
{
	uint64_t capacity = MOST_CAPACITY;
	size_t links = 0;

	for (size_t peer = 0; peer < program->peer_count; peer++)
		links += tsr_program_sends(program, participant, peer) +
			 tsr_program_sends(program, peer, participant);
	while (capacity > LEAST_CAPACITY && capacity * links > LINK_BUDGET)
		capacity /= 2;
	return capacity;
}

static struct tsr_error *bind_links(struct tsr_mesh *mesh, const struct tsr_executable *executable,
				    struct tsr_hw_binding *bindings)
{
	const struct tsr_program *program = executable->program;
	const struct tsr_role *role = executable->role;
	uint64_t capacity = choose_capacity(program, role->participant);
	size_t ours = role->devices[role->participant];

	for (size_t peer = 0; peer < program->peer_count; peer++) {
		if (tsr_program_sends(program, role->participant, peer))
			TSR_TRY(tsr_mesh_bind(mesh, ours, role->devices[peer], TSR_WRITER, capacity,
					      &bindings[2 * peer]));
		if (tsr_program_sends(program, peer, role->participant))
			TSR_TRY(tsr_mesh_bind(mesh, ours, role->devices[peer], TSR_READER, capacity,
					      &bindings[2 * peer + 1]));
	}
	return NULL;
}

/* One host starts afresh after a failure. Several could not agree on where they had stopped. */
static struct tsr_error *renew_mesh(struct tsr_group *group)
{
	struct tsr_mesh_plan plan = { .devices = group->devices,
				      .local_count = group->info.local_count,
				      .first = group->info.first,
				      .device_count = group->info.device_count,
				      .hosts = group->hosts };
	bool broken = group->mesh && !tsr_mesh_is_sound(group->mesh);

	if (group->hosts) {
		struct tsr_error *error = tsr_hosts_error(group->hosts);

		if (!error && broken)
			error = tsr_error_create(TSR_PEER_FAILED, "an earlier launch has failed");
		TSR_TRY(tsr_error_wrap(error,
				       "the group has failed, so create it again on all hosts"));
	} else if (broken) {
		tsr_mesh_release(group->mesh);
		group->mesh = NULL;
	}
	return group->mesh ? NULL : tsr_mesh_create(&plan, &group->mesh);
}

static struct tsr_error *connect(struct tsr_joint *joint, struct tsr_mesh **mesh)
{
	struct party *party = TSR_CONTAINER_OF(joint, struct party, joint);
	struct tsr_hw_binding *bindings = party->bindings;

	TSR_TRY(renew_mesh(party->group));
	*mesh = party->group->mesh;
	for (size_t i = 0; i < joint->count; i++) {
		struct tsr_launch *launch = &party->seats[i].launch;

		TSR_TRY(bind_links(*mesh, launch->executable, bindings));
		launch->links = bindings;
		bindings += 2 * launch->program->peer_count;
	}
	return NULL;
}

/* Whether @executables are just what one call of tsr_group_load() gave, as far as that matters. */
static struct tsr_error *check_executables(const struct tsr_group *group,
					   struct tsr_executable *const *executables,
					   const struct tsr_executable *model)
{
	const struct tsr_role *role = model->role;
	size_t first = group->info.first, count = group->info.local_count;

	for (size_t i = 0; i < count; i++) {
		const struct tsr_executable *executable = executables[i];

		if (executable && executable->device != group->devices[i])
			return tsr_error_create(
				TSR_INVALID,
				"executable %zu is not loaded on device %zu of this host, %s: pass them as tsr_group_load() gave them",
				i, i, group->devices[i]->backend->info.name);
		if (executable &&
		    (executable->program != model->program ||
		     (role && (!executable->role || executable->role->load != role->load))))
			return tsr_error_create(
				TSR_INVALID,
				"executable %zu does not belong with those before it: pass what one tsr_group_load() gave",
				i);
	}
	if (!model->program->peer_count)
		return NULL;
	if (!role || role->group != group->serial)
		return tsr_error_create(TSR_INVALID,
					"%s was not loaded on this group: use tsr_group_load()",
					model->program->info.name);
	for (size_t i = 0; i < role->count; i++) {
		size_t local = role->devices[i] - first;

		if (local < count && !executables[local])
			return tsr_error_create(
				TSR_INVALID,
				"executable %zu is NULL, but its device has a part in %s: pass all that tsr_group_load() gave",
				local, model->program->info.name);
	}
	return NULL;
}

static struct tsr_error *on_device(struct tsr_error *error, const struct seat *seat)
{
	return tsr_error_wrap(error, "on %s", seat->call.executable->device->backend->info.name);
}

static struct tsr_error *submit(struct party *party, bool with_events)
{
	/* A conversion must not be queued behind a launch that is about to fail. */
	if (party->joint.connect) {
		tsr_meshes_lock();
		if (party->group->mesh)
			tsr_mesh_is_sound(party->group->mesh);
		tsr_meshes_unlock();
	}
	for (size_t i = 0; i < party->joint.count; i++) {
		struct seat *seat = &party->seats[i];
		struct tsr_call *call = &seat->call;

		TSR_TRY(on_device(tsr_call_begin(call), seat));
		tsr_launch_init(&seat->launch, call->executable, tsr_call_args(call),
				tsr_call_results(call), &call->options);
		party->joint.shares[i] = (struct tsr_share){
			.device = call->executable->device,
			.number = party->group->info.first + seat->local,
			.work = &seat->launch.work,
			.done = with_events ? &seat->event : NULL,
		};
	}
	TSR_TRY(tsr_submit_joint(&party->joint));
	if (party->group->hosts && party->joint.connect)
		tsr_hosts_wake(party->group->hosts);
	for (size_t i = 0; i < party->joint.count; i++)
		tsr_launch_start(&party->seats[i].launch);
	return NULL;
}

static struct tsr_error *run(struct party *party, struct tsr_event **done)
{
	struct tsr_error *error = submit(party, done);
	bool launched = !error;

	for (size_t i = 0; i < party->joint.count; i++) {
		struct tsr_error *late = tsr_call_end(&party->seats[i].call, launched);

		if (error)
			tsr_error_destroy(late);
		else
			error = on_device(late, &party->seats[i]);
	}
	for (size_t i = 0; done && !error && i < party->group->info.local_count; i++)
		done[i] = NULL;
	for (size_t i = 0; done && i < party->joint.count; i++) {
		if (error)
			tsr_event_destroy(party->seats[i].event);
		else
			done[party->seats[i].local] = party->seats[i].event;
	}
	return error;
}

struct request {
	struct tsr_executable *const *executables;
	struct tsr_buffer *const *args;
	size_t arg_count;
	struct tsr_buffer **results;
	size_t result_count;
	const struct tsr_launch_options *const *options;
};

static struct tsr_error *take_seats(struct party *party, const struct request *request)
{
	for (size_t i = 0; i < party->group->info.local_count; i++) {
		struct seat *seat = &party->seats[party->joint.count];

		if (!request->executables[i])
			continue;
		seat->local = i;
		seat->call.executable = request->executables[i];
		seat->call.args = request->args ? request->args + i * request->arg_count : NULL;
		seat->call.results =
			request->results ? request->results + i * request->result_count : NULL;
		TSR_TRY(on_device(tsr_call_check(&seat->call, request->arg_count,
						 request->result_count,
						 request->options ? request->options[i] : NULL),
				  seat));
		party->joint.count++;
	}
	return NULL;
}

static struct tsr_error *launch(struct tsr_group *group, const struct tsr_executable *model,
				const struct request *request, struct tsr_event **done, bool *full)
{
	size_t count = group->info.local_count, links = 2 * model->program->peer_count;
	struct party party = { .joint.connect = links ? connect : NULL, .group = group };
	struct tsr_error *error;

	TSR_TRY(check_executables(group, request->executables, model));
	party.seats = calloc(count, sizeof(struct seat) + sizeof(struct tsr_share) +
					    links * sizeof(struct tsr_hw_binding));
	if (!party.seats)
		return tsr_error_no_memory();
	party.joint.shares = (void *)(party.seats + count);
	party.bindings = (void *)(party.joint.shares + count);
	error = take_seats(&party, request);
	if (!error)
		error = run(&party, done);
	for (size_t i = 0; i < party.joint.count; i++)
		*full |= party.seats[i].launch.work.full;
	free(party.seats);
	return error;
}

struct tsr_error *tsr_group_launch(struct tsr_group *group,
				   struct tsr_executable *const *executables,
				   struct tsr_buffer *const *args, size_t arg_count,
				   struct tsr_buffer **results, size_t result_count,
				   const struct tsr_launch_options *const *options,
				   struct tsr_event **done)
{
	TSR_TRACE_CALL();
	struct request request = { executables, args, arg_count, results, result_count, options };
	const struct tsr_executable *model = NULL;
	struct tsr_error *error;
	bool full = false;

	TSR_TRY(tsr_group_check(group));
	for (size_t i = 0; !model && i < group->info.local_count; i++)
		model = executables[i];
	if (!model) {
		for (size_t i = 0; done && i < group->info.local_count; i++)
			done[i] = NULL;
		return NULL;
	}
	error = launch(group, model, &request, done, &full);
	/* The others would pair this launch with our next. A full queue is only a reason to retry. */
	if (error && group->hosts && model->program->peer_count && !full)
		tsr_hosts_fail(group->hosts, error);
	return error;
}
