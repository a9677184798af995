/* SPDX-License-Identifier: MIT */
/*
 * Errors. A call that can fail returns NULL on success, or an error that the caller owns.
 */
#ifndef TESSERA_ERROR_H
#define TESSERA_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define TSR_API __attribute__((visibility("default")))
#define TSR_MUST_CHECK __attribute__((warn_unused_result))

struct tsr_error;

/* Later releases may add codes. */
enum tsr_code {
	TSR_OK = 0,
	TSR_INVALID = 1, /* a malformed argument, file or program */
	TSR_UNSUPPORTED = 2, /* well formed, but Tessera cannot do it */
	TSR_NOT_FOUND = 3,
	TSR_DENIED = 4,
	TSR_NO_MEMORY = 5, /* on the host or the device */
	TSR_LIMIT = 6, /* past a documented or configured limit */
	TSR_TIMED_OUT = 7, /* also: a time-out of zero, and the call would have to wait */
	TSR_CANCELLED = 8,
	TSR_END_OF_STREAM = 9,
	TSR_DEVICE_LOST = 10, /* reset, dead or unplugged: open the device again */
	TSR_SYSTEM = 11, /* a system call failed for another reason */
	TSR_INTERNAL = 12, /* a fault in Tessera */
	TSR_PEER_FAILED = 13, /* the cause lies with another device or host of a group */
};

/* For callbacks that must report a failure. Never returns NULL. */
TSR_API struct tsr_error *tsr_error_create(enum tsr_code code, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

/* TSR_OK for NULL. */
TSR_API enum tsr_code tsr_error_code(const struct tsr_error *error);

/* What failed and what to do about it, with no final newline. It lives as long as @error. */
TSR_API const char *tsr_error_message(const struct tsr_error *error);

/* Accepts NULL, as every function that destroys an object does. */
TSR_API void tsr_error_destroy(struct tsr_error *error);

#ifdef __cplusplus
}
#endif

#endif
