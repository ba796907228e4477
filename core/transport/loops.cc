#include "core/transport/loops.h"

#include <pthread.h>

#include <algorithm>
#include <thread>

#include "boost/asio/steady_timer.hpp"

namespace tilecast::transport {
namespace {

thread_local asio::io_context* current_loop = nullptr;

}  // namespace

Loop::ThreadScope::ThreadScope(asio::io_context& context) { current_loop = &context; }

Loop::ThreadScope::~ThreadScope() { current_loop = nullptr; }

Loop::Loop()
    : context_(std::make_shared<asio::io_context>(/*threads=*/1)),
      work_guard_(context_->get_executor()) {
  // Asio opens its own descriptors on first use, and would throw then if none were left.
  const asio::steady_timer first_use(*context_);
  std::thread([context = context_] {
    pthread_setname_np(pthread_self(), "tilecast-loop");
    const ThreadScope running(*context);
    context->run();
  }).detach();
}

asio::io_context* Loop::GetCurrent() { return current_loop; }

Loops::Loops(size_t count) : loops_(count) {
  std::ranges::generate(loops_, [] { return std::make_shared<Loop>(); });
}

std::shared_ptr<Loop> Loops::GetLeastUsed() const {
  return *std::ranges::min_element(loops_, {}, [](const auto& loop) { return loop.use_count(); });
}

}  // namespace tilecast::transport
