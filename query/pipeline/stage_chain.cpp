#include "query/pipeline/stage_chain.h"

#include <utility>

#include "query/lang/common/stack.h"

namespace sheaf::query {
namespace {

constexpr std::size_t stages_per_segment = 16;

}  // namespace

struct StageChain::Segments {
  // Destroys a segment and those before it, last first. Each holds a link that asks for the same, which is ignored.
  void destroy_from(std::size_t position) {
    if (std::exchange(is_destroying, true)) return;
    for (std::size_t count = position + 1; count > 0; --count) last_stages[count - 1].reset();
    is_destroying = false;
  }

  std::vector<StagePtr> last_stages;
  bool is_destroying = false;
};

// Stands for the last stage of a segment.
class StageChain::Link final : public Stage {
 public:
  Link(std::shared_ptr<Segments> segments, StagePtr input)
      : segments_(std::move(segments)), position_(segments_->last_stages.size()), input_(*input) {
    segments_->last_stages.push_back(std::move(input));
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() override { segments_->destroy_from(position_); }

  std::optional<bson::DocumentView> next() override {
    check_stack_for_stages();
    return input_.next();
  }

  bool is_known_to_be_done() const override { return has_stack_for_stages() && input_.is_known_to_be_done(); }

 private:
  std::shared_ptr<Segments> segments_;
  std::size_t position_;
  Stage& input_;
};

StagePtr StageChain::link(StagePtr input) {
  if (++length_ % stages_per_segment != 0) return input;
  if (!segments_) segments_ = std::make_shared<Segments>();
  return std::make_unique<Link>(segments_, std::move(input));
}

}  // namespace sheaf::query
