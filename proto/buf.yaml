version: v2
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_FIELD
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  # Each exception is a name that TensorFlow, gRPC or our released API fixes.
  ignore_only:
    ENUM_VALUE_PREFIX: [grpc, tensorflow]
    ENUM_ZERO_VALUE_SUFFIX: [grpc, tensorflow]
    PACKAGE_DIRECTORY_MATCH: [tensorflow]
    PACKAGE_SAME_DIRECTORY: [tensorflow]
    PACKAGE_SAME_GO_PACKAGE: [tensorflow]
    PACKAGE_SAME_JAVA_MULTIPLE_FILES: [tensorflow]
    PACKAGE_VERSION_SUFFIX: [tensorflow, tilecast/wire]
    RPC_REQUEST_RESPONSE_UNIQUE: [grpc, tilecast/v1/tensor_service.proto]
    RPC_REQUEST_STANDARD_NAME: [grpc, tilecast/v1/tensor_service.proto]
    RPC_RESPONSE_STANDARD_NAME: [grpc, tilecast/v1]
    SERVICE_SUFFIX: [grpc]
