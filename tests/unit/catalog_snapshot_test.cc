#include "core/spec/catalog_snapshot.h"

#include <limits>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/matchers.h"

namespace tilecast::test {
namespace {

Spec MakeNamedSpec(const std::string& name, int64_t version = 0) {
  Spec spec;
  spec.proto.set_name(name);
  spec.version = version;
  return spec;
}

SpecPtr MakeSpecVersion(const std::string& name, int64_t version) {
  return std::make_shared<const Spec>(MakeNamedSpec(name, version));
}

using CatalogModel = std::map<std::string, std::vector<SpecPtr>>;

void ExpectSnapshotEqualsModel(const CatalogSnapshot& snapshot, const CatalogModel& model) {
  std::vector<SpecPtr> latest_versions;
  int64_t memory_bytes = 0;
  for (const auto& [name, versions] : model) {
    latest_versions.push_back(versions.back());
    EXPECT_EQ(snapshot.Find(name, 0).value(), versions.back());
    EXPECT_EQ(snapshot.CountVersions(name), std::ssize(versions));
    EXPECT_THAT(snapshot.Find(name, versions.front()->version - 1), Fails(kNotFound, "no version"));
    EXPECT_THAT(snapshot.Find(name, versions.back()->version + 1), Fails(kNotFound, "no version"));
    for (const SpecPtr& spec : versions) {
      EXPECT_EQ(snapshot.Find(name, spec->version).value(), spec);
      memory_bytes += spec->EstimateMemory();
    }
  }
  EXPECT_EQ(snapshot.ListLatest("", model.size() + 1), latest_versions);
  EXPECT_EQ(snapshot.name_count(), std::ssize(model));
  EXPECT_EQ(snapshot.memory_bytes(), memory_bytes);
}

TEST(CatalogSnapshot, EverySnapshotOfARandomHistoryEqualsItsModel) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): reproducible by design.
  std::vector<std::pair<CatalogSnapshot, CatalogModel>> history(1);
  for (int step = 0; step < 500; ++step) {
    auto [snapshot, model] = history.back();
    const std::string name = std::to_string(random() % 25);
    if (random() % 6 == 0) {
      snapshot = snapshot.WithoutName(name);
      model.erase(name);
      EXPECT_THAT(snapshot.Find(name, 0), Fails(kNotFound, "no spec is named"));
    } else {
      std::vector<SpecPtr>& versions = model[name];
      versions.push_back(
          MakeSpecVersion(name, versions.empty() ? step + 2 : versions.back()->version + 1));
      snapshot = snapshot.WithVersion(versions.back());
    }
    history.emplace_back(snapshot, model);
  }
  for (const auto& [snapshot, model] : history) ExpectSnapshotEqualsModel(snapshot, model);
}

// Each node references its spec, so a spec's use count is the number of copies of its node.
TEST(CatalogSnapshot, AChangeCopiesFewNodes) {
  constexpr int kNameCount = 100'000;
  constexpr int kVersionCount = 10'000;
  std::vector<SpecPtr> specs;
  specs.reserve(kNameCount + kVersionCount);
  for (int i = 0; i < kNameCount; ++i) specs.push_back(MakeSpecVersion(std::to_string(i), 1));
  for (int i = 1; i <= kVersionCount; ++i) specs.push_back(MakeSpecVersion("5/versioned", i));
  CatalogSnapshot snapshot;
  for (const SpecPtr& spec : specs) snapshot = snapshot.WithVersion(spec);

  const CatalogSnapshot added =
      snapshot.WithVersion(MakeSpecVersion("5/versioned", kVersionCount + 1));
  const CatalogSnapshot removed = snapshot.WithoutName("5/versioned");
  EXPECT_EQ(added.CountVersions("5/versioned"), kVersionCount + 1);
  EXPECT_EQ(removed.name_count(), kNameCount);
  EXPECT_LT(std::ranges::count_if(specs, [](const SpecPtr& spec) { return spec.use_count() > 2; }),
            200);
}

TEST(CatalogSnapshot, FromSpecsAssignsVersionOneAndRejectsDuplicates) {
  const CatalogSnapshot snapshot =
      CatalogSnapshot::FromSpecs({MakeNamedSpec("b"), MakeNamedSpec("a"), MakeNamedSpec("c")})
          .value();
  EXPECT_EQ(snapshot.Find("a", 0).value()->version, 1);
  EXPECT_THAT(snapshot.ListLatest("a", 1), testing::ElementsAre(snapshot.FindLatest("b")));
  EXPECT_THAT(CatalogSnapshot::FromSpecs({MakeNamedSpec("a"), MakeNamedSpec("a")}),
              Fails(kInvalidArgument, R"(two specs are named "a")"));
}

TEST(CatalogSnapshot, FindReportsInvalidArgumentsAndStaleness) {
  const CatalogSnapshot snapshot = CatalogSnapshot::FromSpecs({MakeNamedSpec("a")}).value();
  EXPECT_THAT(snapshot.Find("", 0), Fails(kInvalidArgument, "name is empty"));
  EXPECT_THAT(snapshot.Find("a", -1), Fails(kInvalidArgument, "version -1 is negative"));
  EXPECT_THAT(snapshot.Find("a", std::numeric_limits<int64_t>::max()),
              Fails(kNotFound, "its latest is 1"));
  const CatalogSnapshot stale = snapshot.WithStaleFlag(true);
  EXPECT_THAT(stale.Find("a", 1), Succeeds());
  EXPECT_THAT(stale.Find("b", 0), Fails(kUnavailable, "the registry is unreachable"));
}

}  // namespace
}  // namespace tilecast::test
