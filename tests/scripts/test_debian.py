# SPDX-License-Identifier: MIT
"""debian/ agrees with the rest of the build."""

import re


def test_packages_have_the_version_of_the_project(checkout):
    version = re.search(r"^  version: '(.*)'", (checkout / "meson.build").read_text(), re.M)[1]
    assert (checkout / "debian/changelog").read_text().startswith(f"tessera ({version}) ")


def test_packages_declare_what_the_build_needs(checkout):
    listing = (checkout / "scripts/packages.txt").read_text()
    needed = set(re.findall(r"^build\s+(\S+)", listing, re.M))
    source = (checkout / "debian/control").read_text().partition("\nPackage:")[0]
    declared = set(re.findall(r"^ ([\w+.-]+).*,$", source, re.M))
    # Every build of a Debian package has the first two, and meson brings the last.
    assert needed - declared == {"gcc", "libc6-dev", "ninja-build"}
