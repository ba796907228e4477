#include "tests/support/random_pipeline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tilecast::test {
namespace {

using model::Real;
using model::Value;

bool IsReal(const Dtype& dtype) { return !dtype.is_string() && !IsComplex(dtype.element); }

bool HasArithmetic(const Dtype& dtype) { return IsFloat(dtype.element) && dtype.size() > 1; }

// `value` as `element` holds it, clamped to its range.
Real RoundTo(Element element, Real value) {
  const Element wide = element == Element::kDouble ? Element::kComplex128 : Element::kDouble;
  return model::Cast({wide, element, false, Overflow::kSaturate}, value).value().real();
}

void WriteOperand(const PaletteTensor& constant, v1::Operand& operand) {
  for (const uint32_t pick : constant.picks) {
    operand.add_values(static_cast<double>(constant.GetValue(pick).real()));
  }
  const bool is_implied = constant.shape.size() == 1 && constant.shape[0] > 1;
  if (!is_implied) operand.mutable_shape()->Assign(constant.shape.begin(), constant.shape.end());
}

}  // namespace

RandomPipeline::RandomPipeline(Random& random, const PaletteTensor& input, int64_t max_count,
                               std::string name)
    : random_(random),
      input_shape_(input.shape),
      max_count_(max_count),
      name_(std::move(name)),
      tensor_(input),
      origins_(input.picks.size()) {
  std::ranges::iota(origins_, 0);
}

v1::Op RandomPipeline::AddCastOrTile() {
  ++op_index_;
  v1::Op op;
  if (random_.OneIn(2)) {
    AddTile(*op.mutable_tile());
  } else {
    AddCast(*op.mutable_cast(), random_.From(GetAllDtypes()));
  }
  return op;
}

v1::Op RandomPipeline::AddOp() {
  const int64_t kind = random_.Between(0, 10);
  if (kind >= 9) return AddCastOrTile();
  ++op_index_;
  v1::Op op;
  if (kind <= 1) {
    AddTranspose(*op.mutable_transpose());
  } else if (kind == 2) {
    AddReshape(*op.mutable_reshape());
  } else if (kind == 3) {
    AddSlice(*op.mutable_slice());
  } else if (kind == 4) {
    AddReverse(*op.mutable_reverse());
  } else if (kind == 5 && IsReal(*tensor_.dtype) && !tensor_.picks.empty()) {
    AddClip(*op.mutable_clip());
  } else if (HasArithmetic(*tensor_.dtype) && !tensor_.picks.empty()) {
    AddArithmetic(op);
  } else {
    using enum tensorflow::DataType;
    const std::array targets = {DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE};
    AddCast(*op.mutable_cast(), *LookUpDtype(random_.From(targets)).value());
  }
  return op;
}

void RandomPipeline::Gather(const Shape& shape, const std::function<void(Shape&)>& map_index) {
  std::vector<uint32_t> picks(GetElementCount(shape));
  std::vector<int64_t> origins(picks.size());
  for (int64_t position = 0; position < std::ssize(picks); ++position) {
    Shape index = UnravelIndex(position, shape);
    map_index(index);
    int64_t source = 0;
    for (size_t d = 0; d < index.size(); ++d) source = source * tensor_.shape[d] + index[d];
    picks[position] = tensor_.picks[source];
    origins[position] = origins_[source];
  }
  tensor_.shape = shape;
  tensor_.picks = std::move(picks);
  origins_ = std::move(origins);
}

void RandomPipeline::AddTile(v1::Tile& op) {
  Shape shape = tensor_.shape;
  for (int64_t& size : shape) {
    int64_t count = 1;  // As if no dimension were 0, so that no transpose can overflow.
    for (const int64_t other : shape) count *= std::max<int64_t>(1, other);
    const int64_t multiple =
        random_.OneIn(40) ? 0 : random_.Of({1, 1, 2, 3, random_.Between(1, 50)});
    op.add_multiples(std::min(multiple, std::max<int64_t>(max_count_ / count, 1)));
    size *= *op.multiples().rbegin();
  }
  Gather(shape, [&](Shape& index) {
    for (size_t d = 0; d < index.size(); ++d) index[d] %= tensor_.shape[d];
  });
}

