"""Converts NumPy arrays to TensorFlow tensors without changing any bit."""

import tensorflow as tf


def to_tensorflow(array):
    """Converts through serialized bytes, since other conversions can alter NaNs and subnormals."""
    if array.dtype == object:
        return tf.constant(array, tf.string)
    proto = tf.make_tensor_proto(0)
    proto.Clear()
    dtype = tf.as_dtype(array.dtype)
    proto.dtype, proto.tensor_content = dtype.as_datatype_enum, array.tobytes()
    proto.tensor_shape.CopyFrom(tf.TensorShape(array.shape).as_proto())
    return tf.io.parse_tensor(proto.SerializeToString(), dtype)
