// SPDX-License-Identifier: MIT
/* The only file that calls MPI. Open MPI's handles are pointers, and are passed on as such. */
#include "mpi/module.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(MPI_MAX_ERROR_STRING <= TSR_MPI_TEXT_SIZE, "describe() needs more room");

static bool ours;
static void (*on_finalize)(void);

static bool is_finalized(void)
{
	int finalized;

	return MPI_Finalized(&finalized) || finalized;
}

/* MPI_Finalize() begins by deleting the attributes of MPI_COMM_SELF, while MPI still works. */
static int delete_attribute(MPI_Comm comm, int key, void *value, void *extra)
{
	on_finalize();
	return MPI_SUCCESS;
}

static int initialize(int *level)
{
	int initialized, status = MPI_Initialized(&initialized);

	if (status || initialized)
		return status ?: MPI_Query_thread(level);
	/*
	 * MPI_Finalize() would wait for every rank, so one that has failed could not exit while
	 * another is busy or dead. The runtime sees for itself that its messages have arrived.
	 */
	setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
	status = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, level);
	ours = !status;
	return status;
}

static int start(void (*finalizing)(void), int *rank, int *size)
{
	int level, key, status;

	if (is_finalized())
		return TSR_MPI_FINALIZED;
	status = initialize(&level);
	if (status || level < MPI_THREAD_MULTIPLE)
		return status ?: TSR_MPI_NO_THREADS;
	on_finalize = finalizing;
	status = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_attribute, &key, NULL);
	status = status ?: MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	status = status ?: MPI_Comm_rank(MPI_COMM_WORLD, rank);
	return status ?: MPI_Comm_size(MPI_COMM_WORLD, size);
}

static void stop(void)
{
	if (ours && !is_finalized())
		MPI_Finalize();
}

static int test(struct tsr_mpi_request **request)
{
	MPI_Request handle = (MPI_Request)*request;
	int done, status = MPI_Test(&handle, &done, MPI_STATUS_IGNORE);

	if (handle == MPI_REQUEST_NULL)
		*request = NULL;
	return status;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests end in test() */
static int open_comm(struct tsr_mpi_comm **comm, struct tsr_mpi_request **request)
{
	MPI_Request handle = NULL;
	MPI_Comm copy = NULL;
	int status = MPI_Comm_idup(MPI_COMM_WORLD, &copy, &handle);

	*comm = (struct tsr_mpi_comm *)copy;
	*request = (struct tsr_mpi_request *)handle;
	return status;
}

static int gather(struct tsr_mpi_comm *comm, uint32_t *numbers, struct tsr_mpi_request **request)
{
	int status = MPI_Comm_set_errhandler((MPI_Comm)comm, MPI_ERRORS_RETURN);
	MPI_Request handle = NULL;

	if (!status)
		status = MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, numbers, 1,
					MPI_UINT32_T, (MPI_Comm)comm, &handle);
	*request = (struct tsr_mpi_request *)handle;
	return status;
}

static int send_bytes(struct tsr_mpi_comm *comm, int rank, int tag, const void *data, size_t size,
		      struct tsr_mpi_request **request)
{
	MPI_Request handle = NULL;
	int status = MPI_Issend(data, (int)size, MPI_BYTE, rank, tag, (MPI_Comm)comm, &handle);

	*request = (struct tsr_mpi_request *)handle;
	return status;
}

static int receive(struct tsr_mpi_message **message, void *data, size_t size,
		   struct tsr_mpi_request **request)
{
	MPI_Message matched = (MPI_Message)*message;
	MPI_Request handle = NULL;
	int status = MPI_Imrecv(data, (int)size, MPI_BYTE, &matched, &handle);

	*message = NULL;
	*request = (struct tsr_mpi_request *)handle;
	return status;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static int probe(struct tsr_mpi_comm *comm, struct tsr_mpi_arrival *arrival)
{
	MPI_Message matched;
	MPI_Status about;
	int found, size, status;

	arrival->message = NULL;
	status = MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, (MPI_Comm)comm, &found, &matched, &about);
	if (status || !found)
		return status;
	status = MPI_Get_count(&about, MPI_BYTE, &size);
	*arrival = (struct tsr_mpi_arrival){ (struct tsr_mpi_message *)matched, about.MPI_SOURCE,
					     about.MPI_TAG, size };
	return status;
}

static void close_comm(struct tsr_mpi_comm *comm)
{
	MPI_Comm handle = (MPI_Comm)comm;

	MPI_Comm_free(&handle);
}

static void describe(int status, char text[TSR_MPI_TEXT_SIZE])
{
	int length;

	if (MPI_Error_string(status, text, &length))
		snprintf(text, TSR_MPI_TEXT_SIZE, "error %d", status);
}

__attribute__((visibility("default"))) const struct tsr_mpi_module tsr_mpi_module = {
	.release = TESSERA_RELEASE,
	.start = start,
	.stop = stop,
	.test = test,
	.open = open_comm,
	.gather = gather,
	.close = close_comm,
	.send = send_bytes,
	.probe = probe,
	.receive = receive,
	.describe = describe,
};
