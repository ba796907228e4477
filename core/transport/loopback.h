// Identifies the addresses to which secrets may be sent without TLS.

#ifndef TILECAST_CORE_TRANSPORT_LOOPBACK_H_
#define TILECAST_CORE_TRANSPORT_LOOPBACK_H_

#include <string_view>

namespace tilecast {

// Whether HOST or HOST:PORT is certain to be this machine, without resolving it.
bool IsLoopback(std::string_view address);

}  // namespace tilecast

#endif  // TILECAST_CORE_TRANSPORT_LOOPBACK_H_
