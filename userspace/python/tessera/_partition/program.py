# SPDX-License-Identifier: MIT
"""What the plugin is given in place of a sharded program. userspace/pjrt/options.h is its side."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func, stablehlo

from tessera._partition import shardy
from tessera._partition.localize import SHARDING, Program, Scope
from tessera._partition.placement import Placement

FUNCTION = "tessera_per_device"
OPTION = "tessera_shardings"


class Partitioned(NamedTuple):
    # FUNCTION is the program of one device. "main" keeps only its signature, which jaxlib reads.
    module: Any
    # A module that only states how the arguments and results are sharded, for OPTION.
    shardings: str


def _take_shardings(function: Any, name: str, count: int) -> list[Any]:
    if name not in function.attributes:
        return [None] * count
    each = [{entry.name: entry.attr for entry in listed} for listed in function.attributes[name]]
    shardings = [attributes.pop(SHARDING, None) for attributes in each]
    function.attributes[name] = ir.ArrayAttr.get([ir.DictAttr.get(rest) for rest in each])
    return shardings


def _declare(name: str, kind: Any) -> Any:
    function = func.FuncOp(name, kind, visibility="public")
    with ir.InsertionPoint(function.add_entry_block()):
        func.return_(stablehlo.CustomCallOp(kind.results, [], FUNCTION).results)
    return function


def _describe(kind: Any, arguments: Sequence[Placement], results: Sequence[Placement]) -> str:
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        _declare("main", kind)
    each = [placement.as_hlo() for placement in results] or ["{replicated}"]
    attributes = module.operation.attributes
    attributes["mhlo.spmd_output_sharding"] = ir.StringAttr.get(
        each[0] if len(each) == 1 else f"{{{', '.join(each)}}}"
    )
    attributes["mhlo.spmd_parameters_shardings"] = ir.ArrayAttr.get(
        [ir.StringAttr.get(placement.as_hlo()) for placement in arguments]
    )
    return str(module)


def partition(original: Any, devices: int) -> Partitioned:
    with original.context, ir.Location.unknown():
        module = ir.Module.parse(mlir.module_to_bytecode(original))
        shardy.propagate(module)
        functions = ir.SymbolTable(module.operation)
        scope = Scope(Program(module, devices, shardy.Meshes(module), functions))
        main = functions["main"]
        overall = main.type

        def placements(name: str, kinds: Sequence[Any]) -> list[Placement]:
            shapes = [getattr(kind, "shape", ()) for kind in kinds]
            return list(map(scope.read, _take_shardings(main, name, len(kinds)), shapes))

        arguments = placements("arg_attrs", overall.inputs)
        results = placements("res_attrs", overall.results)
        scope.function(main, arguments, results)
        scope.program.finish()
        main.attributes["sym_name"] = ir.StringAttr.get(FUNCTION)
        with ir.InsertionPoint(module.body):
            _declare("main", overall)
        module.operation.verify()
        mlir.dump_module_to_file(module, "per_device")
        return Partitioned(module, _describe(main.type, arguments, results))
