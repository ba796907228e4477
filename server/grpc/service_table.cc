#include "server/grpc/service_table.h"

#include "absl/strings/str_cat.h"

namespace tilecast {

void ServiceTable::Register(const Service& service, Metrics& metrics) {
  service_names_.push_back(service.descriptor->full_name());
  for (const Service::MethodBinding& binding : service.methods) {
    const Method method = {
        .name = std::string(binding.name),
        .create_handler = binding.create_handler,
        .is_client_streaming =
            service.descriptor->FindMethodByName(binding.name)->client_streaming(),
        .is_probe = service.is_probe,
    };
    for (const std::string_view service_name : {service_names_.back(), service.alias}) {
      if (service_name.empty()) continue;
      entries_.emplace(absl::StrCat("/", service_name, "/", method.name),
                       Entry{method, binding.required_role});
    }
    if (!service.is_probe) metrics.AddMethod(method.name);
  }
}

const ServiceTable::Entry* ServiceTable::FindMethod(std::string_view path) const {
  const auto entry = entries_.find(path);
  return entry == entries_.end() ? nullptr : &entry->second;
}

}  // namespace tilecast
