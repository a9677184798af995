/* SPDX-License-Identifier: MIT */
/*
 * Files of tensors: NumPy's .npy and .npz, and safetensors.
 *
 * NumPy lacks some of the element types. In its files bf16 is the opaque type V2, and the 4-bit
 * integers and 8-bit floats are all V1.
 */
#ifndef TESSERA_FILE_H
#define TESSERA_FILE_H

#include <tessera/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_file;
struct tsr_npy;

/* Tells the format by content. The file is mapped where possible, so must not shrink while open. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_file_open(const char *path, struct tsr_file **file);

/* Opens a file that has no header, only the tsr_shape_size() bytes of one tensor in its layout. */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_file_open_packed(const char *path, const struct tsr_shape *shape, struct tsr_file **file);

/* The names and tensors that it gave end with it. */
TSR_API void tsr_file_close(struct tsr_file *file);

/* Tensors are numbered in the order in which the file stores them. */
TSR_API size_t tsr_file_count(const struct tsr_file *file);

/* NULL if the format has no names, or @index is past the end. */
TSR_API const char *tsr_file_name(const struct tsr_file *file, size_t index);

/* The index of the tensor called @name, or -1. */
TSR_API int64_t tsr_file_find(const struct tsr_file *file, const char *name);

/*
 * Gives a read-only view, which need not be aligned or row-major. @expected, which may be 0, only
 * says what V1 stands for: nothing is converted, so check the type that comes back.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_file_tensor(struct tsr_file *file, size_t index,
							 enum tsr_type expected,
							 struct tsr_tensor *tensor);

/* Writes what tsr_file_open_packed() reads. The file appears whole or not at all. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_file_save_packed(const char *path,
							      const struct tsr_shape *shape,
							      const struct tsr_tensor *from);

/*
 * Starts a .npy file with the type and dimensions of @shape, except that the first dimension grows
 * with each append. Nothing appears at @path until the commit. For one thread at a time.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_npy_create(const char *path, const struct tsr_shape *shape, struct tsr_npy **npy);

/* @rows has the file's rank, and any first dimension. A file of rank 0 takes one append. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_npy_append(struct tsr_npy *npy,
							const struct tsr_tensor *rows);

/* Writes out what is buffered, so that a full disk shows before any file of a set is committed. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_npy_flush(struct tsr_npy *npy);

/* Replaces whatever is at the path, in one step. All that is then left to do is to destroy it. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_npy_commit(struct tsr_npy *npy);

/* Discards the file unless it was committed. */
TSR_API void tsr_npy_destroy(struct tsr_npy *npy);

/* All of the above, for one tensor. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_npy_save(const char *path,
						      const struct tsr_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
