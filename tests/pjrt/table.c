// SPDX-License-Identifier: MIT
/* The plugin's table of functions, called as a PJRT client would. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "pjrt/abi.h"

#include <cmocka.h>

#define HEAD            \
	{               \
		0, NULL \
	}
#define AT(type, field, offset) assert_int_equal(offsetof(type, field), offset)

const struct pjrt_api *GetPjrtApi(void);

static const char *const names[] = {
#define ENTRY(name) #name,
#include "pjrt/entries.def"
#undef ENTRY
};

static bool called[PJRT_NUM_ENTRIES];

/* The offsets are those of XLA's own header on a 64-bit machine. */
static void our_declarations_have_pjrts_offsets(void **state)
{
	AT(struct pjrt_api, major, 32);
	AT(struct pjrt_api, entries, 40);
	AT(struct pjrt_api, entries[PJRT_LoadedExecutable_Execute], 480);
	AT(struct pjrt_api, entries[PJRT_Executable_ParameterMemoryKinds], 1112);
	AT(struct pjrt_layouts_extension, of_parameters, 72);
	AT(struct pjrt_int_args, value, 24);
	AT(struct pjrt_list_args, count, 32);
	AT(struct pjrt_counted_args, lengths, 40);
	AT(struct pjrt_owned_list_args, release, 48);
	AT(struct pjrt_derive_args, result, 32);
	AT(struct pjrt_named_value, int64_list, 40);
	AT(struct pjrt_named_value, count, 48);
	AT(struct pjrt_plugin_attributes_args, count, 24);
	AT(struct pjrt_on_ready_args, context, 32);
	AT(struct pjrt_client_create_args, client, 64);
	AT(struct pjrt_lookup_args, device, 32);
	AT(struct pjrt_assignment_args, devices, 40);
	AT(struct pjrt_memory_stats_args, limit, 80);
	AT(struct pjrt_memory_stats_args, peak_pool.is_set, 184);
	AT(struct pjrt_layout, minor_to_major, 32);
	AT(struct pjrt_layout, kind, 72);
	AT(struct pjrt_default_layout_args, layout, 48);
	AT(struct pjrt_from_host_args, semantics, 72);
	AT(struct pjrt_from_host_args, buffer, 112);
	AT(struct pjrt_uninitialized_args, buffer, 72);
	AT(struct pjrt_to_host_args, done, 48);
	AT(struct pjrt_source, format_size, 40);
	AT(struct pjrt_optimized_args, source, 24);
	AT(struct pjrt_compile_args, loaded, 48);
	AT(struct pjrt_deserialize_args, options_size, 56);
	AT(struct pjrt_program_stats_args, total, 112);
	AT(struct pjrt_chunk, context, 24);
	AT(struct pjrt_callback, send, 16);
	AT(struct pjrt_execute_options, num_kept, 64);
	AT(struct pjrt_execute_args, done, 64);
}

static struct tsr_error *call(enum pjrt_entry_number entry, void *args)
{
	called[entry] = true;
	return ((struct tsr_error * (*)(void *)) GetPjrtApi()->entries[entry])(args);
}

static void must(enum pjrt_entry_number entry, void *args)
{
	assert_string_equal(tsr_error_message(call(entry, args)), tsr_error_message(NULL));
}

static void *get(enum pjrt_entry_number entry, void *object)
{
	struct pjrt_pointer_args args = { .object = object };

	must(entry, &args);
	return args.value;
}

static void the_stablehlo_version_is_advertised(void **state)
{
	struct pjrt_plugin_attributes_args args = { 0 };

	must(PJRT_Plugin_Attributes, &args);
	assert_int_equal(args.count, 2);
	assert_string_equal(args.attributes[1].name, "stablehlo_current_version");
	assert_int_equal(args.attributes[1].count, 3);
	assert_int_equal(args.attributes[1].int64_list[1], 17);
}

struct world {
	struct pjrt_client *client;
	struct pjrt_device *device;
	struct pjrt_loaded *loaded;
	struct pjrt_program *program;
	struct pjrt_buffer *buffer;
	struct pjrt_event *event;
};

static void note_ready(struct tsr_error *error, void *context)
{
	*(bool *)context = !error;
}

