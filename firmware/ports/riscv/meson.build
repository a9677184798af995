# SPDX-License-Identifier: MIT
# A build has one compiler for its own machine, so the cross compiler is run by hand.
riscv_gcc = find_program('riscv64-unknown-elf-gcc', required: false)
riscv_objcopy = find_program('riscv64-unknown-elf-objcopy', required: false)
riscv_target = ['--specs=picolibc.specs', '--picolibc-buildtype=release', '-march=rv64gc',
                '-mabi=lp64d', '-mcmodel=medany', '-DPICOLIBC_INTEGER_PRINTF_SCANF']

if not (riscv_gcc.found() and riscv_objcopy.found() and run_command(riscv_gcc, riscv_target,
    '-fsyntax-only', '-include', 'picolibc.h', '-xc', '/dev/null', check: false).returncode() == 0)
  message('leaving out the RISC-V firmware: on Debian, it needs gcc-riscv64-unknown-elf and',
    'picolibc-riscv64-unknown-elf')
  subdir_done()
endif

riscv_root = meson.project_source_root()
riscv_args = [
  riscv_target, '-std=gnu11', '-O2', '-ffunction-sections', '-fdata-sections',
  # Operands may be at any address. Only with this tuning does gcc reach them a word at a time.
  '-mno-strict-align', '-mtune=size',
  '-Wall', '-Wextra', '-Wno-unused-parameter', get_option('werror') ? '-Werror' : [],
  '-I' + riscv_root / 'firmware', '-I' + riscv_root / 'uapi',
  '-ffile-prefix-map=@0@=.'.format(meson.project_build_root()),
  '-ffile-prefix-map=@0@/='.format(riscv_root),
]
riscv_ccache = find_program('ccache', required: false)
riscv_compile = generator(riscv_ccache.found() ? riscv_ccache : find_program('env'),
  arguments: [riscv_gcc.full_path(), riscv_args, '@EXTRA_ARGS@', '-MD', '-MQ', '@OUTPUT@',
              '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@PLAINNAME@.o',
  depfile: '@PLAINNAME@.d',
)

riscv_shared = files('start.S', 'machine.c', 'report.c')
riscv_image_objects = [
  riscv_compile.process(riscv_shared, 'card.c', 'heap.c', core_sources,
    extra_args: ['-g', '-DTSR_RELEASE="@0@"'.format(meson.project_version())],
    preserve_path_from: riscv_root),
  riscv_compile.process(engine_sources, extra_args: engine_args + ['-g'],
    preserve_path_from: riscv_root),
]
# The processor has no vector unit, so unrolled loops would only be larger and slower to build.
foreach contract, sources : simd_sources
  riscv_image_objects += riscv_compile.process(sources,
    extra_args: simd_args + simd_variants['baseline'] +
      ['-g1', '-DUNROLL=', '-DTSR_VARIANT=baseline', '-ffp-contract=' + contract],
    preserve_path_from: riscv_root)
endforeach

riscv_share = get_option('datadir') / 'tessera/firmware'
riscv_link = [riscv_gcc, riscv_target, '-nostartfiles', '-o', '@OUTPUT@', '@INPUT@',
              '-T', files('memory.ld'), '-T']

riscv_rom_elf = custom_target('rom.elf',
  input: riscv_compile.process(riscv_shared, 'rom.c', extra_args: '-g'),
  output: 'rom.elf',
  command: [riscv_link, files('rom.ld')],
)
riscv_rom = custom_target('rom.bin',
  input: riscv_rom_elf,
  output: 'rom.bin',
  command: [riscv_objcopy, '-O', 'binary', '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: riscv_share,
  install_mode: 'rw-r--r--',
)
riscv_elf = custom_target('rv64.elf',
  input: riscv_image_objects,
  output: 'rv64.elf',
  command: [riscv_link, files('image.ld'), '-lm'],
  install: true,
  install_dir: riscv_share,
  install_mode: 'rw-r--r--',
)
# The kernel looks under lib, whatever the folder for libraries is.
riscv_image = custom_target('rv64.bin',
  input: riscv_elf,
  output: 'rv64.bin',
  command: [find_program('seal.py'), riscv_objcopy, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: 'lib/firmware/tessera',
)
alias_target('firmware-riscv', riscv_rom, riscv_image)
