"""The server reads TensorFlow's messages, and TensorFlow reads the server's."""

import collections
import subprocess
import sys

import grpc
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import json_format, text_format
from tensorflow.core.framework import tensor_pb2
from tensorflow.core.protobuf import struct_pb2
from tensorflow.python.framework.tensor_spec import BoundedTensorSpec
from tensorflow.python.saved_model.nested_structure_coder import decode_proto, encode_structure

import tilecast
from samples import NUMERIC, assert_identical, make_random_array
from servers import Server
from tilecast import _schemas

TENSORFLOW_FILES = [
    "tensorflow/core/framework/tensor.proto",
    "tensorflow/core/framework/tensor_shape.proto",
    "tensorflow/core/framework/types.proto",
    "tensorflow/core/protobuf/struct.proto",
]
ACTION = BoundedTensorSpec([None, 3], tf.int32, [1, 1, 0], 5, name="action")


@pytest.mark.parametrize("imports", ["tilecast, tensorflow", "tensorflow, tilecast"])
def test_imports_in_either_order(server, imports):
    script = f"import {imports}; print(tilecast.Client().cast([1.5], 'bfloat16').tolist())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1.5]\n"


def describe_field(field):
    named_type = field.message_type or field.enum_type
    return {
        "number": field.number,
        "type": named_type.full_name if named_type else field.type,
        "repeated": field.is_repeated,
        "packed": field.is_packed,
        "oneof": field.containing_oneof and field.containing_oneof.name,
        "json_name": field.json_name,
    }


def walk_messages(messages):
    for message in messages:
        yield message
        yield from walk_messages(message.nested_types)


@pytest.mark.parametrize("path", TENSORFLOW_FILES)
def test_schema_matches_tensorflows(path):
    tilecast_file = _schemas.pool.FindFileByName(path)
    tensorflow_file = tensor_pb2.DESCRIPTOR.pool.FindFileByName(path)
    assert tilecast_file.package == tensorflow_file.package
    assert tilecast_file.message_types_by_name or tilecast_file.enum_types_by_name

    for name, enum in tilecast_file.enum_types_by_name.items():
        expected_values = tensorflow_file.enum_types_by_name[name].values
        assert {v.name: v.number for v in enum.values} == {
            v.name: v.number for v in expected_values
        }

    for message in walk_messages(tilecast_file.message_types_by_name.values()):
        tensorflow_message = tensorflow_file.pool.FindMessageTypeByName(message.full_name)
        assert tensorflow_message.file.name == path
        expected = {field.name: describe_field(field) for field in tensorflow_message.fields}
        if message.name == "TensorProto":
            del expected["resource_handle_val"], expected["variant_val"]
        if message.name == "StructuredValue":  # Only the fields that spec files use.
            expected = {field.name: expected[field.name] for field in message.fields}
        assert {field.name: describe_field(field) for field in message.fields} == expected


def echo_tensor(server, proto, **options):
    """Sends TensorFlow's bytes with no ops, and parses each reply's tensor as TensorFlow's."""
    request = _schemas.TransformRequest(**options)
    request.tensor.ParseFromString(proto.SerializeToString())
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_stream("/tilecast.v1.TensorService/Transform")
        replies = map(_schemas.TransformResponse.FromString, call(request.SerializeToString()))
        return [tensor_pb2.TensorProto.FromString(r.tensor.SerializeToString()) for r in replies]


def make_array_without_nan(name, shape):
    """Python's floats do not preserve NaN payloads."""
    values = make_random_array(name, shape)
    if "float" in name or "complex" in name:
        values[values != values] = 1
    return values


def parse_tensor(proto):
    dtype = tf.as_dtype(proto.dtype)
    values = tf.io.parse_tensor(proto.SerializeToString(), dtype).numpy()
    if dtype == tf.dtypes.experimental.int4:  # From `int_val`, the sign fills the high nibble.
        values = values.astype(np.int8).astype(values.dtype)
    return np.asarray(values, object) if dtype == tf.string else values.view(dtype.as_numpy_dtype)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
@pytest.mark.parametrize("encoding", ["ENCODING_UNSPECIFIED", "ENCODING_TYPED"])
@pytest.mark.parametrize("name", [*NUMERIC, "string"])
def test_tensor_proto_round_trip(server, name, encoding):
    for shape in [(), (1,), (0, 3), (2, 3, 4)]:
        values = make_array_without_nan(name, shape)
        [reply] = echo_tensor(server, tf.make_tensor_proto(values), encoding=encoding)
        if name != "string" and values.size:
            assert bool(reply.tensor_content) == (encoding == "ENCODING_UNSPECIFIED")
        assert_identical(tf.make_ndarray(reply), values)
        assert_identical(np.asarray(parse_tensor(reply)), values)


@pytest.mark.parametrize("encoding", ["ENCODING_UNSPECIFIED", "ENCODING_TYPED"])
def test_tensorflow_parses_each_chunk_of_a_large_result(server, encoding):
    values = np.arange(700_000, dtype=np.float32).reshape(1000, 700)
    replies = echo_tensor(server, tf.make_tensor_proto(values), encoding=encoding)
    assert len(replies) > 1
    for read in (tf.make_ndarray, parse_tensor):
        assert_identical(np.concatenate([read(reply) for reply in replies]), values.ravel())


@pytest.mark.parametrize(
    "strings",
    [[], [b""], [b"a\0b", b"", b"c" * 200], [b"%d" % i for i in range(150_000)]],
    ids=["none", "empty", "mixed", "several replies"],
)
def test_tensorflow_parses_packed_strings(server, strings):
    values = np.array(strings, object)
    replies = echo_tensor(server, tf.make_tensor_proto(values, tf.string), pack_strings=True)
    assert not any(reply.string_val for reply in replies)
    assert_identical(np.concatenate([parse_tensor(reply) for reply in replies]), values)


