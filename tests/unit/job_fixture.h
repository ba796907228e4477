// The fixture of tests that run jobs without a server.

#ifndef TILECAST_TESTS_UNIT_JOB_FIXTURE_H_
#define TILECAST_TESTS_UNIT_JOB_FIXTURE_H_

#include <string_view>

#include "gtest/gtest.h"
#include "tests/support/in_process.h"
#include "tests/support/matchers.h"
#include "tests/support/protos.h"

namespace tilecast::test {

using enum tensorflow::DataType;

class JobFixture : public testing::Test {
 protected:
  static v1::TransformRequest MakeRequest(const tensorflow::TensorProto& tensor,
                                          std::string_view rest) {
    auto request = Parse<v1::TransformRequest>(rest);
    *request.mutable_tensor() = tensor;
    return request;
  }

  Outcome Run(const tensorflow::TensorProto& tensor, std::string_view rest) const {
    return RunTransform(MakeRequest(tensor, rest), policy_);
  }

  void AddSpec(std::string_view text) {
    AddToCatalog(Parse<tensorflow::BoundedTensorSpecProto>(text), policy_.catalog);
  }

  EngineLimits limits_;
  JobPolicy policy_{.limits = limits_};
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_UNIT_JOB_FIXTURE_H_
