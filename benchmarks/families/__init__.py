"""The benchmarks of each family of functions. A module here is found by itself, and defines:

OPERATIONS      an Operation for each name that its cases use
MAIN            the cases that the targets are set on
OTHERS          cases of the same kinds, in other shapes, dtypes and distributions
growing(items)  cases of about so many items, at least one for each public function
random_case(m)  a case for the sweep, drawn with the Maker `m`

Peers run in an interpreter that may lack stridewise, so a module imports neither it nor a peer.
"""

import importlib
import pkgutil

from benchmarks.cases import Case, Operation

MODULES = {
    module.name: importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
}
OPERATIONS: dict[str, Operation] = {
    name: operation for module in MODULES.values() for name, operation in module.OPERATIONS.items()
}


def family_of(case: Case) -> str:
    return case.family or OPERATIONS[case.operation].family
