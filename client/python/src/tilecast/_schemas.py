"""The message classes, in a private descriptor pool to avoid conflicts with TensorFlow's."""

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Classes generated at run time have no static type.
Message = Any

pool = descriptor_pool.DescriptorPool()
_compiled = resources.files("tilecast").joinpath("schemas.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_compiled).file:
    pool.Add(_file)


def _get_message_class(name: str) -> Any:
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def serialize(message_class: Any, **fields: Any) -> bytes:
    """Serializes a message with `fields`. A dict is a nested message; None is an unset field."""
    serialized: bytes = message_class(**fields).SerializeToString()
    return serialized


def copy_foreign_message(value: object, message_class: Any) -> Message | None:
    """Copies `value` if it has the same message type in another pool, such as TensorFlow's."""
    descriptor = getattr(value, "DESCRIPTOR", None)
    if descriptor is None or descriptor.full_name != message_class.DESCRIPTOR.full_name:
        return None
    message: Message = value
    return message_class.FromString(message.SerializeToString())


DataType = pool.FindEnumTypeByName("tensorflow.DataType")
BoundedTensorSpecProto = _get_message_class("tensorflow.BoundedTensorSpecProto")
TensorProto = _get_message_class("tensorflow.TensorProto")

BatchRequest = _get_message_class("tilecast.v1.BatchRequest")
BatchResponse = _get_message_class("tilecast.v1.BatchResponse")
Operand = _get_message_class("tilecast.v1.Operand")
Report = _get_message_class("tilecast.v1.Report")
StatusDetails = _get_message_class("tilecast.wire.StatusDetails")
TransformRequest = _get_message_class("tilecast.v1.TransformRequest")
TransformResponse = _get_message_class("tilecast.v1.TransformResponse")
UploadRequest = _get_message_class("tilecast.v1.UploadRequest")
ValidateRequest = _get_message_class("tilecast.v1.ValidateRequest")
ValidateResponse = _get_message_class("tilecast.v1.ValidateResponse")

DeleteSpecRequest = _get_message_class("tilecast.v1.DeleteSpecRequest")
GetSpecRequest = _get_message_class("tilecast.v1.GetSpecRequest")
ListSpecsRequest = _get_message_class("tilecast.v1.ListSpecsRequest")
ListSpecsResponse = _get_message_class("tilecast.v1.ListSpecsResponse")
RegisterSpecRequest = _get_message_class("tilecast.v1.RegisterSpecRequest")
Spec = _get_message_class("tilecast.v1.Spec")
SpecSummary = _get_message_class("tilecast.v1.SpecSummary")
