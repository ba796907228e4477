#include "tests/bench/calls.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "bench.grpc.pb.h"
#include "core/codec/typed_fields.h"
#include "grpcpp/create_channel.h"
#include "tests/bench/bare_tcp.h"
#include "tests/bench/make_pipeline.h"
#include "tilecast/client.h"
#include "tilecast/v1/tensor_service.grpc.pb.h"

namespace tilecast::bench {
namespace {

absl::Status CheckResult(bool is_correct) {
  return is_correct ? absl::OkStatus()
                    : absl::DataLossError("the result differs from expected_file");
}

absl::Status CompareWithExpected(const Workload& workload, Dims shape, std::string_view bytes) {
  return CheckResult(std::ranges::equal(shape, workload.expected_shape) &&
                     bytes == workload.expected);
}

absl::Status ConvertStatus(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

std::string_view GetChars(const TensorView& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()};
}

std::span<std::byte> GetWritableBytes(std::string& text) {
  return std::as_writable_bytes(std::span(text));
}

std::string AllocateResult(const Workload& workload) {
  std::string result(workload.expected.size(), 0);
  return result;
}

Client MakeClient(const Workload& workload) { return Client({.address = workload.job.address()}); }

template <class Service>
std::shared_ptr<typename Service::Stub> MakeStub(const Workload& workload) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // As in tilecast's client.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return Service::NewStub(grpc::CreateCustomChannel(workload.job.address(),
                                                    grpc::InsecureChannelCredentials(), arguments));
}

SpecName GetSpecName(const Workload& workload) {
  return {workload.job.request().input_spec().name()};
}

Call MakeFreshCall(const Workload& workload) {
  return [&, client = MakeClient(workload),
          pipeline = MakePipeline(workload.job.request())](bool check) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Tensor result, client.Transform(workload.input, pipeline));
    if (!check) return absl::OkStatus();
    if (!result.dtype().is_string())
      return CompareWithExpected(workload, result.shape(), GetChars(result));
    ABSL_ASSIGN_OR_RETURN(const auto strings, result.values<std::string_view>());
    return CompareWithExpected(workload, result.shape(), absl::StrJoin(strings, ""));
  };
}

Call MakeReusedCall(const Workload& workload) {
  return [&, client = MakeClient(workload), pipeline = MakePipeline(workload.job.request()),
          result = AllocateResult(workload)](bool check) mutable -> absl::Status {
    MemorySink sink(GetWritableBytes(result));
    ABSL_ASSIGN_OR_RETURN(const ResultInfo info, client.Transform(workload.input, pipeline, sink));
    return check ? CompareWithExpected(workload, info.type.shape, result) : absl::OkStatus();
  };
}

std::vector<TensorView> SplitRows(const TensorView& tensor) {
  const Shape& shape = tensor.shape();
  const TensorType row{
      &tensor.dtype(), {shape.begin() + 1, shape.end()}, tensor.type().count / shape.front()};
  std::vector<TensorView> rows;
  rows.reserve(shape.front());
  for (int64_t i = 0; i < shape.front(); ++i) {
    rows.emplace_back(row, tensor.bytes().data() + i * row.bytes());
  }
  return rows;
}

Call MakeBatchCall(const Workload& workload, bool stacked) {
  Pipeline pipeline = MakePipeline(workload.job.request());
  // An identity tile disables stacking, so each tensor is a separate item.
  if (!stacked) pipeline.Tile(Shape(SplitRows(workload.input).front().shape().size(), 1));
  return [&, client = MakeClient(workload), pipeline,
          rows = SplitRows(workload.input)](bool check) -> absl::Status {
    absl::Status item_status;
    std::string results;
    ABSL_RETURN_IF_ERROR(
        client.TransformBatch(rows, pipeline, [&](size_t, const absl::StatusOr<Tensor>& result) {
          item_status.Update(result.status());
          if (check && result.ok()) results += GetChars(*result);
        }));
    ABSL_RETURN_IF_ERROR(item_status);
    return CheckResult(!check || results == workload.expected);
  };
}

Call MakeDryRunCall(const Workload& workload) {
  return [&, client = MakeClient(workload),
          pipeline = MakePipeline(workload.job.request())](bool) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const ResultInfo info, client.DryRun(workload.input, pipeline));
    return CheckResult(info.type.shape == workload.expected_shape);
  };
}

