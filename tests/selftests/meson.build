# SPDX-License-Identifier: MIT
# These run in a guest, which "make test" boots. A suite "vm=OPTIONS" asks for a boot of its own.
kernel_source = run_command(tessera_vm, '--print-path', 'source', check: true).stdout().strip()

selftest_dep = declare_dependency(
  include_directories: uapi_inc,
  compile_args: [
    '-isystem', kernel_source / 'tools/testing/selftests',
    '-D_FILE_OFFSET_BITS=64',
    cc.get_supported_arguments('-Wno-clobbered', '-Wno-missing-field-initializers',
      '-Wno-missing-prototypes', '-Wno-sign-compare'),
  ],
  dependencies: [libdrm.partial_dependency(compile_args: true, includes: true), threads],
)
# It is the kernel that is under test. A static program with no sanitizer starts and forks quickly
# in an emulated guest.
selftest_build = {
  'dependencies': selftest_dep,
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'optimization=1'],
}

selftest_lib_sources = files(
  'lib/board.c', 'lib/bystanders.c', 'lib/card.c', 'lib/channel.c', 'lib/check.c', 'lib/files.c',
  'lib/process.c', 'lib/program.c', 'lib/state.c', 'lib/syncobj.c', 'lib/udmabuf.c', 'lib/uring.c',
)
selftest_lib = static_library('selftest', selftest_lib_sources, kwargs: selftest_build)
selftest_program = selftest_build + {'link_with': selftest_lib, 'link_args': '-static'}

selftests = {
  'allocations': ['kselftest-long'],
  'arguments': ['kselftest'],
  'big_machine': ['kselftest', 'vm=--devices=2 --memory=2816M'],
  'buffers': ['kselftest'],
  'channels': ['kselftest'],
  'commands': ['kselftest'],
  'costs': ['kselftest'],
  'dmabuf': ['kselftest'],
  'fairness': ['kselftest'],
  'fences': ['kselftest'],
  'firmware': ['kselftest', 'vm=--firmware=riscv'],
  'hotplug': ['kselftest'],
  'io_uring': ['kselftest'],
  'iommu': ['kselftest', 'vm=--iommu'],
  'isolation': ['kselftest'],
  'lifetime': ['kselftest'],
  'limits': ['kselftest'],
  'monitoring': ['kselftest'],
  'nonsense': ['kselftest'],
  'pinning': ['kselftest'],
  'probe': ['kselftest'],
  'programs': ['kselftest'],
  'query': ['kselftest'],
  'queues': ['kselftest'],
  'recovery': ['kselftest'],
  'submit': ['kselftest'],
  'suspend': ['kselftest', 'vm='],
  'waiting': ['kselftest'],
}
foreach name, suites : selftests
  program = executable(name, name + '.c', kwargs: selftest_program)
  test(name, program, suite: ['selftests'] + suites, protocol: 'tap', timeout: 600)
endforeach

chaos = executable('chaos', 'chaos/chaos.c', 'chaos/worker.c', kwargs: selftest_program)
test('chaos', chaos, suite: ['selftests', 'kselftest'], protocol: 'tap', timeout: 600)
test('chaos-long', chaos, suite: ['selftests', 'chaos-long'], protocol: 'tap', timeout: 1800,
  env: {'TESSERA_CHAOS_SEED': '2', 'TESSERA_CHAOS_FAULTS': '1200'})

executable('latency', 'latency.c', kwargs: selftest_program)

# Between them, these pass every struct and pointer of the UAPI.
if host_machine.cpu_family() == 'x86_64'
  selftest_lib32 = static_library('selftest32', selftest_lib_sources,
    c_args: '-m32', kwargs: selftest_build)
  foreach name : ['arguments', 'buffers', 'commands', 'query', 'submit']
    program = executable(name + '32', name + '.c', link_with: selftest_lib32,
      c_args: '-m32', link_args: ['-m32', '-static'], kwargs: selftest_build)
    test(name + '32', program, suite: ['selftests', 'kselftest'], protocol: 'tap', timeout: 600)
  endforeach
endif
