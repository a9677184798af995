/* SPDX-License-Identifier: MIT */
/*
 * The part of PJRT's C ABI that the plugin uses. Every call takes one struct, which begins with a
 * head. Calls whose structs have the same form share a declaration here, and a struct stops at the
 * last field that we touch. A PJRT_Error is a struct tsr_error.
 */
#ifndef TSR_PJRT_ABI_H
#define TSR_PJRT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/tessera.h>

#define PJRT_MAJOR 0
#define PJRT_MINOR 104

#define PJRT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum pjrt_entry_number {
#define ENTRY(name) PJRT_##name,
#include "entries.def"
#undef ENTRY
	PJRT_NUM_ENTRIES,
};

typedef void pjrt_function(void);

/* Each file lists the entries that it implements, and ends the list with zeros. */
struct pjrt_entry {
	enum pjrt_entry_number number;
	pjrt_function *function;
};

#define PJRT_ENTRY(name, function)                       \
	{                                                \
		PJRT_##name, (pjrt_function *)(function) \
	}

struct pjrt_extension {
	size_t size;
	int type;
	const struct pjrt_extension *next;
};

#define PJRT_EXTENSION_LAYOUTS 4

struct pjrt_head {
	size_t size;
	const struct pjrt_extension *extensions;
};

struct pjrt_api {
	struct pjrt_head head;
	struct pjrt_head version_head;
	int major;
	int minor;
	pjrt_function *entries[PJRT_NUM_ENTRIES];
};

struct pjrt_layouts_extension {
	struct pjrt_extension base;
	pjrt_function *destroy;
	pjrt_function *serialize;
	pjrt_function *client_default;
	pjrt_function *of_buffer;
	pjrt_function *topology_default;
	pjrt_function *of_outputs;
	pjrt_function *of_parameters;
};

enum pjrt_code {
	PJRT_OK = 0,
	PJRT_CANCELLED = 1,
	PJRT_UNKNOWN = 2,
	PJRT_INVALID_ARGUMENT = 3,
	PJRT_DEADLINE_EXCEEDED = 4,
	PJRT_NOT_FOUND = 5,
	PJRT_PERMISSION_DENIED = 7,
	PJRT_RESOURCE_EXHAUSTED = 8,
	PJRT_ABORTED = 10,
	PJRT_OUT_OF_RANGE = 11,
	PJRT_UNIMPLEMENTED = 12,
	PJRT_INTERNAL = 13,
	PJRT_UNAVAILABLE = 14,
};

#define PJRT_TYPE_TOKEN 23

/* Calls about one object that give nothing, or one thing. */
struct pjrt_object_args {
	struct pjrt_head head;
	void *object;
};

struct pjrt_bool_args {
	struct pjrt_head head;
	void *object;
	bool value;
};

struct pjrt_int_args {
	struct pjrt_head head;
	void *object;
	int value;
};

struct pjrt_size_args {
	struct pjrt_head head;
	void *object;
	size_t value;
};

struct pjrt_pointer_args {
	struct pjrt_head head;
	void *object;
	void *value;
};

/* Also for strings. */
struct pjrt_list_args {
	struct pjrt_head head;
	void *object;
	const void *items;
	size_t count;
};

/* The count comes first. Some calls also give the length of each item. */
struct pjrt_counted_args {
	struct pjrt_head head;
	void *object;
	size_t count;
	const void *items;
	const size_t *lengths;
};

/* The caller passes @owner to @release when it is done with the items. */
struct pjrt_owned_list_args {
	struct pjrt_head head;
	void *object;
	const void *items;
	size_t count;
	void *owner;
	void (*release)(void *owner);
};

/* Takes a second object, and gives a third. */
struct pjrt_derive_args {
	struct pjrt_head head;
	void *object;
	void *with;
	void *result;
};

enum pjrt_value_type {
	PJRT_VALUE_STRING,
	PJRT_VALUE_INT64,
	PJRT_VALUE_INT64_LIST,
};

struct pjrt_named_value {
	struct pjrt_head head;
	const char *name;
	size_t name_size;
	enum pjrt_value_type type;
	union {
		const char *string;
		int64_t int64;
		const int64_t *int64_list;
	};
	size_t count;
};

struct pjrt_plugin_attributes_args {
	struct pjrt_head head;
	const struct pjrt_named_value *attributes;
	size_t count;
};

typedef void pjrt_ready_fn(struct tsr_error *error, void *context);

struct pjrt_on_ready_args {
	struct pjrt_head head;
	struct pjrt_event *event;
	pjrt_ready_fn *callback;
	void *context;
};

struct pjrt_client_create_args {
	struct pjrt_head head;
	const struct pjrt_named_value *options;
	size_t num_options;
	void *key_value_store[4];
	struct pjrt_client *client;
};