void RandomPipeline::AddTranspose(v1::Transpose& op) {
  std::vector<int> perm;
  for (int d = 0; d < std::ssize(tensor_.shape); ++d)
    perm.insert(perm.begin() + random_.Between(0, d), d);
  op.mutable_perm()->Assign(perm.begin(), perm.end());
  Shape shape;
  for (const int source : perm) shape.push_back(tensor_.shape[source]);
  Gather(shape, [&](Shape& index) {
    const Shape permuted = index;
    for (size_t d = 0; d < perm.size(); ++d) index[perm[d]] = permuted[d];
  });
}

void RandomPipeline::AddReshape(v1::Reshape& op) {
  int64_t rest = std::ssize(tensor_.picks);
  Shape shape(random_.Between(rest == 1 ? 0 : 1, 4), 1);
  const auto pick_dimension = [&]() -> int64_t& {
    return shape[random_.Between(0, std::ssize(shape) - 1)];
  };
  if (rest == 0) pick_dimension() = 0;
  for (int64_t factor = 2; rest > 1; ++factor) {
    for (; rest % factor == 0; rest /= factor) pick_dimension() *= factor;
  }
  tensor_.shape = shape;
  if (!shape.empty() && !tensor_.picks.empty() && random_.OneIn(2)) pick_dimension() = -1;
  op.mutable_shape()->Assign(shape.begin(), shape.end());
}

void RandomPipeline::AddSlice(v1::Slice& op) {
  Shape shape;
  for (const int64_t size : tensor_.shape) {
    const int64_t min_size = size == 0 || random_.OneIn(40) ? 0 : 1;
    const int64_t begin = random_.OneIn(2) ? 0 : random_.Between(0, size - min_size);
    const bool reaches_end = random_.OneIn(2);
    shape.push_back(reaches_end ? size - begin : random_.Between(min_size, size - begin));
    op.add_begin(begin);
    op.add_size(reaches_end && random_.OneIn(2) ? -1 : shape.back());
  }
  Gather(shape, [&](Shape& index) {
    for (int d = 0; d < std::ssize(index); ++d) index[d] += op.begin(d);
  });
}

void RandomPipeline::AddReverse(v1::Reverse& op) {
  const int rank = static_cast<int>(tensor_.shape.size());
  for (int d = 0; d < rank; ++d) {
    if (random_.OneIn(2)) op.add_axes(random_.OneIn(2) ? d : d - rank);
  }
  Gather(Shape(tensor_.shape), [&](Shape& index) {
    for (const int axis : op.axes()) {
      const int d = (axis + rank) % rank;
      index[d] = tensor_.shape[d] - 1 - index[d];
    }
  });
}

void RandomPipeline::MapElements(const Dtype& target, const BroadcastConstant* constant,
                                 v1::Stage stage, const ElementFunction& function) {
  // The function runs once for each pair of palette entries.
  struct Entry {
    uint32_t pick;
    bool fails;
  };
  const size_t constant_count = constant == nullptr ? 1 : constant->tensor.palette.size();
  std::vector<Entry> entries;
  PaletteTensor result = {&target, tensor_.shape};
  std::map<std::string, uint32_t> picks_by_bytes;
  for (uint32_t pick = 0; pick < tensor_.palette.size(); ++pick) {
    for (uint32_t k = 0; k < constant_count; ++k) {
      const Real operand = constant == nullptr ? 0 : constant->tensor.GetValue(k).real();
      const std::optional<Value> value = function(tensor_.GetValue(pick), operand);
      const auto [entry, is_new] = picks_by_bytes.try_emplace(
          model::EncodeValue(target.element, value.value_or(0)), result.palette.size());
      if (is_new) result.palette.push_back(entry->first);
      entries.push_back({entry->second, !value});
    }
  }
  std::vector<int64_t> failed_positions;
  for (size_t i = 0; i < tensor_.picks.size(); ++i) {
    const Entry& entry =
        entries[tensor_.picks[i] * constant_count + (constant ? constant->picks[i] : 0)];
    result.picks.push_back(entry.pick);
    if (entry.fails) failed_positions.push_back(origins_[i]);
  }
  tensor_ = std::move(result);
  RecordFailure(stage, input_shape_, std::move(failed_positions));
}

