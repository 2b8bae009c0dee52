// Nanoseconds a directed message for each kernel, beside one read of as many bytes as it sweeps.
#include <cstdio>
#include <utility>

#include "bench.hpp"
#include "summax/image/sequential_trw.hpp"
#include "summax/messages/engine.hpp"

namespace summax::bench {
namespace {

using namespace messages;

double streaming_seconds(std::size_t bytes, int threads) {
  const Buffer<std::uint64_t> words(bytes / sizeof(std::uint64_t), 1);
  [[maybe_unused]] volatile std::uint64_t kept = 0;
  return seconds_of([&] {
    std::uint64_t total = 0;
#pragma omp parallel for simd num_threads(threads) schedule(static) reduction(+ : total)
    for (std::size_t at = 0; at < words.size(); ++at) total += words[at];
    kept = total;
  });
}

}  // namespace

void head_kernels() {
  std::puts("| model | kernel | rule | ns a message | streaming | times streaming |");
  std::puts("| --- | --- | --- | --- | --- | --- |");
}

void time_kernels(const std::string& name, const Model& model, const Limits& limits) {
  Budget budget(Limits{.bytes = limits.bytes, .threads = limits.threads});
  MessageGraph graph(model, budget);
  if (graph.slots.empty()) return;
  const auto report = [&](const char* kernel, const char* rule, double seconds, std::size_t bytes) {
    const double streaming = streaming_seconds(bytes, budget.threads());
    const double scale = 1e9 / static_cast<double>(graph.slots.size());
    std::printf("| %s | %s | %s | %.2f | %.2f | %.1f |\n", name.c_str(), kernel, rule,
                seconds * scale, streaming * scale, seconds / streaming);
  };

  const Traversal walk(graph);
  std::vector<std::uint8_t> maximised(model.variable_count());
  Random random(0);
  for (std::uint8_t& flag : maximised) flag = random.below(2);
  for (const auto& [rule, title] : {std::pair{Rule::sum_product, "sum"},
                                    {Rule::max_product, "max"},
                                    {Rule::hybrid, "hybrid"}}) {
    const Senders senders = senders_for(model, maximised, rule);
    MessageState state(graph, budget);
    state.reset();
    if (state.contradicted()) return;
    if (auto synchronous = SynchronousSchedule::make(state, walk, senders, 1, budget)) {
      synchronous->load();
      const double seconds = seconds_of([&] { synchronous->sweep(senders, {}); });
      if (synchronous->reliable()) report("lanes", title, seconds, synchronous->bytes());
    }
    LinkSweeper sweeper(state, walk, budget);
    // A sweep goes through a forest both ways.
    const double seconds = seconds_of([&] { sweeper.sweep(senders, {}); }) / (walk.forest ? 2 : 1);
    report("general", title, seconds,
           sizeof(double) * (model.stored_entries() + graph.message_states));
  }

  if (!suits_sequential_trw(model)) return;
  const image::IntegerMrf field(graph, budget);
  image::ChainState chains(field, budget);
  const std::size_t pass_bytes =
      sizeof(kernels::Costs) * field.packs * (field.size() + field.edges.size()) +
      sizeof(image::IntegerMrf::Edge) * field.edges.size();
  report("sequential", "max", seconds_of([&] { chains.iterate(nullptr); }), 2 * pass_bytes);
}

}  // namespace summax::bench
