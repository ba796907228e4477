# Generates the stubs into gen/. For another module, change go_package_prefix.
version: v2
inputs:
  - directory: ../../../proto
    paths: [../../../proto/tilecast/v1]
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example/gen
plugins:
  - local: [go, tool, protoc-gen-go]
    out: gen
    opt: paths=source_relative
    include_imports: true
  - local: [go, tool, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
