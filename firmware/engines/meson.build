# SPDX-License-Identifier: MIT
# Scratch memory and bindings hold one type after another, and nothing here reads errno.
# Many virtual machines never predict an indirect jump, so a switch is quicker as comparisons.
engine_args = ['-fno-strict-aliasing', '-fno-math-errno', '-fno-jump-tables']

subdir('factor')
subdir('matmul')
subdir('routine')
engine_sources = factor_sources + matmul_sources + routine_sources + files(
  'arena.c',
  'axes.c',
  'copy.c',
  'deposit.c',
  'fft.c',
  'fold.c',
  'frame.c',
  'gather.c',
  'kernel.c',
  'kernel_chains.c',
  'kernel_steps.c',
  'lookup.c',
  'loop.c',
  'matrix.c',
  'own.c',
  'scalar.c',
  'scatter.c',
  'sort.c',
  'sort_key.c',
  'sort_order.c',
  'stock.c',
  'types.c',
  'windows.c',
)
firmware_variants += static_library('engines', engine_sources,
  # A vector load of two fields that were stored apart stalls until all earlier stores are done.
  c_args: [engine_args, '-fno-tree-slp-vectorize'],
  include_directories: [firmware_inc, uapi_inc],
)

# By whether a product and a sum may be contracted, which is never so for two of a kernel's.
simd_sources = {
  'off': files('simd/action.c', 'simd/arithmetic.c', 'simd/chain.c', 'simd/convert.c',
               'simd/deposit.c', 'simd/indexing.c', 'simd/lookup.c', 'simd/move.c',
               'simd/reduction.c', 'simd/variant.c'),
  'fast': files('simd/butterfly.c', 'simd/function.c', 'simd/wide_function.c') + multiply_sources +
          factor_simd_sources,
}
simd_args = engine_args + [ '-fno-trapping-math', '-Wno-psabi']
# Full debugging information for so much unrolled code would double the time to build it.
if get_option('debug')
  simd_args += '-g1'
endif

# Instrumenting every unrolled copy of a loop takes minutes, and shows nothing new.
if get_option('b_sanitize') != 'none'
  simd_args += ['-DUNROLL=', '-DTSR_SANITIZED']
endif
if get_option('fuzz')
  simd_args += '-fno-sanitize-coverage=trace-cmp'
endif

simd_variants = {'baseline': ['-DTSR_VECTOR_SIZE=16']}
if host_machine.cpu_family() == 'x86_64'
  avx2_args = ['-mavx2', '-mfma', '-mf16c', '-mpopcnt']
  simd_variants += {
    'avx2': ['-DTSR_VECTOR_SIZE=32', avx2_args],
    'avx512': ['-DTSR_VECTOR_SIZE=64', avx2_args, '-mavx512f', '-mavx512dq', '-mavx512bw',
               '-mavx512vl', '-mprefer-vector-width=512'],
  }
endif
foreach name, args : simd_variants
  foreach contract, sources : simd_sources
    firmware_variants += static_library('simd_@0@_@1@'.format(name, contract), sources,
      c_args: [simd_args, args, '-DTSR_VARIANT=' + name, '-ffp-contract=' + contract],
      include_directories: [firmware_inc, uapi_inc],
    )
  endforeach
endforeach
