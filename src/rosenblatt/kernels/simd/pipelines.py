"""Numba's compiler, less the work that is done again later, which shortens a first run.

Numba optimises every function three times and makes its machine code, even that of a step which is only ever inlined.
Like `cache`, this leans on Numba's internals, so it serves only the versions that it is tested with.
"""

import sys
from typing import Any

from numba import _dynfunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include these."""
        module.data_layout = self._codegen._data_layout


class _StepCode(_KernelCode):
    """It stays as it was written, until it is linked into a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):  # type: ignore[misc]
    code_type = _KernelCode

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.code_type(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class StepCompiler(KernelCompiler):
    code_type = _StepCode

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # Numba finds a step's code by its entry point, which is never called.
        module = sys.modules[function.__module__]
        key = _dynfunc.make_function(module, function.__name__, "", 0, result.environment, None)
        self.state.targetctx.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)
