# SPDX-License-Identifier: MIT
unit_tests = {
  'random': files('random.c', 'generate.c', 'rig.c'),
}
foreach name : ['cache', 'channels', 'collectives', 'composites', 'elements', 'file', 'fusion',
                'layouts', 'limits', 'lookups', 'loops', 'memory', 'operations', 'products', 'splice',
                'stencils', 'views']
  unit_tests += {name: files(name + '.c', 'rig.c')}
endforeach
