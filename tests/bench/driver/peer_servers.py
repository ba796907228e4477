"""TensorFlow's and Triton's servers, each called through its own Python client."""

import json
import sys
from pathlib import Path

from .measure import Sampler, make_checked_sampler
from .processes import ROOT, Harness
from .workloads import STRING, Array, Workload, view_bytes

_TRITON_PREFIX = ROOT / ".dev/bench-triton"
_TENSORFLOW_SERVER = """
import sys, tensorflow as tf
tf.distribute.Server({"bench": [f"127.0.0.1:{sys.argv[1]}"]}, protocol="grpc").join()
"""


def make_tensorflow_sampler(
    harness: Harness, workload: Workload, *, precompiled: bool = False
) -> Sampler:
    """By Session.make_callable or, if `precompiled`, by the private call that skips more Python."""
    import tensorflow as tf
    from tensorflow.core.protobuf.config_pb2 import CallableOptions

    address = harness.serve(
        "tensorflow", lambda p: [sys.executable, "-c", _TENSORFLOW_SERVER, str(p)]
    )
    with tf.Graph().as_default() as graph:
        dtype = tf.string if workload.dtype == STRING else workload.dtype
        result = source = tf.compat.v1.placeholder(dtype, workload.shape)
        if workload.to:
            result = tf.raw_ops.Cast(x=result, DstT=workload.to)
        if workload.multiples:
            result = tf.raw_ops.Tile(input=result, multiples=workload.multiples)
    session = tf.compat.v1.Session(f"grpc://{address}", graph)
    harness.case_resources.callback(session.close)
    tensor = workload.argument
    if precompiled:
        options = CallableOptions(feed=[source.name], fetch=[result.name])
        call = session._make_callable_from_options(options)
        return make_checked_sampler(lambda: call(tensor)[0], workload.matches_expected)
    call = session.make_callable(result, [source])
    return make_checked_sampler(lambda: call(tensor), workload.matches_expected)


def _make_triton_command(directory: Path, port: int) -> list[str | Path]:
    """Lays out a backend and two models for the bare server, without PyTriton's relay."""
    [triton] = _TRITON_PREFIX.glob("lib/python3.??/site-packages/pytriton/tritonserver")
    stubs = triton / "python_backend_stubs" / triton.parents[2].name.removeprefix("python")
    backend = directory / "backends/python"
    backend.mkdir(parents=True)
    for file in [*(triton / "backends/python").iterdir(), *stubs.iterdir()]:
        (backend / file.name).symlink_to(file)
    for model, data_type in [("numbers", "TYPE_UINT8"), ("strings", "TYPE_STRING")]:
        (version := directory / "models" / model / "1").mkdir(parents=True)
        (version / "model.py").write_text(
            f"import sys; sys.path.insert(0, {str(ROOT / 'tests/bench')!r})\n"
            "from driver.triton_model import TritonPythonModel\n"
        )
        (version.parent / "config.pbtxt").write_text(
            'backend: "python" instance_group { kind: KIND_CPU } '
            f'input {{ name: "x" data_type: {data_type} dims: -1 }} '
            f'output {{ name: "y" data_type: {data_type} dims: -1 }}'
        )
    return [
        triton / "bin/tritonserver",
        f"--model-repository={directory}/models",
        f"--backend-directory={backend.parent}",
        "--grpc-address=127.0.0.1",
        f"--grpc-port={port}",
        "--allow-http=false",
        "--allow-metrics=false",
    ]


def make_triton_sampler(harness: Harness, workload: Workload) -> Sampler:
    """Numbers travel as bytes, so that one model serves every dtype."""
    from tritonclient import grpc

    environment = {
        "LD_LIBRARY_PATH": f"{_TRITON_PREFIX}/lib",  # For libpython.
        "PYTHONHOME": str(_TRITON_PREFIX),
    }
    address = harness.serve(
        "triton",
        lambda port: _make_triton_command(harness.directory / "triton", port),
        environment,
    )
    client = harness.case_resources.enter_context(grpc.InferenceServerClient(address))
    strings = workload.dtype == STRING
    tensor = workload.argument.reshape(-1) if strings else view_bytes(workload.input)
    source = grpc.InferInput("x", tensor.shape, "BYTES" if strings else "UINT8")
    model, dtype = ("strings", "object") if strings else ("numbers", workload.result_dtype)
    parameters = {
        "workload": json.dumps([workload.dtype, workload.shape, workload.to, workload.multiples])
    }
    shape = workload.result_shape

    def call() -> Array:
        source.set_data_from_numpy(tensor)
        result: Array = client.infer(model, [source], parameters=parameters).as_numpy("y")
        return result.view(dtype).reshape(shape)

    return make_checked_sampler(call, workload.matches_expected)
