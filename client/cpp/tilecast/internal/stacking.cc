#include "tilecast/internal/stacking.h"

#include <algorithm>
#include <utility>

#include "core/tensor/buffer.h"
#include "tilecast/internal/canonical_bytes.h"

namespace tilecast::client_internal {
namespace {

// Rewrites each part of a request for the added dimension. A method returns false if that is
// unsafe, or if its argument is invalid and must reach the server unchanged.
class RequestRewriter {
 public:
  size_t min_rank() const { return min_rank_; }

  static bool RewriteSpec(v1::SpecRef& spec) {
    if (spec.batch_dims() < 0 || spec.batch_dims() > kMaxRank) return false;
    spec.set_batch_dims(spec.batch_dims() + 1);
    return true;
  }

  // The allowlist. Every op on it preserves the rank, so one `min_rank` holds for all of them.
  bool RewriteOp(v1::Op& op) {
    switch (op.op_case()) {
      case v1::Op::kCast: return true;
      case v1::Op::kAdd: return AcceptOperand(op.add());
      case v1::Op::kSubtract: return AcceptOperand(op.subtract());
      case v1::Op::kMultiply: return AcceptOperand(op.multiply());
      case v1::Op::kDivide: return AcceptOperand(op.divide());
      case v1::Op::kClip: return RewriteClip(*op.mutable_clip());
      case v1::Op::kTranspose: return RewriteTranspose(*op.mutable_transpose());
      case v1::Op::kSlice: return RewriteSlice(*op.mutable_slice());
      case v1::Op::kReverse: return RewriteReverse(*op.mutable_reverse());
      // A tile's results, which are held all at once, can have any size. A reshape would need the
      // size of each stack.
      default: return false;
    }
  }

 private:
  void RequireRank(int rank) { min_rank_ = std::max<size_t>(min_rank_, rank); }

  bool AcceptOperand(const v1::Operand& operand) {
    RequireRank(std::max(operand.shape_size(), operand.values_size() > 1 ? 1 : 0));
    return true;
  }

  bool RewriteClip(v1::Clip& clip) {
    return AcceptOperand(clip.minimum()) && AcceptOperand(clip.maximum()) &&
           (!clip.has_spec() || RewriteSpec(*clip.mutable_spec()));
  }

  static bool RewriteTranspose(v1::Transpose& transpose) {
    if (transpose.perm().empty()) return false;
    for (int32_t& axis : *transpose.mutable_perm()) {
      if (axis < 0 || axis > kMaxRank) return false;
      ++axis;
    }
    Prepend(0, *transpose.mutable_perm());
    return true;
  }

  static bool RewriteSlice(v1::Slice& slice) {
    if (slice.begin().empty()) return false;
    Prepend(0, *slice.mutable_begin());
    Prepend(-1, *slice.mutable_size());
    return true;
  }

  bool RewriteReverse(v1::Reverse& reverse) {
    for (int32_t& axis : *reverse.mutable_axes()) {
      if (axis < -kMaxRank || axis > kMaxRank) return false;
      if (axis < 0) {
        RequireRank(-axis);
      } else {
        ++axis;
      }
    }
    return true;
  }

  template <class T>
  static void Prepend(int value, google::protobuf::RepeatedField<T>& field) {
    field.Add(value);
    std::rotate(field.begin(), field.end() - 1, field.end());
  }

  size_t min_rank_ = 0;
};

}  // namespace

std::optional<StackedRequest> MakeStackedRequest(v1::TransformRequest request) {
  RequestRewriter rewriter;
  const bool is_stackable =
      std::ranges::all_of(*request.mutable_ops(),
                          [&](v1::Op& op) { return rewriter.RewriteOp(op); }) &&
      (!request.has_input_spec() || RequestRewriter::RewriteSpec(*request.mutable_input_spec())) &&
      (!request.has_output_spec() || RequestRewriter::RewriteSpec(*request.mutable_output_spec()));
  if (!is_stackable) return std::nullopt;
  return StackedRequest{std::move(request), rewriter.min_rank()};
}

size_t CountStackable(std::span<const TensorView> inputs, size_t min_rank) {
  constexpr size_t kMaxStackBytes = size_t{64} << 10;
  const TensorView& first = inputs.front();
  if (first.dtype().is_string() || first.bytes().empty() || first.shape().size() < min_rank)
    return 1;
  const size_t max_count =
      std::clamp<size_t>(kMaxStackBytes / first.bytes().size(), 1, inputs.size());
  size_t count = 1;
  while (count < max_count && &inputs[count].dtype() == &first.dtype() &&
         inputs[count].shape() == first.shape()) {
    ++count;
  }
  return count;
}

void WriteStack(std::span<const TensorView> inputs, tensorflow::TensorProto& proto) {
  const TensorView& first = inputs.front();
  const int64_t size = std::ssize(inputs) * first.type().bytes();
  Buffer content(size);
  std::byte* next = content.data();
  for (const TensorView& input : inputs) next = std::ranges::copy(input.bytes(), next).out;
  Canonicalize(first.dtype().element, {content.data(), next});

  proto.Clear();
  proto.set_dtype(first.dtype().id);
  proto.mutable_tensor_shape()->add_dim()->set_size(std::ssize(inputs));
  WriteShape(first.shape(), *proto.mutable_tensor_shape());
  proto.set_tensor_content(std::move(content).ToCord(size));
}

Tensor ExtractFromStack(const TensorView& stack, size_t index) {
  const Shape& shape = stack.shape();
  TensorType type{&stack.dtype(), Shape(shape.begin() + 1, shape.end()),
                  stack.type().count / shape.front()};
  Buffer elements(type.bytes());
  std::copy_n(stack.bytes().data() + index * type.bytes(), type.bytes(), elements.data());
  return {std::move(type), std::move(elements)};
}

}  // namespace tilecast::client_internal