struct pjrt_lookup_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	int id;
	struct pjrt_device *device;
};

struct pjrt_assignment_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	int num_replicas;
	int num_partitions;
	size_t count;
	int *devices;
};

struct pjrt_statistic {
	int64_t value;
	bool is_set;
};

struct pjrt_memory_stats_args {
	struct pjrt_head head;
	struct pjrt_device *device;
	int64_t in_use;
	struct pjrt_statistic peak_in_use;
	struct pjrt_statistic allocations;
	struct pjrt_statistic largest_allocation;
	struct pjrt_statistic limit;
	struct pjrt_statistic reserved;
	struct pjrt_statistic peak_reserved;
	struct pjrt_statistic reservable_limit;
	struct pjrt_statistic largest_free;
	struct pjrt_statistic pool;
	struct pjrt_statistic peak_pool;
};

#define PJRT_LAYOUT_TILED 0
#define PJRT_TILE_COMBINE INT64_MIN

/* The other kind, by strides, is one that JAX does not send. */
struct pjrt_layout {
	struct pjrt_head head;
	struct pjrt_head tiled_head;
	const int64_t *minor_to_major;
	size_t rank;
	const int64_t *tile_dims;
	const size_t *tile_ranks;
	size_t num_tiles;
	int kind;
};

struct pjrt_default_layout_args {
	struct pjrt_head head;
	void *object;
	int type;
	const int64_t *dims;
	size_t rank;
	char *layout;
};

#define PJRT_HOST_BUFFER_ONLY_DURING_CALL 0

struct pjrt_from_host_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	const void *data;
	int type;
	const int64_t *dims;
	size_t rank;
	const int64_t *strides;
	size_t num_strides;
	int semantics;
	struct pjrt_device *device;
	struct pjrt_device *memory;
	const struct pjrt_layout *layout;
	struct pjrt_event *done_with_data;
	struct pjrt_buffer *buffer;
};

struct pjrt_uninitialized_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	const int64_t *dims;
	size_t rank;
	int type;
	const struct pjrt_layout *layout;
	struct pjrt_device *device;
	struct pjrt_device *memory;
	struct pjrt_buffer *buffer;
};

struct pjrt_to_host_args {
	struct pjrt_head head;
	struct pjrt_buffer *buffer;
	const struct pjrt_layout *layout;
	void *data;
	size_t size;
	struct pjrt_event *done;
};

struct pjrt_source {
	struct pjrt_head head;
	const char *code;
	size_t code_size;
	const char *format;
	size_t format_size;
};

/* With no code, the caller is asking for its size. */
struct pjrt_optimized_args {
	struct pjrt_head head;
	struct pjrt_program *program;
	struct pjrt_source *source;
};

struct pjrt_compile_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	const struct pjrt_source *source;
	const char *options;
	size_t options_size;
	struct pjrt_loaded *loaded;
};

struct pjrt_deserialize_args {
	struct pjrt_head head;
	struct pjrt_client *client;
	const char *bytes;
	size_t size;
	struct pjrt_loaded *loaded;
	const char *options;
	size_t options_size;
};

struct pjrt_program_stats_args {
	struct pjrt_head head;
	struct pjrt_program *program;
	struct {
		int64_t code;
		int64_t arguments;
		int64_t outputs;
		int64_t aliased;
		int64_t temporary;
	} device, host;
	int64_t peak;
	int64_t total;
};

struct pjrt_chunk {
	void *data;
	size_t size;
	void (*release)(void *data, void *context);
	void *context;
};

typedef struct tsr_error *pjrt_make_error_fn(enum pjrt_code code, const char *message, size_t size);

struct pjrt_stream;

struct pjrt_callback {
	int64_t channel;
	void *context;
	union {
		struct tsr_error *(*send)(struct pjrt_chunk *chunk, pjrt_make_error_fn **make_error,
					  size_t total_size, bool done, void *context);
		void (*recv)(struct pjrt_stream *stream, void *context);
	};
};

struct pjrt_execute_options {
	struct pjrt_head head;
	const struct pjrt_callback *const *sends; /* a list for each device */
	const struct pjrt_callback *const *recvs;
	size_t num_sends;
	size_t num_recvs;
	int launch_id;
	const int64_t *kept; /* arguments that must not be donated */
	size_t num_kept;
};

struct pjrt_execute_args {
	struct pjrt_head head;
	struct pjrt_loaded *loaded;
	const struct pjrt_execute_options *options;
	struct pjrt_buffer *const *const *arguments; /* a list for each device */
	size_t num_devices;
	size_t num_arguments;
	struct pjrt_buffer **const *outputs;
	struct pjrt_event **done; /* one for each device; or NULL */
};

#endif
