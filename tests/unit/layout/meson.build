# SPDX-License-Identifier: MIT
unit_tests = {'shape': files('shape.c'), 'copy': files('copy.c')}
