"""Minimal protobuf wire encoding, which avoids the copies that protobuf makes of large payloads."""

_VARINT = 0
_DELIMITED = 2


def encode_field_prefix(number: int, size: int) -> bytes:
    """Returns the tag and length of a length-delimited field. `number` must be below 16."""
    prefix = [number << 3 | _DELIMITED]
    while size >= 0x80:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    prefix.append(size)
    return bytes(prefix)


def extract_field(message: memoryview, number: int) -> tuple[memoryview, bytes]:
    """Splits a message into a view of one message or bytes field and a copy of the other fields.

    Only the fields up to `number` are scanned, since serializers write fields in order. If the
    field is not found, the view is empty, and parsing the other fields still finds it.
    """
    position = 0
    while position < len(message):
        start = position
        tag, position = _read_varint(message, position)
        field, wire_type = divmod(tag, 8)
        if field > number or wire_type not in (_VARINT, _DELIMITED):
            break
        size, position = _read_varint(message, position)
        if wire_type == _DELIMITED:
            end = position + size
            if field == number:
                return message[position:end], b"".join((message[:start], message[end:]))
            position = end
    return message[:0], bytes(message)


def _read_varint(message: memoryview, position: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte = message[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
        shift += 7
