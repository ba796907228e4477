// The examples that end each page of --help.

#ifndef TILECAST_CLI_HELP_H_
#define TILECAST_CLI_HELP_H_

namespace tilecast::cli {

inline constexpr const char* kMainHelp = R"(Examples:
  tilecast --local tile '[[1,2,3],[4,5,6]]' --multiples 2,1
  tilecast --local --specs specs/ validate episode.npy --spec action --batch-dims 1
  tilecast cast images.npy --to float16 -o half.npy
  tilecast spec register --name action --dtype float32 --shape 2 --min -1 --max 1
  tilecast validate '[0.5, 2]' --spec action
  tilecast spec list --server tiles:50051 --tls-ca ca.pem --token-file token

Exit status:
  0 success    1 a tensor failed its check    2 wrong usage or bad input
  3 the server is unreachable                 4 refused for another reason)";

inline constexpr const char* kTileHelp = R"(Examples:
  tilecast tile '[[1,2,3],[4,5,6]]' --multiples 2,1
  tilecast tile features.npy --multiples 10000,1 -o batch.npy)";

inline constexpr const char* kCastHelp = R"(Examples:
  tilecast cast '[1, 300]' --to uint8 --overflow saturate
  tilecast cast weights.npy --to bfloat16 -o weights.pb)";

inline constexpr const char* kTransformHelp = R"(Examples:
  tilecast transform frame.npy --spec pixels --cast float16 --tile 8,1,1 -o batch.npy
  tilecast transform image.npy --cast float32 --divide 255 --subtract 0.485,0.456,0.406 \
      --divide 0.229,0.224,0.225 --transpose 2,0,1 -o input.npy
  tilecast transform '[[1, 2, 3], [4, 5, 6]]' --slice :,1: --reverse -1 --clip ,5
  tilecast transform '[1.5, 300]' --cast int8,saturate --cast float32 --json
  tilecast transform tensor.pbtxt -o tensor.npy)";

inline constexpr const char* kValidateHelp = R"(Examples:
  tilecast validate '[0.5, 2]' --spec action
  tilecast validate episode.npy --spec action --batch-dims 1)";

inline constexpr const char* kSpecHelp = R"(Examples:
  tilecast spec register action.pbtxt
  tilecast spec list
  tilecast spec get action --version 1
  tilecast spec delete action)";

inline constexpr const char* kRegisterHelp = R"(Examples:
  tilecast spec register action.pbtxt observation.json
  tilecast spec register --name action --dtype float32 --shape -1,3 --min -1 --max '[1,1,2]')";

inline constexpr const char* kHealthHelp = R"(Example:
  tilecast health --server 127.0.0.1:50051 --timeout 2)";

inline constexpr const char* kBenchHelp = R"(With no ops and no spec, it casts to float16.

Examples:
  tilecast bench --shape 3,640,640 --clients 4
  tilecast bench --shape 8 --batch 100000
  tilecast bench frame.npy --spec pixels --cast float32 --duration 10)";

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_HELP_H_
