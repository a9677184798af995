# SPDX-License-Identifier: MIT
foreach name : ['cse', 'fold', 'hoist', 'inline', 'narrow', 'prune', 'scalarize', 'simplify']
  unit_tests += {name: files(name + '.c', 'outline.c', '../reader/reading.c')}
endforeach
foreach name : ['algorithms', 'complex', 'functions', 'spellings']
  unit_tests += {name: files(name + '.c', 'outline.c', 'running.c', '../reader/reading.c')}
endforeach