void RandomPipeline::AddCast(v1::Cast& op, const Dtype& target) {
  const Dtype& to = target.is_string() || tensor_.dtype->is_string() ? *tensor_.dtype : target;
  const CastRule rule = {tensor_.dtype->element, to.element, random_.OneIn(3),
                         static_cast<Overflow>(random_.Between(0, 2))};
  op.set_dtype(to.id);
  op.set_truncate(rule.truncate);
  op.set_overflow(static_cast<v1::Overflow>(rule.overflow));
  if (rule.from == rule.to) {
    tensor_.dtype = &to;
    return;
  }
  MapElements(to, nullptr, v1::STAGE_CAST,
              [&](Value value, Real) { return model::Cast(rule, value); });
}

RandomPipeline::BroadcastConstant RandomPipeline::MakeConstant(const std::vector<Real>& values,
                                                               int64_t batch_dims) {
  const Shape& shape = tensor_.shape;
  const int64_t rank = std::ssize(shape);
  BroadcastConstant constant = {{tensor_.dtype}};
  PaletteTensor& tensor = constant.tensor;
  for (const Real value : values)
    tensor.palette.push_back(model::EncodeValue(tensor.dtype->element, value));
  Shape padded(rank, 1);
  Shape multiples = shape;
  for (int64_t d = random_.Between(batch_dims, rank); d < rank; ++d) {
    // A large constant would exceed the size of a message.
    if (random_.OneIn(2) && GetElementCount(padded) * shape[d] <= 50'000)
      std::swap(padded[d], multiples[d]);
    tensor.shape.push_back(padded[d]);
  }
  tensor.picks.resize(GetElementCount(tensor.shape));
  for (uint32_t& pick : tensor.picks) pick = random_.Between(0, std::ssize(values) - 1);
  for (const int64_t entry : model::ListTileSources(padded, multiples)) {
    constant.picks.push_back(tensor.picks[entry]);
  }
  return constant;
}

void RandomPipeline::AddArithmetic(v1::Op& op) {
  const Element element = tensor_.dtype->element;
  std::vector<Real> values;
  for (int i = 0; i < 2; ++i) {
    const std::array<Real, 8> choices = {255, 0.229L, -0.485L, 1, 3, -7.5L, 0.001L, 1e308L};
    values.push_back(RoundTo(element, choices[random_.Between(0, random_.OneIn(4) ? 7 : 6)]));
  }
  const BroadcastConstant constant = MakeConstant(values, 0);
  const std::array fields = {&v1::Op::mutable_add, &v1::Op::mutable_subtract,
                             &v1::Op::mutable_multiply, &v1::Op::mutable_divide};
  const int64_t kind = random_.Between(0, 3);
  WriteOperand(constant.tensor, *(op.*fields[kind])());
  MapElements(*tensor_.dtype, &constant, v1::STAGE_OP, [&](Value value, Real operand) {
    return model::Compute(static_cast<Arithmetic>(kind), element, value.real(), operand);
  });
}

// Tight bounds exclude some common values, and others only the rare ones.
RandomPipeline::RandomBounds RandomPipeline::MakeBounds(int64_t batch_dims, bool is_tight) {
  std::vector<int64_t> counts(tensor_.palette.size());
  for (const uint32_t pick : tensor_.picks) ++counts[pick];
  std::vector<Real> common = {0};
  for (uint32_t pick = 0; pick < counts.size(); ++pick) {
    const Real value = tensor_.GetValue(pick).real();
    const bool is_rare = counts[pick] == 0 || (counts[pick] <= 2 && tensor_.picks.size() > 100);
    if (!is_rare && std::abs(value) <= 0x1p53L) common.push_back(value);
  }
  std::ranges::sort(common);
  std::vector<Real> minimums = {common.front()};
  std::vector<Real> maximums = {common.back()};
  if (is_tight) {
    minimums.push_back(common[common.size() / 3]);
    maximums.push_back(common[2 * common.size() / 3]);
  }
  RandomBounds bounds;
  const int64_t sides = random_.Between(1, 3);
  if ((sides & 1) != 0) bounds.minimum = MakeConstant(minimums, batch_dims);
  if ((sides & 2) != 0) bounds.maximum = MakeConstant(maximums, batch_dims);
  return bounds;
}

// A spec that the tensor's dtype and shape match.
v1::SpecRef RandomPipeline::AddSpec(RandomBounds& bounds, bool is_tight) {
  const Shape& shape = tensor_.shape;
  const int64_t rank = std::ssize(shape);
  v1::SpecRef reference;
  reference.set_name(absl::StrCat(name_, "/", specs_.size()));
  reference.set_batch_dims(static_cast<int32_t>(random_.OneIn(3) ? random_.Between(0, rank) : 0));
  tensorflow::BoundedTensorSpecProto& spec = specs_.emplace_back();
  spec.set_name(reference.name());
  spec.set_dtype(tensor_.dtype->id);
  spec.mutable_shape()->set_unknown_rank(random_.OneIn(5));
  for (int64_t d = reference.batch_dims(); d < rank && !spec.shape().unknown_rank(); ++d) {
    spec.mutable_shape()->add_dim()->set_size(random_.OneIn(3) ? kAnySize : shape[d]);
  }
  if (!IsReal(*tensor_.dtype) || tensor_.picks.empty()) return reference;

  bounds = MakeBounds(reference.batch_dims(), is_tight);
  const auto encode = [&](const PaletteTensor& bound) {
    return bound.Encode(0, std::ssize(bound.picks), bound.shape, random_);
  };
  if (bounds.minimum) *spec.mutable_minimum() = encode(bounds.minimum->tensor);
  if (bounds.maximum) *spec.mutable_maximum() = encode(bounds.maximum->tensor);
  return reference;
}

void RandomPipeline::AddClip(v1::Clip& op) {
  RandomBounds bounds;
  if (random_.OneIn(3)) {
    *op.mutable_spec() = AddSpec(bounds, /*is_tight=*/true);
  } else {
    bounds = MakeBounds(0, /*is_tight=*/true);
    if (bounds.minimum) WriteOperand(bounds.minimum->tensor, *op.mutable_minimum());
    if (bounds.maximum) WriteOperand(bounds.maximum->tensor, *op.mutable_maximum());
  }
  for (const bool is_minimum : {true, false}) {
    const std::optional<BroadcastConstant>& constant = is_minimum ? bounds.minimum : bounds.maximum;
    if (!constant) continue;
    MapElements(*tensor_.dtype, &*constant, v1::STAGE_OP,
                [&](Value value, Real bound) -> std::optional<Value> {
                  if (std::isnan(value.real()) && op.has_spec()) return std::nullopt;
                  const bool is_beyond = is_minimum ? value.real() < bound : value.real() > bound;
                  return is_beyond ? bound : value;
                });
  }
}

v1::SpecRef RandomPipeline::AddSpecCheck(v1::Stage stage) {
  RandomBounds bounds;
  v1::SpecRef reference = AddSpec(bounds, /*is_tight=*/random_.OneIn(8));
  if (!bounds.minimum && !bounds.maximum) return reference;

  const std::vector<Real> values = tensor_.ListRealValues();
  std::vector<bool> is_outside(tensor_.picks.size());
  for (const bool is_minimum : {true, false}) {
    const std::optional<BroadcastConstant>& constant = is_minimum ? bounds.minimum : bounds.maximum;
    if (!constant) continue;
    const std::vector<Real> limits = constant->tensor.ListRealValues();
    for (size_t i = 0; i < is_outside.size(); ++i) {
      const Real value = values[tensor_.picks[i]];
      const Real limit = limits[constant->picks[i]];
      if (std::isnan(value) || (is_minimum ? value < limit : value > limit)) is_outside[i] = true;
    }
  }
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(is_outside); ++i) {
    if (is_outside[i]) positions.push_back(i);
  }
  RecordFailure(stage, tensor_.shape, std::move(positions));
  return reference;
}

void RandomPipeline::RecordFailure(v1::Stage stage, const Shape& shape,
                                   std::vector<int64_t> positions) {
  if (failure_ || positions.empty()) return;
  ExpectedFailure& failure = failure_.emplace(v1::Report(), std::ssize(positions));
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  failure.report.set_stage(stage);
  failure.report.set_count(std::ssize(positions));
  if (stage == v1::STAGE_CAST || stage == v1::STAGE_OP) failure.report.set_op_index(op_index_);
  positions.resize(std::min<size_t>(positions.size(), 10));
  for (const int64_t position : positions) {
    const Shape index = UnravelIndex(position, shape);
    failure.report.add_violations()->mutable_index()->Assign(index.begin(), index.end());
  }
}

}  // namespace tilecast::test
