#include "core/spec/catalog_snapshot.h"

#include <limits>
#include <string>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace tilecast {

// One version of one spec, in a persistent treap: a search tree by `key` and a max-heap by
// `priority`. Pseudo-random priorities keep it balanced, and a change copies only its search path.
struct CatalogNode {
  // Ordered by name, then by descending version, so that a name's latest version comes first.
  struct Key {
    std::string_view name;  // In a node, points into `spec`.
    int64_t version;

    bool operator<(const Key& other) const {
      const int order = name.compare(other.name);
      return order != 0 ? order < 0 : version > other.version;
    }
  };

  Key key;
  std::shared_ptr<const CatalogNode> left;
  std::shared_ptr<const CatalogNode> right;
  SpecPtr spec;
  size_t priority;
  // Totals over this version and the earlier versions of its name.
  int64_t version_count;
  int64_t memory_bytes;
};

namespace {

using CatalogKey = CatalogNode::Key;
using CatalogTree = std::shared_ptr<const CatalogNode>;

// Keys that sort before and after every version of `name`.
CatalogKey GetKeyBefore(std::string_view name) {
  return {name, std::numeric_limits<int64_t>::max()};
}
CatalogKey GetKeyAfter(std::string_view name) { return {name, 0}; }

// The first node whose key is not less than `key`, or null.
const CatalogNode* FindLowerBound(const CatalogTree& tree, const CatalogKey& key) {
  const CatalogNode* bound = nullptr;
  for (const CatalogNode* node = tree.get(); node != nullptr;) {
    if (node->key < key) {
      node = node->right.get();
    } else {
      bound = node;
      node = node->left.get();
    }
  }
  return bound;
}

const CatalogNode* FindLatestNode(const CatalogTree& tree, std::string_view name) {
  const CatalogNode* node = FindLowerBound(tree, GetKeyBefore(name));
  return node != nullptr && node->key.name == name ? node : nullptr;
}

CatalogTree CopyWithChildren(const CatalogNode& node, CatalogTree left, CatalogTree right) {
  return std::make_shared<const CatalogNode>(node.key, std::move(left), std::move(right), node.spec,
                                             node.priority, node.version_count, node.memory_bytes);
}

// The nodes with keys less than `key`, and the rest.
std::pair<CatalogTree, CatalogTree> SplitTree(const CatalogTree& tree, const CatalogKey& key) {
  if (!tree) return {};
  if (tree->key < key) {
    auto [less, rest] = SplitTree(tree->right, key);
    return {CopyWithChildren(*tree, tree->left, std::move(less)), std::move(rest)};
  }
  auto [less, rest] = SplitTree(tree->left, key);
  return {std::move(less), CopyWithChildren(*tree, std::move(rest), tree->right)};
}

// REQUIRES: every key in `left` is less than every key in `right`.
CatalogTree JoinTrees(const CatalogTree& left, const CatalogTree& right) {
  if (!left || !right) return left ? left : right;
  return left->priority > right->priority
             ? CopyWithChildren(*left, left->left, JoinTrees(left->right, right))
             : CopyWithChildren(*right, JoinTrees(left, right->left), right->right);
}

CatalogTree InsertNode(const CatalogTree& tree, const CatalogNode& node) {
  if (!tree || node.priority > tree->priority) {
    auto [less, greater] = SplitTree(tree, node.key);
    return CopyWithChildren(node, std::move(less), std::move(greater));
  }
  return node.key < tree->key ? CopyWithChildren(*tree, InsertNode(tree->left, node), tree->right)
                              : CopyWithChildren(*tree, tree->left, InsertNode(tree->right, node));
}

}  // namespace

absl::StatusOr<CatalogSnapshot> CatalogSnapshot::FromSpecs(std::vector<Spec> specs) {
  CatalogSnapshot snapshot;
  for (Spec& spec : specs) {
    if (snapshot.FindLatest(spec.proto.name())) {
      return absl::InvalidArgumentError(
          absl::StrCat("two specs are named ", QuoteText(spec.proto.name())));
    }
    spec.version = 1;
    snapshot = snapshot.WithVersion(std::make_shared<const Spec>(std::move(spec)));
  }
  return snapshot;
}

absl::StatusOr<SpecPtr> CatalogSnapshot::Find(std::string_view name, int64_t version) const {
  if (name.empty()) return absl::InvalidArgumentError("the spec's name is empty");
  if (version < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("spec ", QuoteText(name), ": version ", version, " is negative"));
  }
  const CatalogNode* node =
      FindLowerBound(root_, version == 0 ? GetKeyBefore(name) : CatalogKey{name, version});
  if (node != nullptr && node->key.name == name && (version == 0 || node->key.version == version)) {
    return node->spec;
  }

  const SpecPtr latest = FindLatest(name);
  const std::string message = latest ? absl::StrCat("spec ", QuoteText(name), " has no version ",
                                                    version, "; its latest is ", latest->version)
                                     : absl::StrCat("no spec is named ", QuoteText(name));
  if (!is_stale_) return absl::NotFoundError(message);
  return absl::UnavailableError("the registry is unreachable; in its last known state, " + message);
}

SpecPtr CatalogSnapshot::FindLatest(std::string_view name) const {
  const CatalogNode* node = FindLatestNode(root_, name);
  return node != nullptr ? node->spec : nullptr;
}

std::vector<SpecPtr> CatalogSnapshot::ListLatest(std::string_view after_name,
                                                 size_t max_count) const {
  std::vector<SpecPtr> specs;
  while (specs.size() < max_count) {
    const CatalogNode* node = FindLowerBound(root_, GetKeyAfter(after_name));
    if (node == nullptr) break;
    specs.push_back(node->spec);
    after_name = node->key.name;
  }
  return specs;
}

int64_t CatalogSnapshot::CountVersions(std::string_view name) const {
  const CatalogNode* node = FindLatestNode(root_, name);
  return node != nullptr ? node->version_count : 0;
}

CatalogSnapshot CatalogSnapshot::WithVersion(SpecPtr spec) const {
  const CatalogKey key = {spec->proto.name(), spec->version};
  const int64_t spec_bytes = spec->EstimateMemory();
  CatalogNode node = {.key = key,
                      .spec = std::move(spec),
                      .priority = absl::HashOf(key.name, key.version),
                      .version_count = 1,
                      .memory_bytes = spec_bytes};
  CatalogSnapshot result = *this;
  if (const CatalogNode* previous = FindLatestNode(root_, key.name)) {
    node.version_count += previous->version_count;
    node.memory_bytes += previous->memory_bytes;
  } else {
    ++result.name_count_;
  }
  result.memory_bytes_ += spec_bytes;
  result.root_ = InsertNode(root_, node);
  return result;
}

CatalogSnapshot CatalogSnapshot::WithoutName(std::string_view name) const {
  CatalogSnapshot result = *this;
  if (const CatalogNode* latest = FindLatestNode(root_, name)) {
    --result.name_count_;
    result.memory_bytes_ -= latest->memory_bytes;
    result.root_ = JoinTrees(SplitTree(root_, GetKeyBefore(name)).first,
                             SplitTree(root_, GetKeyAfter(name)).second);
  }
  return result;
}

CatalogSnapshot CatalogSnapshot::WithStaleFlag(bool is_stale) const {
  CatalogSnapshot result = *this;
  result.is_stale_ = is_stale;
  return result;
}

}  // namespace tilecast
