#include "server/call/stream.h"

#include <utility>

#include "server/call/call.h"

namespace tilecast {

void Stream::NotifyReadDone(bool has_message) {
  call_->Notify(has_message ? Call::kMessageRead : Call::kHalfClosed);
}

void Stream::NotifyWriteDone(bool ok) { call_->Notify(ok ? Call::kWriteDone : Call::kWriteFailed); }

// A transport may report a cancellation while it holds its own locks.
void Stream::NotifyCancelled() { call_->NotifyAsync(Call::kCancelled); }

void Stream::NotifyDone() { std::exchange(call_, nullptr)->Notify(Call::kDone); }

}  // namespace tilecast
