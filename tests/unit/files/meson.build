# SPDX-License-Identifier: MIT
unit_tests = {'files': files('files.c')}
