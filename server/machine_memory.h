// The memory available to this process.

#ifndef TILECAST_SERVER_MACHINE_MEMORY_H_
#define TILECAST_SERVER_MACHINE_MEMORY_H_

#include <cstdint>
#include <filesystem>

namespace tilecast {

// The machine's memory, or the lowest limit of the control groups that the process is in.
// `root` is the directory that contains proc/ and sys/.
int64_t GetMachineMemoryBytes(const std::filesystem::path& root = "/");

}  // namespace tilecast

#endif  // TILECAST_SERVER_MACHINE_MEMORY_H_
