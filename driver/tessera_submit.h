/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Checks commands from io_uring and from the ioctl, and puts them on their queues. */
#ifndef TESSERA_SUBMIT_H
#define TESSERA_SUBMIT_H

struct drm_device;
struct drm_file;
struct io_uring_cmd;

int tessera_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int tessera_uring_cmd(struct io_uring_cmd *request, unsigned int issue_flags);

#endif