def test_last_value_is_repeated_to_fill_the_shape(client):
    proto = tf.make_tensor_proto([1.5, 1.2], shape=[100, 28])
    assert len(proto.float_val) == 2
    assert_identical(client.transform(proto).array, tf.make_ndarray(proto))


def test_strings_in_tensor_content(client):
    proto = tensor_pb2.TensorProto(
        dtype="DT_STRING",
        tensor_shape=tf.TensorShape([3]).as_proto(),
        tensor_content=b"\x02\x00\xc8\x01ab" + b"c" * 200,
    )
    assert_identical(client.transform(proto).array, parse_tensor(proto))


@pytest.mark.parametrize(("name", "shape"), [("int64", (900, 1000)), ("string", (300, 400))])
def test_large_tensor_proto_is_uploaded(proxy, proxied_client, name, shape):
    values = make_random_array(name, shape)
    assert_identical(proxied_client.transform(tf.make_tensor_proto(values)).array, values)
    assert proxy.called_methods == ["TransformUpload"]


@pytest.mark.parametrize("name", ["float32", "bfloat16", "float8_e5m2", "qint8", "int4", "string"])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_eager_tensors(client, name, shape):
    values = make_random_array(name, shape)
    proto = tf.make_tensor_proto(values)
    tensor = tf.io.parse_tensor(proto.SerializeToString(), proto.dtype)
    assert_identical(client.transform(tensor).array, tf.make_ndarray(proto))


def test_list_of_tensors_is_exact(client):
    tensors = [tf.constant([2**53 + 1], tf.int64), tf.Variable([2.0], dtype=tf.bfloat16)]
    assert_identical(client.transform(tensors).array, np.int64([[2**53 + 1], [2]]))


def test_ragged_and_sparse_tensors(client):
    assert_identical(client.transform(tf.ragged.constant([[1], [2]])).array, np.int32([[1], [2]]))
    with pytest.raises(tilecast.InvalidArgumentError, match=r"ragged: element \[1\] has shape"):
        client.transform(tf.ragged.constant([[1, 2], [3]]))
    with pytest.raises(tilecast.InvalidArgumentError, match="to_dense"):
        client.transform(tf.sparse.from_dense([1, 0]))


def test_variables_and_dtypes(client):
    assert_identical(client.cast(tf.Variable([1.5]), tf.half), np.float16([1.5]))


@pytest.mark.parametrize("dtype", [tf.dtypes.experimental.int2, tf.variant, tf.resource])
def test_unsupported_dtypes_are_unimplemented(client, dtype):
    with pytest.raises(tilecast.UnimplementedError):
        client.cast([1], dtype)


def test_spec_object_and_its_proto_are_equivalent(client):
    encoded = encode_structure(ACTION).bounded_tensor_spec_value
    assert client.register_spec(encoded) == client.register_spec(ACTION)
    assert client.validate(tf.constant([[1, 5, 0]]), "action")
    [violation] = client.validate(tf.constant([[1, 0, 0]]), "action").report.violations
    assert (violation.kind, violation.index) == (tilecast.Kind.BELOW_MINIMUM, (0, 1))


def test_unnamed_spec_of_unknown_rank(client):
    summary = client.register_spec(tf.TensorSpec(None, tf.string), name="text")
    assert summary == tilecast.SpecSummary("text", 1, np.dtype(object), None)


def test_tensorflow_decodes_a_returned_spec(server, client):
    client.register_spec(ACTION)
    with grpc.insecure_channel(server.address) as channel:
        request = _schemas.serialize(_schemas.GetSpecRequest, name="action")
        reply = channel.unary_unary("/tilecast.v1.SpecService/GetSpec")(request)
    value = struct_pb2.StructuredValue()
    spec = _schemas.Spec.FromString(reply).spec
    value.bounded_tensor_spec_value.ParseFromString(spec.SerializeToString())
    assert decode_proto(value) == ACTION


@pytest.mark.parametrize(
    ("extension", "write"),
    [
        ("pb", lambda message: message.SerializeToString()),
        ("pbtxt", lambda message: text_format.MessageToString(message).encode()),
        ("json", lambda message: json_format.MessageToJson(message).encode()),
    ],
)
def test_nested_spec_file(tmp_path, extension, write):
    pixels = BoundedTensorSpec([84, 84], tf.uint8, 0, 200, name="observation")
    speed = BoundedTensorSpec([], tf.float16, -0.5, np.inf, name="observation")
    step = collections.namedtuple("Step", ["observation", "action", "info"])(
        observation={"pixels": pixels, "speed": speed},
        action=[ACTION, (tf.TensorSpec([2], tf.bool),)],
        info=(None, ()),
    )
    path = tmp_path / f"policy.{extension}"
    path.write_bytes(write(encode_structure(step)))

    with Server("--specs", path) as server, tilecast.Client(server.address) as client:
        assert [(spec.name, spec.dtype, spec.shape) for spec in client.list_specs()] == [
            ("policy/action/0", np.int32, (None, 3)),
            ("policy/action/1/0", np.bool_, (2,)),
            ("policy/observation/pixels", np.uint8, (84, 84)),
            ("policy/observation/speed", np.float16, ()),
        ]
        assert client.get_spec("policy/action/1/0").minimum is None
        assert client.validate(np.float16(60000), "policy/observation/speed")
        assert not client.validate(np.float16(-1), "policy/observation/speed")
        bright = np.full((84, 84), 201, np.uint8)
        assert client.validate(bright, "policy/observation/pixels").report.count == 84 * 84
