# SPDX-License-Identifier: MIT
"""The manual pages and the completion have exactly the commands and options that --help has."""

import os
import re
import subprocess

import pytest

TOOLS = ("tessera", "tessera-device", "tessera-vm")


@pytest.fixture(autouse=True)
def tools_on_path(build_folder, monkeypatch):
    folders = [str(build_folder / "tools" / tool) for tool in TOOLS]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))


def help_of(*words):
    return subprocess.check_output([*words, "--help"], text=True)


def commands():
    listing = help_of("tessera").partition("Commands:\n")[2].partition("\n\n")[0]
    return {line.split()[0] for line in listing.splitlines()}


def options_of(*words):
    options = set(re.findall(r"^ {1,6}(?:-., )?(--[\w-]+)", help_of(*words), re.M))
    assert "--help" in options
    return options


def options_in(text):
    return set(re.findall(r"\*(--[\w-]+)\*", text))


@pytest.fixture
def page(checkout):
    return lambda tool: (checkout / f"docs/{tool}.1.scd").read_text()


@pytest.fixture
def complete(checkout):
    def offered(*words):
        script = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))'
        script += '; _tessera "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        argv = ["bash", "-c", script, checkout / "tools/completion.bash"]
        return set(subprocess.check_output([*argv, *words], text=True).split())

    return offered


def test_page_has_each_command_with_its_options(page):
    sections = re.findall(r"^## tessera ([\w-]+)(.*?)(?=^#)", page("tessera"), re.M | re.S)
    documented = {name: options_in(text) | {"--help"} for name, text in sections}
    expected = {name: options_of("tessera", name) for name in commands()}
    assert documented == expected, "bring docs/tessera.1.scd up to date"


@pytest.mark.parametrize("tool", TOOLS[1:])
def test_page_has_each_option(page, tool):
    assert options_in(page(tool)) == options_of(tool), f"bring docs/{tool}.1.scd up to date"


def test_every_command_and_option_is_completed(complete):
    assert complete("tessera", "") == commands()
    for words in [*(("tessera", name) for name in commands()), *((tool,) for tool in TOOLS[1:])]:
        assert complete(*words, "--") == options_of(*words)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["tessera", "help", "ins"], {"inspect"}),
        (["tessera", "--device", "embedded", "be"], {"bench"}),
        (["tessera", "--device", "=", "embedded", "run", "--inf"], {"--infeed"}),
        (["tessera", "run", "x.mlir", "--device", "e"], {"embedded"}),
        (["tessera", "run", "--device", "=", "e"], {"embedded"}),
        (["tessera-vm", "--print-path", ""], {"headers", "source"}),
        # Files are left to bash.
        (["tessera", "run", ""], set()),
        (["tessera", "run", "--arg", ""], set()),
        (["tessera", "no-such-command", "--"], set()),
        (["tessera-vm", "--", "ls", "--"], set()),
    ],
)
def test_completion_goes_by_what_came_before(complete, words, offered):
    assert complete(*words) == offered
