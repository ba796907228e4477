#include "tests/bench/make_pipeline.h"

#include <cstdint>
#include <ranges>
#include <vector>

namespace tilecast::bench {
namespace {

Operand MakeOperand(const v1::Operand& operand) {
  return {std::ranges::to<std::vector<double>>(operand.values()),
          std::ranges::to<Shape>(operand.shape())};
}

Pipeline& AppendOp(const v1::Op& op, Pipeline& pipeline) {
  using Axes = std::vector<int32_t>;
  switch (op.op_case()) {
    case v1::Op::kTile: return pipeline.Tile(std::ranges::to<Shape>(op.tile().multiples()));
    case v1::Op::kCast: return pipeline.Cast(op.cast().dtype());
    case v1::Op::kAdd: return pipeline.Add(MakeOperand(op.add()));
    case v1::Op::kSubtract: return pipeline.Subtract(MakeOperand(op.subtract()));
    case v1::Op::kMultiply: return pipeline.Multiply(MakeOperand(op.multiply()));
    case v1::Op::kDivide: return pipeline.Divide(MakeOperand(op.divide()));
    case v1::Op::kClip:
      return pipeline.Clip(MakeOperand(op.clip().minimum()), MakeOperand(op.clip().maximum()));
    case v1::Op::kTranspose:
      return pipeline.Transpose(std::ranges::to<Axes>(op.transpose().perm()));
    case v1::Op::kReshape: return pipeline.Reshape(std::ranges::to<Shape>(op.reshape().shape()));
    case v1::Op::kSlice:
      return pipeline.Slice(std::ranges::to<Shape>(op.slice().begin()),
                            std::ranges::to<Shape>(op.slice().size()));
    case v1::Op::kReverse: return pipeline.Reverse(std::ranges::to<Axes>(op.reverse().axes()));
    case v1::Op::OP_NOT_SET: break;
  }
  return pipeline;
}

}  // namespace

Pipeline MakePipeline(const v1::TransformRequest& request) {
  Pipeline pipeline;
  if (request.has_input_spec()) pipeline.CheckInput({request.input_spec().name()});
  for (const v1::Op& op : request.ops()) AppendOp(op, pipeline);
  return pipeline;
}

}  // namespace tilecast::bench
