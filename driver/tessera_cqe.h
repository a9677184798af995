/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives each io_uring request exactly one CQE, whether its command ends or it is cancelled. */
#ifndef TESSERA_CQE_H
#define TESSERA_CQE_H

#include "tessera_device.h"

struct io_uring_cmd;

void tessera_cqe_prepare(struct io_uring_cmd *request, unsigned int issue_flags);
void tessera_cqe_refuse(struct io_uring_cmd *request, int error, unsigned int issue_flags);
void tessera_cqe_cancel(struct tessera_device *tdev, struct io_uring_cmd *request,
			unsigned int issue_flags);

/* These need &tessera_device.lock. */
void tessera_cqe_attach(struct io_uring_cmd *request, struct io_uring_cmd **owner, u64 point);
void tessera_cqe_post(struct io_uring_cmd *request, int result);

#endif
