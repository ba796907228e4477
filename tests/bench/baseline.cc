// bench-baseline KIND PORT: a server on loopback to measure against, until it is killed.
//
//   textbook   A synchronous unary server with tilecast's kernels. It also serves empty calls.
//   callback   Only empty calls, with the callback API.
//   queue      Only empty calls, with one thread on a completion queue.
//   tcp        A bare TCP stream.

#include <iostream>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "bench.grpc.pb.h"
#include "core/kernels/cast.h"
#include "core/kernels/strided_copy.h"
#include "core/tensor/buffer.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "grpcpp/grpcpp.h"
#include "tests/bench/bare_tcp.h"

namespace tilecast::bench {
namespace {

const std::byte* GetBytes(const TextbookTensor& tensor) {
  return reinterpret_cast<const std::byte*>(tensor.content().data());
}

std::byte* AllocateContent(TextbookTensor& tensor, int64_t size) {
  tensor.mutable_content()->resize(size);
  return reinterpret_cast<std::byte*>(tensor.mutable_content()->data());
}

// Its only client is the benchmark, so it trusts the shapes.
absl::StatusOr<TextbookTensor> ApplyOp(const v1::Op& op, const TextbookTensor& input) {
  TextbookTensor result;
  result.set_dtype(op.has_cast() ? op.cast().dtype() : input.dtype());
  *result.mutable_shape() = input.shape();
  for (int i = 0; i < op.tile().multiples_size(); ++i) {
    result.set_shape(i, input.shape(i) * op.tile().multiples(i));
  }
  ABSL_ASSIGN_OR_RETURN(const Dtype* from, LookUpDtype(input.dtype()));
  ABSL_ASSIGN_OR_RETURN(const Dtype* to, LookUpDtype(result.dtype()));
  ABSL_ASSIGN_OR_RETURN(const int64_t count, CountElements(result.shape(), to->size()));
  std::byte* out = AllocateContent(result, count * to->size());
  if (op.has_tile()) {
    CopyStrided(StridedLayout::Broadcast(input.shape(), result.shape()),
                {GetBytes(input), to->size()}, 0, count, out);
  } else if (Caster::For({from->element, to->element}).Run(GetBytes(input), count, out) > 0) {
    return absl::OutOfRangeError("a value does not fit");
  }
  return result;
}

class TextbookService final : public Textbook::Service {
 public:
  grpc::Status Transform(grpc::ServerContext* /*context*/, const TextbookRequest* request,
                         TextbookTensor* reply) override {
    const TextbookTensor* input = &request->tensor();
    for (const v1::Op& op : request->ops()) {
      absl::StatusOr<TextbookTensor> result = ApplyOp(op, *input);
      if (!result.ok()) return {grpc::INVALID_ARGUMENT, result.status().ToString()};
      *reply = *std::move(result);
      input = reply;
    }
    return grpc::Status::OK;
  }

  grpc::Status Noop(grpc::ServerContext* /*context*/, const Empty* /*request*/,
                    Empty* /*reply*/) override {
    return grpc::Status::OK;
  }
};

class CallbackService final : public Textbook::CallbackService {
 public:
  grpc::ServerUnaryReactor* Noop(grpc::CallbackServerContext* context, const Empty* /*request*/,
                                 Empty* /*reply*/) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

void ServeCompletionQueue(Textbook::AsyncService& service, grpc::ServerCompletionQueue& queue) {
  struct Call {
    grpc::ServerContext context;
    Empty message;
    grpc::ServerAsyncResponseWriter<Empty> writer{&context};
    bool finished = false;
  };
  const auto request_call = [&] {
    auto* call = new Call;
    service.RequestNoop(&call->context, &call->message, &call->writer, &queue, &queue, call);
  };
  request_call();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
    auto* call = static_cast<Call*>(tag);
    if (std::exchange(call->finished, true)) {
      delete call;
    } else {
      call->writer.Finish(call->message, grpc::Status::OK, call);
      request_call();
    }
  }
}

absl::Status Serve(std::string_view kind, int port) {
  if (kind == "tcp") return ServeTcp(port);

  TextbookService textbook;
  CallbackService callback;
  Textbook::AsyncService async;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(absl::StrCat("127.0.0.1:", port), grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(-1);
  if (kind == "textbook") {
    builder.RegisterService(&textbook);
  } else if (kind == "callback") {
    builder.RegisterService(&callback);
  } else if (kind == "queue") {
    queue = builder.RegisterService(&async).AddCompletionQueue();
  } else {
    return absl::InvalidArgumentError(absl::StrCat("unknown KIND: ", kind));
  }
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return absl::UnavailableError("cannot listen");
  if (queue) ServeCompletionQueue(async, *queue);
  server->Wait();
  return absl::OkStatus();
}

}  // namespace
}  // namespace tilecast::bench

int main(int argc, char** argv) {
  int port = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &port)) {
    std::cerr << "Usage: bench-baseline textbook|callback|queue|tcp PORT\n";
    return 2;
  }
  tilecast::KeepFreedMemory();
  std::cerr << tilecast::bench::Serve(argv[1], port) << '\n';
  return 1;
}
