tilecast_library(codec
  SOURCES json_object.cc literal.cc literal_syntax.cc message_file.cc plain_json.cc report.cc
          spec_file.cc string_content.cc tensor_proto_reader.cc typed_fields.cc
  LIBRARIES tilecast_tensor utf8_range::utf8_validity)