/* Leaves the result of a launch in @world->buffer. */
static void negate_a_number(struct world *world)
{
	static const char text[] = "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n"
				   "  %y = stablehlo.negate %x : tensor<f32>\n"
				   "  return %y : tensor<f32>\n}\n";
	const struct pjrt_source source = { HEAD, text, sizeof(text) - 1, "mlir", 4 };
	struct pjrt_compile_args compile = { .client = world->client, .source = &source };
	float number = 3;
	struct pjrt_from_host_args in = { .client = world->client, .data = &number, .type = 11 };
	struct pjrt_to_host_args out = { .data = &number, .size = sizeof(number) };
	struct pjrt_buffer *const *arguments = &in.buffer, **outputs = &world->buffer;
	const struct pjrt_execute_options options = { .num_sends = 0 };
	bool ready = false;

	must(PJRT_Client_Compile, &compile);
	world->loaded = compile.loaded;
	world->program = get(PJRT_LoadedExecutable_GetExecutable, world->loaded);
	must(PJRT_Client_BufferFromHostBuffer, &in);
	must(PJRT_LoadedExecutable_Execute,
	     &(struct pjrt_execute_args){ HEAD, world->loaded, &options, &arguments, 1, 1, &outputs,
					  NULL });
	get(PJRT_Event_Destroy, in.done_with_data);
	get(PJRT_Buffer_Destroy, in.buffer);

	out.buffer = world->buffer;
	must(PJRT_Buffer_ToHostBuffer, &out);
	world->event = out.done;
	get(PJRT_Event_Await, world->event);
	must(PJRT_Event_OnReady,
	     &(struct pjrt_on_ready_args){ HEAD, out.done, note_ready, &ready });
	assert_true(ready && number == -3);
}

/* These make something, which must be given back. */
static void call_the_makers(const struct world *world)
{
	struct pjrt_owned_list_args saved = { .object = world->program };
	struct pjrt_deserialize_args again = { .client = world->client };
	struct pjrt_uninitialized_args blank = { .client = world->client, .type = 11 };
	int device = 1;

	must(PJRT_Executable_Serialize, &saved);
	again.bytes = saved.items;
	again.size = saved.count;
	must(PJRT_Executable_DeserializeAndLoad, &again);
	for (size_t size = 0; size < saved.count; size += 7) {
		struct pjrt_deserialize_args cut = { .client = world->client,
						     .bytes = saved.items,
						     .size = size };
		struct tsr_error *error = call(PJRT_Executable_DeserializeAndLoad, &cut);

		assert_non_null(error);
		tsr_error_destroy(error);
	}
	saved.release(saved.owner);
	get(PJRT_LoadedExecutable_Delete, again.loaded);
	get(PJRT_LoadedExecutable_Destroy, again.loaded);

	saved.object = world->loaded;
	must(PJRT_LoadedExecutable_GetDeviceAssignment, &saved);
	saved.release(saved.owner);

	must(PJRT_Client_CreateUninitializedBuffer, &blank);
	for (int i = 0; i < 2; i++) {
		struct pjrt_derive_args copy = { .object = blank.buffer, .with = world->device };

		must(i ? PJRT_Buffer_CopyToDevice : PJRT_Buffer_CopyToMemory, &copy);
		get(PJRT_Buffer_Destroy, copy.result);
	}
	get(PJRT_Buffer_Delete, blank.buffer);
	get(PJRT_Event_Destroy, get(PJRT_Buffer_ReadyEvent, blank.buffer));
	get(PJRT_Buffer_Destroy, blank.buffer);

	must(PJRT_Client_DefaultDeviceAssignment,
	     &(struct pjrt_assignment_args){ HEAD, world->client, 1, 1, 1, &device });
	assert_int_equal(device, 0);
}

