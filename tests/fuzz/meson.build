# SPDX-License-Identifier: MIT
# The target NAME is NAME.c, which defines LLVMFuzzerTestOneInput(), and its inputs in seeds/NAME/.
# The number is how many inputs the short run tries: as many as take a few seconds.
fuzzers = {
  'bytecode': 10000,
  'text': 10000,
  'tsr': 20000,
  'layout': 30000,
  'npy': 100000,
  'npz': 100000,
  'safetensors': 50000,
  'verifier': 4000,
}

foreach name, runs : fuzzers
  # A build without libFuzzer still compiles the target, so that it cannot rot unseen.
  target = static_library('fuzz_' + name, name + '.c', dependencies: internal_dep)
  if get_option('fuzz')
    program = executable(name, link_whole: target, dependencies: internal_dep,
      link_args: '-fsanitize=fuzzer',
    )
    test(name, files('run.sh'),
      args: [program, meson.current_source_dir() / 'seeds' / name, runs.to_string()],
      suite: 'fuzz', env: test_env, timeout: 1200,
    )
  endif
endforeach
