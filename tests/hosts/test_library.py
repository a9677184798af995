# SPDX-License-Identifier: MIT
"""Groups of two hosts through the C API: the scenes of rank.c."""

import re
import signal
import subprocess

import pytest
import two_hosts

SHORT_LIMIT = {"TESSERA_GROUP_TIMEOUT": "10"}


@pytest.fixture
def play(build_folder):
    def run(scene, finishers=(0, 1), **options):
        outcome = two_hosts.run(build_folder / "tests/hosts/rank", scene, **options)
        for host in finishers:
            assert "done" in outcome.outputs[host].splitlines(), outcome
        return outcome

    return run


def errors(outcome, host):
    return re.findall(r"^error: (.*)", outcome.outputs[host], re.M)


def test_libtessera_does_not_need_mpi(build_folder):
    needed = subprocess.check_output(["ldd", build_folder / "userspace/libtessera.so"], text=True)
    assert "libc.so" in needed
    assert "libmpi" not in needed


@pytest.mark.parametrize("scene", ["many-groups", "sender-goes-first", "fork"])
def test_collectives_are_right_and_the_exit_is_clean(play, scene):
    outcome = play(scene)
    assert (outcome.status, outcome.log, outcome.outputs) == (0, "", ["done\n"] * 2), outcome


def test_a_slow_reader_holds_up_its_writer(play):
    outcome = play("slow-reader")
    assert outcome.status == 0, outcome
    assert outcome.sent[0] > 32 << 20 > 10 * outcome.sent[1]


def test_an_idle_group_sleeps(play):
    for output in play("idle").outputs:
        assert float(re.search(r"share of a core: (.*)", output)[1]) < 0.1


def test_an_application_may_use_mpi_itself_and_finalise_it_first(play):
    outcome = play("own-mpi")
    assert outcome.status == 0, outcome
    for host in range(2):
        assert ["MPI has been finalised" in error for error in errors(outcome, host)] == [True] * 2


def test_mpi_without_threads_is_refused(play):
    outcome = play("own-mpi-without-threads")
    assert outcome.status == 0, outcome
    assert "MPI_THREAD_MULTIPLE" in errors(outcome, 0)[0]


def test_a_host_that_never_comes_is_not_waited_for(play):
    outcome = play("no-show", finishers=[0], env={"TESSERA_GROUP_TIMEOUT": "1"})
    assert "not every host created the group" in errors(outcome, 0)[0]


def test_hosts_that_disagree_both_fail_and_a_new_group_works(play):
    outcome = play("disagree")
    assert outcome.status == 0, outcome
    assert [len(errors(outcome, host)) for host in range(2)] == [2, 2]


def test_a_gather_that_one_host_refuses_fails_on_both(play):
    outcome = play("misgather")
    assert outcome.status == 0, outcome
    assert [len(errors(outcome, host)) for host in range(2)] == [2, 1]


@pytest.mark.parametrize(("scene", "finishers"), [("leave", [0]), ("cancel", [0, 1])])
def test_a_host_that_exits_or_fails_tells_the_other_at_once(play, scene, finishers):
    outcome = play(scene, finishers)
    assert outcome.status == 0, outcome
    assert "host 1" in errors(outcome, 0)[0]


def test_no_device_here_is_blamed_for_a_host_that_has_gone(play):
    found = errors(play("desert"), 0)
    assert ["host 1 has exited" in error for error in found] == [True] * 2, found
    assert "on embedded" not in "".join(found)


def test_mpirun_ends_the_job_when_a_host_is_killed(play):
    assert play("die", finishers=[]).status == 128 + signal.SIGKILL


def test_a_survivor_gets_an_error_and_can_exit(play):
    assert "no progress" in errors(play("die", finishers=[0], survive=True, env=SHORT_LIMIT), 0)[0]


def test_a_silent_host_is_given_up_on(play):
    assert "no progress" in errors(play("freeze", env=SHORT_LIMIT), 0)[0]
