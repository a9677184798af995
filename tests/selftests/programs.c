// SPDX-License-Identifier: MIT
/* Loading and unloading programs, and the tables that launch them. */
#include "lib/harness.h"

CARD_FIXTURE(programs);

static struct launch prepare_increment(int fd, struct buffer *in, struct buffer *out)
{
	*in = device_buffer(fd, PAGE);
	*out = device_buffer(fd, PAGE);
	return launch_prepare(fd, code_increment(PAGE / 4), (struct buffer[]){ *in, *out });
}

static int try_load_range(int fd, uint32_t buffer, uint64_t offset, uint64_t length)
{
	struct drm_tessera_program_load args = { buffer, .offset = offset, .length = length };

	return call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &args);
}

TEST_F(programs, code_must_be_within_its_buffer)
{
	struct buffer host = host_buffer(self->fd, 2 * PAGE);
	struct code code = code_spin();
	size_t size = code_assemble(&code, (char *)host.data + PAGE - 24);

	EXPECT_EQ(-EINVAL, try_load_range(self->fd, host.id, 0, 0));
	EXPECT_EQ(-ESTALE, try_load_range(self->fd, NO_SUCH_ID, 0, size));
	EXPECT_EQ(-ERANGE, try_load_range(self->fd, host.id, 2 * PAGE - 8, size));
	EXPECT_EQ(-ERANGE, try_load_range(self->fd, host.id, -8ULL, size));
	EXPECT_GT(0, try_load_range(self->fd, host.id, 8, UINT64_MAX));
	EXPECT_EQ(-ENOEXEC, try_load_range(self->fd, host.id, PAGE - 24, size - 1));
	AWAIT(card_usage(self->fd).programs.held == 0);
	AWAIT(card_usage(self->fd).program_memory.held == 0);
	EXPECT_EQ(0, try_load_range(self->fd, host.id, PAGE - 24, size));
}

TEST_F(programs, a_refusal_names_the_flaw_and_the_instruction)
{
	struct drm_tessera_program_load load;
	struct code code = code_spin();

	code.instrs[2].target = 100;
	EXPECT_EQ(-ENOEXEC, try_load(self->fd, &code, &load));
	EXPECT_EQ(TSR_HW_BAD_PROGRAM, load.fault.status);
	EXPECT_EQ(2, load.fault.where);
	EXPECT_EQ(TSR_ISA_FLAW_INSTR, load.fault.detail);

	code = code_spin();
	code.header.version++;
	EXPECT_EQ(-ENOEXEC, try_load(self->fd, &code, &load));
	EXPECT_EQ(TSR_ISA_FLAW_VERSION, load.fault.detail);
}

TEST_F(programs, the_card_runs_its_own_copy)
{
	struct buffer in, out, source = host_buffer(self->fd, PAGE);
	struct launch launch = prepare_increment(self->fd, &in, &out);
	struct drm_tessera_program_load load = { source.id };
	struct code code = code_increment(PAGE / 4);

	code.vops[1].imm = 0x02020202;
	load.length = code_assemble(&code, source.data);
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	EXPECT_TRUE(all_bytes(&load.fault, sizeof(load.fault), 0));
	memset(source.data, 0xff, PAGE);
	launch.command.launch.program = load.id;
	ASSERT_EQ(TSR_HW_OK, run(self->fd, launch.command));
	EXPECT_TRUE(buffer_holds(self->fd, &out, 2));
}

TEST_F(programs, unloading_revokes_the_id_for_good)
{
	struct buffer in, out;
	struct launch old = prepare_increment(self->fd, &in, &out);

	ASSERT_EQ(0, try_unload(self->fd, old.program));
	EXPECT_EQ(-ENOENT, try_unload(self->fd, old.program));
	EXPECT_EQ(-ENOENT, try_unload(self->fd, 0));
	AWAIT(card_usage(self->fd).programs.held == 0);
	EXPECT_NE(old.program, prepare_increment(self->fd, &in, &out).program);
	EXPECT_EQ(-ENOENT, try_unload(self->fd, old.program));
	EXPECT_EQ(TSR_HW_BAD_ID, run(self->fd, old.command));
}