/* Options of two replicas on devices 1 and 0, which are then damaged in each way. */
static void replicas_go_where_the_options_say(void **state)
{
	static const char text[] = "func.func @main() -> tensor<ui32> {\n"
				   "  %r = stablehlo.replica_id : tensor<ui32>\n"
				   "  return %r : tensor<ui32>\n}\n";
	static const char good[] = { 0x1a, 16,	 0x20, 2,    0x28, 1,	 0x4a, 10, 0x08,
				     2,	   0x10, 1,    0x1a, 4,	   0x0a, 2,    1,  0 };
	const struct pjrt_source source = { HEAD, text, sizeof(text) - 1, "mlir", 4 };
	struct pjrt_client_create_args create = { 0 };
	struct pjrt_owned_list_args assignment = { 0 };
	struct pjrt_compile_args compile;
	char options[sizeof(good)];

	setenv("TESSERA_EMBEDDED_DEVICES", "2", 1);
	must(PJRT_Client_Create, &create);
	unsetenv("TESSERA_EMBEDDED_DEVICES");
	compile = (struct pjrt_compile_args){
		HEAD, create.client, &source, good, sizeof(good), NULL
	};
	must(PJRT_Client_Compile, &compile);
	assignment.object = compile.loaded;
	must(PJRT_LoadedExecutable_GetDeviceAssignment, &assignment);
	assert_int_equal(assignment.count, 10);
	assert_memory_equal(assignment.items, good + 8, 10);
	assignment.release(assignment.owner);
	get(PJRT_LoadedExecutable_Destroy, compile.loaded);

	compile.options = options;
	for (size_t i = 0; i < sizeof(good); i++) {
		struct tsr_error *error;

		memcpy(options, good, sizeof(good));
		options[i] = 0x7f;
		error = call(PJRT_Client_Compile, &compile);
		if (!error)
			get(PJRT_LoadedExecutable_Destroy, compile.loaded);
		assert_true(error || i < sizeof(good) - 2);
		tsr_error_destroy(error);
	}
	get(PJRT_Client_Destroy, create.client);
}

static void *subject_of(const char *name, const struct world *world)
{
	const struct {
		const char *prefix;
		void *object;
	} subjects[] = {
		{ "Client_", world->client },
		{ "Device", world->device },
		{ "Memory_", world->device },
		{ "Executable_", world->program },
		{ "LoadedExecutable_", world->loaded },
		{ "Buffer_", world->buffer },
		{ "Event_", world->event },
	};

	for (size_t i = 0; i < PJRT_COUNT(subjects); i++) {
		if (!strncmp(name, subjects[i].prefix, strlen(subjects[i].prefix)))
			return subjects[i].object;
	}
	return NULL;
}

static void expect_unimplemented(struct tsr_error *error, const char *name)
{
	struct pjrt_list_args message = { .object = error };
	struct pjrt_int_args code = { .object = error };
	void (*no_result)(void *args);

	must(PJRT_Error_GetCode, &code);
	assert_int_equal(code.value, PJRT_UNIMPLEMENTED);
	must(PJRT_Error_ForEachPayload, &code);
	no_result = (void (*)(void *))GetPjrtApi()->entries[PJRT_Error_Message];
	no_result(&message);
	assert_non_null(strstr(message.items, name));
	no_result = (void (*)(void *))GetPjrtApi()->entries[PJRT_Error_Destroy];
	no_result(&message);
}

static void every_entry_works_or_says_that_it_is_unimplemented(void **state)
{
	struct pjrt_client_create_args create = { 0 };
	struct pjrt_lookup_args lookup = { 0 };
	struct world world = { 0 };

	must(PJRT_Client_Create, &create);
	world.client = lookup.client = create.client;
	must(PJRT_Client_LookupDevice, &lookup);
	world.device = lookup.device;
	negate_a_number(&world);
	call_the_makers(&world);

	for (int entry = 0; entry < PJRT_NUM_ENTRIES; entry++) {
		const char *name = names[entry];
		void *args[64] = { [2] = subject_of(name, &world) };
		struct tsr_error *error;

		/* Only a recv callback gets a stream, which the tests with JAX have. */
		if (called[entry] || strstr(name, "Error_") == name ||
		    strstr(name, "CopyToDeviceStream_") || entry == PJRT_Client_Destroy ||
		    entry == PJRT_Executable_Destroy)
			continue;
		error = call(entry, args);
		if (error)
			expect_unimplemented(error, name);
	}
	get(PJRT_Event_Destroy, world.event);
	get(PJRT_Buffer_Destroy, world.buffer);
	get(PJRT_Executable_Destroy, world.program);
	get(PJRT_LoadedExecutable_Destroy, world.loaded);
	get(PJRT_Client_Destroy, world.client);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_declarations_have_pjrts_offsets),
		cmocka_unit_test(the_stablehlo_version_is_advertised),
		cmocka_unit_test(every_entry_works_or_says_that_it_is_unimplemented),
		cmocka_unit_test(replicas_go_where_the_options_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
