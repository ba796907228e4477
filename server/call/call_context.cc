#include "server/call/call_context.h"

#include "server/call/call.h"

namespace tilecast {

CallContext::Resumer CallContext::CreateResumer() const {
  return call_.CreateNotifier<Call::kResume>();
}

}  // namespace tilecast
