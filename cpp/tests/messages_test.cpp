#include "brute_force.hpp"
#include "check.hpp"
#include "summax/image/sequential_trw.hpp"
#include "summax/messages/engine.hpp"

using namespace summax;
using namespace summax::messages;
using namespace summax::testing;

namespace {

// A grid whose edge tables come from `entry(row, column, strength)`, with a strength for each edge.
template <class Sizes, class Entry>
Model grid(Random& random, Var height, Var width, Sizes size_of, Entry entry) {
  Model model;
  for (Var cell = 0; cell < height * width; ++cell) {
    model.add_variable(size_of(cell));
    for (double& term : model.new_factor({&cell, 1})) term = random.below(9) / 4.0;
  }
  for (Var cell = 0; cell < height * width; ++cell) {
    for (const Var other : {cell % width + 1 < width ? cell + 1 : cell, cell + width}) {
      if (other == cell || other >= height * width) continue;
      const double strength = random.below(5) / 4.0;
      State at = 0;
      for (double& term : model.new_factor(std::array{cell, other})) {
        term = entry(at / model.states(other), at % model.states(other), strength);
        ++at;
      }
    }
  }
  return model;
}

auto smoothing(double reach) {
  return [reach](State row, State column, double strength) {
    return -strength * std::min<double>(reach, std::abs(row - column));
  };
}

// One flood equals each link's general update from the same messages.
void check_flood(const Model& model, Rule rule, bool reweighted) {
  Budget budget;
  std::vector<std::uint8_t> maximised(model.variable_count());
  Random random(1);
  for (std::uint8_t& flag : maximised) flag = random.below(2);
  const Senders senders = senders_for(model, maximised, rule);
  MessageGraph graph(model, budget);
  if (reweighted) TreeCover(graph, budget);
  MessageState fast(graph, budget);
  fast.randomise(random, 1, budget);
  const Buffer<double> messages = fast.messages;
  const Buffer<double> beliefs = fast.beliefs;
  auto synchronous = SynchronousSchedule::make(fast, Traversal(graph), senders, 1, budget);
  if (!synchronous) throw std::runtime_error("the model was not flooded");
  synchronous->load();
  synchronous->sweep(senders, {});
  CHECK(synchronous->reliable());
  synchronous->store();

  MessageState general(graph, budget);
  kernels::FactorKernel kernel;
  for (SlotId id = 0; id < graph.slots.size(); ++id) {
    const Slot& slot = graph.slots[id];
    general.messages = messages;
    general.beliefs = beliefs;
    update_link(general, kernel, {slot.link, Axes{1} << graph.axis(id)}, senders, {});
    for (State state = 0; state < model.states(slot.variable); ++state) {
      CHECK(
          near(fast.messages[slot.message + state], general.messages[slot.message + state], 2e-5));
    }
  }
}

}  // namespace

TEST(lane_kernels_equal_the_general_kernel) {
  Random random(0);
  const auto any = [&](State, State, double) { return random.uniform(-2, 2); };
  const auto unequal = [&](State row, State column, double) {
    return row == column && row > 0 ? kForbidden : random.uniform(-1, 1);
  };
  std::vector<Model> models;
  for (const State labels : {2, 3, 5, 16}) {
    const auto size = [=](Var) { return labels; };
    models.push_back(grid(random, 4, 5, size, any));
    models.push_back(grid(random, 4, 5, size, smoothing(1)));
    models.push_back(grid(random, 4, 5, size, smoothing(2.5)));
  }
  models.push_back(grid(random, 6, 6, [](Var cell) { return 2 + cell % 3; }, any));
  for (const Model& model : models) {
    for (const Rule rule :
         {Rule::sum_product, Rule::max_product, Rule::hybrid, Rule::mixed_product}) {
      check_flood(model, rule, false);
      check_flood(model, rule, true);
    }
  }
  for (const State labels : {2, 4}) {
    const Model model = grid(random, 4, 5, [=](Var) { return labels; }, unequal);
    for (const Rule rule : {Rule::sum_product, Rule::max_product, Rule::hybrid})
      check_flood(model, rule, false);
  }
}

TEST(bounded_exp_and_log_ratio_equal_the_library_functions) {
  Random random(0);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto power = static_cast<float>(random.uniform(-87, 87) / (1 + trial % 50));
    const kernels::Pack weight = kernels::bounded_exp(kernels::Pack::Constant(power));
    const double slack = 3e-7 + 1e-7 * std::abs(power);
    CHECK(near(weight[7] / std::exp(double{power}), 1, slack));
    CHECK(near(kernels::log_ratio(weight, kernels::Pack::Constant(0.7F))[3],
               std::log(weight[3] / double{0.7F}), 2 * slack));
  }
}

