"""tilecast's engine, from engine.cc."""

import ctypes
import functools
import json
import weakref
from collections.abc import Callable
from ctypes import c_char_p, c_int64, c_size_t, c_void_p

from .pipeline_ops import Pipeline
from .processes import BIN
from .workloads import Array, get_data_type, make_shape_proto


@functools.cache
def _load_library() -> ctypes.CDLL:
    """Loads it on first use, because bench-kernels.so registers the same protobuf schemas."""
    library = ctypes.CDLL(str(BIN / "bench-engine.so"))
    library.CreateTransform.argtypes = [c_char_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t]
    library.CreateTransform.restype = c_void_p
    library.RunTransform.restype = c_char_p
    return library


def bind_transform(pipeline: Pipeline, out: Array) -> Callable[[], None]:
    """Returns a call that plans and runs `pipeline` into `out`. Both must outlive the call."""
    library, source = _load_library(), pipeline.input
    tensor = {
        "dtype": get_data_type(source.dtype.name),
        "tensor_shape": make_shape_proto(source.shape),
    }
    request = json.dumps({"tensor": tensor, "ops": [op.to_message() for op in pipeline.ops]})
    output = out.ctypes.data, out.nbytes, out.ctypes.shape_as(c_int64), out.ndim
    arguments = request.encode(), source.ctypes.data, *output
    handle, run_transform = c_void_p(library.CreateTransform(*arguments)), library.RunTransform

    def call() -> None:
        if error := run_transform(handle):
            raise RuntimeError(error.decode())

    weakref.finalize(call, library.DestroyTransform, handle)
    return call
