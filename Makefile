# SPDX-License-Identifier: MIT
# The front door. meson builds userspace, and the kernel's build system reads Kbuild, not this.

PREFIX ?= /usr/local

# A script that scores `tessera run` on StableHLO's test data, if there is one beside the checkout.
CONFORMANCE ?= $(wildcard ../shared/stablehlo/conformance.py)

RELEASE := build/release
DEMO := $(RELEASE)/examples/fashion-mnist/demo examples/fashion-mnist
PACKAGES := scripts/install-packages.sh
RUN_TESTS := /usr/bin/python3 -B scripts/runner $(if $(CONFORMANCE),--conformance '$(CONFORMANCE)')

.PHONY: all demo demo-vm test test-quick test-long bench lint install wheel deb abi-baseline clean help
.NOTPARALLEL:
.SILENT:

all: ## build the library and the tools in build/release
	$(PACKAGES) build
	scripts/configure.sh release
	ninja -C $(RELEASE) $(if $(MAKE_TERMOUT),,--quiet)

demo: ## train a model on the embedded device
	$(PACKAGES) build demo
	$(MAKE) --no-print-directory all
	TESSERA_DEVICE=embedded $(DEMO)

demo-vm: ## train it through the kernel module, in a virtual machine
	$(PACKAGES) build demo vm
	$(MAKE) --no-print-directory all
	$(RELEASE)/tools/tessera-vm/tessera-vm -- examples/fashion-mnist/count-commands.sh $(DEMO)

test: ## run the tests, or with ONLY='STAGE...' some of them
	$(PACKAGES) build demo vm test
	$(RUN_TESTS) $(ONLY)

test-quick: ## run the tests that need no guest and only one build
	$(PACKAGES) build test
	$(RUN_TESTS) asan

test-long: ## run the tests on a debug kernel with coverage, long chaos, and large cases
	$(PACKAGES) build vm test long deb
	$(RUN_TESTS) --long $(ONLY)

bench: ## time JAX programs beside XLA's CPU back end, or with ONLY='NAME...' some of them
	$(PACKAGES) build bench
	benchmarks/run.sh $(ONLY)

lint: ## run the linters, or with ONLY='PATH...' on some files
	$(PACKAGES) build vm test lint
	/usr/bin/python3 -B scripts/lint.py $(ONLY)

install: export TESSERA_PREFIX = $(value PREFIX)
install: all ## install into PREFIX (default /usr/local), under DESTDIR if that is set
	scripts/install.sh "$$TESSERA_PREFIX"

wheel: ## build the JAX plugin as one self-contained wheel, in build/wheel
	$(PACKAGES) build
	scripts/build-wheel.sh

deb: ## build Debian's packages, in build/deb
	$(PACKAGES) build deb
	scripts/build-deb.sh

abi-baseline: ## record the library's ABI and the UAPI's layout, for the tests to compare with
	$(PACKAGES) build vm test
	scripts/configure.sh test
	ninja --quiet -C build/test
	tests/abi/abi.py build/test/userspace/libtessera.so

clean: ## remove the build folder
	rm -rf build

help: ## list these targets
	sed -n 's/^\([a-z-]*\):.*## /\1 /p' Makefile | \
		while read -r name text; do printf 'make %-12s %s\n' "$$name" "$$text"; done