TEST(distance_transform_equals_the_full_table) {
  Random random(0);
  for (int trial = 0; trial < 200; ++trial) {
    const int packs = 1 + trial % 5;
    const kernels::Cost cap = random.below(kernels::kMostCaps);
    const kernels::TruncatedLinear edge{cap / (1 + random.below(8 * packs)), cap};
    std::vector<kernels::Costs> costs(packs);
    for (int at = 0; at < 8 * packs; ++at) costs[at / 8][at % 8] = random.below(4 * cap);
    std::vector<kernels::Costs> message = costs;
    const kernels::Cost least = kernels::LabelKernel<0>(packs).send(message.data(), edge);
    for (int to = 0; to < 8 * packs; ++to) {
      kernels::Cost best = kernels::kMostCost;
      for (int from = 0; from < 8 * packs; ++from)
        best = std::min(best, costs[from / 8][from % 8] + edge(from, to));
      CHECK(message[to / 8][to % 8] + least == best);
    }
  }
}

TEST(min_cut_equals_enumeration) {
  constexpr int kNodes = 9;
  Budget budget;
  image::MinCut cut;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    cut.reset(kNodes);
    std::array<int, kNodes> supplies{};
    std::vector<std::array<int, 4>> arcs(20);
    for (int node = 0; node < kNodes; ++node)
      cut.add_supply(node, supplies[node] = (random.below(19) - 9) * random.below(3));
    for (auto& [from, to, there, back] : arcs) {
      from = random.below(kNodes);
      to = (from + 1 + random.below(kNodes - 1)) % kNodes;
      cut.add_arcs(from, to, there = random.below(5), back = random.below(5));
    }
    const auto cost = [&](int sinks) {
      int total = 0;
      for (int node = 0; node < kNodes; ++node) total += (sinks >> node & 1) * supplies[node];
      for (const auto& [from, to, there, back] : arcs) {
        if ((sinks >> from & 1) != (sinks >> to & 1))
          total += (sinks >> to & 1) != 0 ? there : back;
      }
      return total;
    };
    cut.solve(budget);
    int found = 0;
    for (int node = 0; node < kNodes; ++node) found |= cut.with_sink(node) ? 1 << node : 0;
    for (int sinks = 0; sinks < 1 << kNodes; ++sinks) CHECK(cost(found) <= cost(sinks));
  }
}

static Solution by_sequential_trw(const Model& model, Budget& budget) {
  Incumbent best(Map(model), budget);
  std::int64_t iterations = 0;
  return best.take(sequential_trw(best, budget, 2, iterations));
}

TEST(sequential_trw_brackets_the_enumerated_optimum) {
  int proofs = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const State labels = std::array{4, 5, 9, 17}[seed % 4];
    const double reach = std::array{1.0, 2.0, 2.3}[seed % 3];
    const Model model = grid(
        random, 2, labels > 5 ? 2 : 3,
        [=](Var cell) { return labels == 17 && cell == 0 ? 1 : labels; }, smoothing(reach));
    if (!suits_sequential_trw(model)) continue;
    Budget budget;
    const Solution solution = by_sequential_trw(model, budget);
    const double best = brute_force(model).best;
    CHECK(solution.score == model.score(solution.assignment));
    CHECK(solution.bound >= best - 1e-13);
    CHECK(!solution.proved() || near(solution.score, best, 1e-13));
    proofs += solution.proved() ? 1 : 0;
  }
  CHECK(proofs >= 20);
}

TEST(sequential_trw_is_the_same_on_any_threads) {
  Random random(0);
  const Model model = grid(random, 70, 70, [](Var) { return 4; }, smoothing(2));
  Budget one(Limits{.threads = 1});
  Budget three(Limits{.threads = 3});
  const Solution first = by_sequential_trw(model, one);
  const Solution second = by_sequential_trw(model, three);
  CHECK(first.assignment == second.assignment && first.bound == second.bound);
  CHECK(first.bound - first.score < 1e-3 * first.score);
}

TEST(message_bounds_never_cut_off_the_enumerated_answer) {
  for (int seed = 0; seed < 150; ++seed) {
    const Model model = random_model(seed, 4);
    const Truth truth = brute_force(model);
    MessageOptions options;
    options.reweighted = options.factor_beliefs = true;
    options.max_iterations = 1 + seed % 20;
    Budget budget;
    const MessageResult summed = pass_messages(model, {}, options, budget);
    CHECK(summed.bound >= truth.log_partition - 1e-13);
    options.rule = Rule::max_product;
    const Solution best = pass_messages(model, {}, options, budget).solution;
    CHECK(best.bound >= truth.best - 1e-13);
    CHECK(best.possible() == (truth.best > kForbidden));
    if (!summed.solution.proved() || !best.possible()) continue;
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      double first_entry = 0;
      for_each_assignment(model, [&](const Assignment& assignment) {
        if (model.index(model.scope(id), assignment) != 0) return;
        first_entry += std::exp(model.score(assignment) - truth.log_partition);
      });
      CHECK(near(summed.factor_beliefs[id][0], first_entry));
    }
  }
}
