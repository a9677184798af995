/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An open file: its beginning and end, and what it can learn of the card. */
#ifndef TESSERA_FILE_H
#define TESSERA_FILE_H

struct drm_device;
struct drm_file;
struct drm_printer;
struct file;
struct vm_area_struct;

int tessera_file_open(struct drm_device *drm, struct drm_file *file);
void tessera_file_close(struct drm_device *drm, struct drm_file *file);
int tessera_file_mmap(struct file *filp, struct vm_area_struct *vma);
void tessera_file_show_fdinfo(struct drm_printer *out, struct drm_file *file);

int tessera_query_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif
