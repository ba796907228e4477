#include "server/machine_memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace tilecast {

int64_t GetMachineMemoryBytes(const std::filesystem::path& root) {
  int64_t memory = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream groups(root / "proc/self/cgroup");
  // "0::/path" under cgroup v2, and "9:memory:/path" under v1.
  for (std::string line; std::getline(groups, line);) {
    const bool is_v2 = line.starts_with("0::");
    const size_t path_offset = line.find(":/");
    if (path_offset == std::string::npos || (!is_v2 && !line.contains(":memory:"))) continue;
    // Each ancestor can have a limit too, and a container may see its own group as the root.
    for (std::filesystem::path group = line.substr(path_offset + 2);; group = group.parent_path()) {
      std::ifstream file(is_v2 ? root / "sys/fs/cgroup" / group / "memory.max"
                               : root / "sys/fs/cgroup/memory" / group / "memory.limit_in_bytes");
      if (int64_t limit = 0; file >> limit) memory = std::min(memory, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return memory;
}

}  // namespace tilecast