Call MakeValidateCall(const Workload& workload) {
  return [&, client = MakeClient(workload), spec = GetSpecName(workload)](bool) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const v1::ValidateResponse reply, client.Validate(workload.input, spec));
    return CheckResult(reply.valid());
  };
}

Call MakeStubCall(const Workload& workload) {
  return [&, stub = MakeStub<v1::TensorService>(workload),
          result = AllocateResult(workload)](bool check) mutable -> absl::Status {
    v1::TransformRequest request = workload.job.request();
    if (request.encoding() == v1::ENCODING_TYPED) {
      SetTypedValues(workload.input.dtype(), workload.input.bytes().data(),
                     workload.input.type().count, *request.mutable_tensor());
    } else {
      request.mutable_tensor()->set_tensor_content(GetChars(workload.input));
    }
    grpc::ClientContext context;
    const auto replies = stub->Transform(&context, request);
    MemorySink sink(GetWritableBytes(result));
    for (v1::TransformResponse reply; replies->Read(&reply);) {
      ABSL_ASSIGN_OR_RETURN(const TensorProtoReader chunk, TensorProtoReader::Open(reply.tensor()));
      ABSL_RETURN_IF_ERROR(sink.Write(reply.offset(), chunk));
    }
    ABSL_RETURN_IF_ERROR(ConvertStatus(replies->Finish()));
    return CheckResult(!check || result == workload.expected);
  };
}

// The reply's own string counts as the result array, so it is not copied.
Call MakeTextbookCall(const Workload& workload, bool reuse) {
  return [&, reuse, stub = MakeStub<Textbook>(workload), request = TextbookRequest(),
          reused_reply = TextbookTensor()](bool check) mutable -> absl::Status {
    *request.mutable_ops() = workload.job.request().ops();
    TextbookTensor& input = *request.mutable_tensor();
    input.set_dtype(workload.input.dtype().id);
    input.mutable_shape()->Assign(workload.input.shape().begin(), workload.input.shape().end());
    input.set_content(GetChars(workload.input));
    TextbookTensor fresh;
    TextbookTensor& reply = reuse ? reused_reply : fresh;
    grpc::ClientContext context;
    ABSL_RETURN_IF_ERROR(ConvertStatus(stub->Transform(&context, request, &reply)));
    return check ? CompareWithExpected(workload, reply.shape(), reply.content()) : absl::OkStatus();
  };
}

Call MakeEmptyCall(const Workload& workload) {
  return [stub = MakeStub<Textbook>(workload)](bool) {
    grpc::ClientContext context;
    Empty reply;
    return ConvertStatus(stub->Noop(&context, Empty(), &reply));
  };
}

Call MakeTcpCall(const Workload& workload) {
  const std::string& address = workload.job.address();
  const int port = std::stoi(address.substr(address.rfind(':') + 1));
  return [&, client = std::make_shared<TcpClient>(port),
          result = AllocateResult(workload)](bool check) mutable -> absl::Status {
    ABSL_RETURN_IF_ERROR(client->Exchange(GetChars(workload.input), result));
    return CheckResult(!check || result.find_first_not_of(kTcpFiller) == std::string::npos);
  };
}

}  // namespace

Call MakeCall(const Workload& workload) {
  switch (workload.job.call_kind()) {
    case Job::FRESH: return MakeFreshCall(workload);
    case Job::REUSED: return MakeReusedCall(workload);
    case Job::BATCH: return MakeBatchCall(workload, /*stacked=*/true);
    case Job::UNSTACKED_BATCH: return MakeBatchCall(workload, /*stacked=*/false);
    case Job::DRY_RUN: return MakeDryRunCall(workload);
    case Job::VALIDATE: return MakeValidateCall(workload);
    case Job::STUB: return MakeStubCall(workload);
    case Job::TEXTBOOK_FRESH: return MakeTextbookCall(workload, /*reuse=*/false);
    case Job::TEXTBOOK_REUSED: return MakeTextbookCall(workload, /*reuse=*/true);
    case Job::EMPTY: return MakeEmptyCall(workload);
    case Job::TCP: return MakeTcpCall(workload);
    default: return [](bool) { return absl::InvalidArgumentError("call_kind is unknown"); };
  }
}

}  // namespace tilecast::bench
