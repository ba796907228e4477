"""Other libraries' casts and tiles, on one thread. Each writes to `out` if it can."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .measure import Sampler, UnsupportedCaseError, WrongResultError, make_checked_sampler
from .workloads import Array, Workload, get_broadcast_shapes, view_bytes

# A timed call, and an untimed conversion of its return value to an array.
Kernel = tuple[Callable[[], Any], Callable[[Any], Array]]
Peer = Callable[[Workload, Array], Kernel]


def make_sampler(peer: Peer, workload: Workload, out: Array) -> Sampler:
    try:
        with warnings.catch_warnings(action="ignore"):  # Discarded imaginary parts.
            call, as_array = peer(workload, out)
            sample = make_checked_sampler(
                call, lambda result: workload.matches_expected(as_array(result))
            )
    except WrongResultError:
        raise UnsupportedCaseError("gives a different result") from None
    except ImportError:
        raise
    except Exception:  # Each library raises its own type for an unsupported dtype.
        raise UnsupportedCaseError("does not support the dtypes") from None

    def sample_quietly(seconds: float) -> float:
        with warnings.catch_warnings(action="ignore"):
            return sample(seconds)

    return sample_quietly


def bind_numpy(workload: Workload, out: Array) -> Kernel:
    source, target = workload.input, out
    if workload.multiples:
        source_shape, target_shape = get_broadcast_shapes(workload.shape, workload.multiples)
        source, target = source.reshape(source_shape), out.reshape(target_shape)
    return lambda: np.copyto(target, source, "unsafe"), lambda _: out


def bind_numpy_tile(workload: Workload, _: Array) -> Kernel:
    return functools.partial(np.tile, workload.input, workload.multiples or ()), np.asarray


def bind_pytorch(workload: Workload, out: Array) -> Kernel:
    import torch

    torch.set_num_threads(1)
    source = torch.from_numpy(view_bytes(workload.input)).view(getattr(torch, workload.dtype))
    target = torch.from_numpy(view_bytes(out)).view(getattr(torch, workload.result_dtype))
    if workload.multiples:
        source_shape, target_shape = get_broadcast_shapes(workload.shape, workload.multiples)
        source, target = source.view(source_shape), target.view(target_shape)
    return lambda: target.copy_(source), lambda _: out


@functools.cache
def _import_tensorflow() -> Any:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    return tf


def bind_tensorflow(workload: Workload, _: Array) -> Kernel:
    tf = _import_tensorflow()
    source = tf.constant(workload.input)
    if workload.multiples:
        multiples = tf.constant(workload.multiples)
        return lambda: tf.raw_ops.Tile(input=source, multiples=multiples), np.asarray
    to = tf.as_dtype(np.dtype(workload.result_dtype))
    return lambda: tf.raw_ops.Cast(x=source, DstT=to), np.asarray


def bind_onnx_runtime(workload: Workload, out: Array) -> Kernel:
    from onnx import helper

    from .onnx_graph import Node, bind_graph

    if "int4" in workload.dtype + workload.result_dtype:
        raise NotImplementedError("ONNX packs two elements into a byte")
    if workload.multiples:
        node = Node("Tile", [np.array(workload.multiples)])
    else:
        node = Node("Cast", attributes={"to": helper.np_dtype_to_tensor_dtype(out.dtype)})
    return bind_graph([node], workload.input, out), lambda _: out


OPTIONAL_PEERS: dict[str, Peer] = {
    "TensorFlow": bind_tensorflow,
    "PyTorch": bind_pytorch,
    "ONNX Runtime": bind_onnx_runtime,
}
NAMES = ("NumPy", *OPTIONAL_PEERS)
