# SPDX-License-Identifier: MIT
foreach name : ['cse', 'fold', 'inline', 'prune', 'scalarize', 'simplify']
  unit_tests += {name: files(name + '.c', 'outline.c', '../reader/reading.c')}
endforeach