TEST_F(programs, a_running_launch_outlives_its_program_and_table)
{
	struct spinner spinner = spinner_prepare(self->fd);
	uint32_t queue = queue_create(self->fd);
	uint64_t point = spinner_start(self->fd, queue, &spinner);

	ASSERT_EQ(0, try_unload(self->fd, spinner.launch.program));
	memset(spinner.launch.entries, 0xff, PAGE);
	buffer_close(self->fd, &spinner.launch.table);
	EXPECT_TRUE(is_pending(self->fd, queue, point));
	EXPECT_EQ(1, card_usage(self->fd).programs.held);
	spinner_release(self->fd, &spinner);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, point));
	AWAIT(card_usage(self->fd).programs.held == 0);
}

TEST_F(programs, a_bad_table_entry_is_named)
{
	struct buffer in, out;
	struct launch launch = prepare_increment(self->fd, &in, &out);
	const struct {
		struct tsr_hw_binding entry;
		uint32_t status;
	} rows[] = {
		{ { NO_SUCH_ID, 0, 0, PAGE }, TSR_HW_BAD_ID },
		{ { launch.table.id, 0, 0, PAGE }, TSR_HW_BAD_ACCESS },
		{ { out.id, 0, 0, PAGE - 1 }, TSR_HW_BAD_TABLE },
		{ { out.id, 0, 0, PAGE + 1 }, TSR_HW_BAD_RANGE },
		{ { out.id, 0, 64, PAGE }, TSR_HW_BAD_RANGE },
		{ { out.id, 0, -PAGE, PAGE }, TSR_HW_BAD_RANGE },
		{ { out.id, 0, 64, -64ULL }, TSR_HW_BAD_RANGE },
		{ { device_buffer(self->fd, 2 * PAGE).id, 0, 4, PAGE }, TSR_HW_BAD_RANGE },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct drm_tessera_fault fault;

		launch.entries[1] = rows[i].entry;
		fault = run_for_fault(self->fd, launch.command);
		EXPECT_EQ(rows[i].status, fault.status)
		TH_LOG("row %zu", i);
		EXPECT_EQ(1, fault.where);
	}
	EXPECT_TRUE(buffer_holds(self->fd, &out, 0));
}

TEST_F(programs, a_table_must_be_whole_and_within_a_host_buffer)
{
	struct buffer in, out;
	struct launch launch = prepare_increment(self->fd, &in, &out);
	const struct drm_tessera_launch good = launch.command.launch;
	const struct {
		struct drm_tessera_launch launch;
		uint32_t status;
	} rows[] = {
		{ { good.program, good.table, 0, good.count - 1 }, TSR_HW_BAD_TABLE },
		{ { good.program, good.table, 0, UINT32_MAX }, TSR_HW_BAD_TABLE },
		{ { good.program, good.table, PAGE - 8, good.count }, TSR_HW_BAD_RANGE },
		{ { good.program, good.table, -8ULL, good.count }, TSR_HW_BAD_RANGE },
		{ { good.program, in.id, 0, good.count }, TSR_HW_BAD_ACCESS },
		{ { good.program, NO_SUCH_ID, 0, good.count }, TSR_HW_BAD_ID },
		{ { NO_SUCH_ID, good.table, 0, good.count }, TSR_HW_BAD_ID },
		{ good, TSR_HW_OK },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		launch.command.launch = rows[i].launch;
		EXPECT_EQ(rows[i].status, run(self->fd, launch.command))
		TH_LOG("row %zu", i);
	}
}

TEST_F(programs, a_profile_needs_one_more_binding_and_fills_it)
{
	struct buffer in, out, profile = device_buffer(self->fd, PAGE);
	struct launch launch = prepare_increment(self->fd, &in, &out);

	launch.command.flags = DRM_TESSERA_LAUNCH_PROFILE;
	EXPECT_EQ(TSR_HW_BAD_TABLE, run(self->fd, launch.command));
	launch.entries[launch.command.launch.count++] =
		(struct tsr_hw_binding){ .buffer = profile.id, .length = PAGE };
	EXPECT_EQ(TSR_HW_OK, run(self->fd, launch.command));
	EXPECT_FALSE(buffer_holds(self->fd, &profile, 0));
}

TEST_HARNESS_MAIN
