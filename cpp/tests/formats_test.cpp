// SUMMAX_FUZZ_ROUNDS lengthens the mutation test.
#include <cstdlib>

#include "brute_force.hpp"
#include "check.hpp"
#include "summax/formats/bif.hpp"
#include "summax/formats/edge_list.hpp"
#include "summax/formats/uai.hpp"
#include "summax/formats/write_uai.hpp"

using namespace summax;
using namespace summax::testing;

namespace {

struct Sample {
  Model (*read)(std::string_view, Budget&);
  std::string_view text;
};

const std::array<Sample, 5> kSamples{{
    {[](std::string_view text, Budget& budget) { return read_uai(text, false, budget); },
     "c note\nMARKOV\n3\n2 1 2\n3\n0\n1 2\n3 2 1 0\n1 7\n2 0 1e-005\n4 .1 2e400 +3 4e-320\n"},
    {[](std::string_view text, Budget& budget) { return read_uai(text, true, budget); },
     "BAYES\r\n2\r\n2 2\r\n2\r\n1 0\r\n2 0 1\r\n2 -inf 0\r\n4 -1.5 2e-400 3 4"},
    {read_maxcut, "# note\n3 3\n1 2 1.5\n2 3 -1 # note\n3 3 0\n"},
    {read_ising, "#\n1 1 0.2\n1 3 -4\r\n2 3 1e3"},
    {[](std::string_view text, Budget& budget) { return read_bif(text, budget).model; },
     "network \"n\" { property a = \"x;y\"; }\nprobability ( a ) { table 0.5, 0.5; }\n"
     "variable a { type discrete [ 2 ] { x/y, \"z z\" }; } /* note */\n"
     "variable b { type discrete[17] { a b c d e f g h i j k l m n o p q }; property p; } // note\n"
     "variable c { type discrete [ 2 ] { <5, table }; }\n"
     "probability ( b ) { default 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0; }\n"
     "probability ( c | a, b ) { (x/y, q) 0.1, 0.9; default 1, 0; }"},
}};

// clang-format off
constexpr std::array kSplices{
    "0", "1", "-1", "2", "64", "65536", "268435456", "2147483648", "9999999999999999999999", "1e999",
    "e", "e+", "e-99999999999", "nan", "nan(e)", "inf", "-inf", "+", "-", ".", "\n", "\r", " ", "#",
    "c", "\"", "/*", "*/", "//", "/", "(", ")", "{", "}", ";", "|", "\xef\xbb\xbf", "\xff",
    " table ", " default ", " property ", " variable ", " probability "};
// clang-format on

std::string mutated(std::string text, Random& random) {
  for (int edits = 1 + random.below(3); edits > 0; --edits) {
    const std::size_t place = random.below(text.size() + 1);
    const std::size_t length = random.below(3);
    const int kind = random.below(10);
    if (kind == 0) {
      text.resize(place);
    } else if (kind == 1) {
      text.replace(place, length, 1, static_cast<char>(random.bits()));
    } else if (kind < 4) {
      text.erase(place, 1 + length * length * length);
    } else if (kind < 6) {
      text.insert(place, text.substr(random.below(text.size() + 1), random.below(60)));
    } else {
      text.replace(place, length, kSplices[random.below(kSplices.size())]);
    }
  }
  return text;
}

std::string written(const Model& model, bool logs) {
  std::string text;
  write_uai(model, logs, [&](std::string_view piece) { text += piece; });
  return text;
}

// The model as LG, or the refusal. An exact allocation lets the sanitizer see any overrun.
std::string outcome(const Sample& sample, std::string_view text, int threads) {
  const std::vector<char> exact(text.begin(), text.end());
  Budget budget({.bytes = 4e6, .threads = threads});
  Model model;
  try {
    model = sample.read({exact.data(), exact.size()}, budget);
  } catch (const std::invalid_argument& refusal) {
    CHECK(std::string_view(refusal.what()).starts_with("line "));
    return refusal.what();
  } catch (const LimitReached& limit) {
    return limit.what();
  }
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    CHECK(model.checked_table_size(factor.scope) == factor.size());
    CHECK(std::ranges::all_of(factor.table, Model::is_valid_entry));
  }
  return written(model, true);
}

int fuzz_rounds() {
  const char* rounds = std::getenv("SUMMAX_FUZZ_ROUNDS");
  return rounds == nullptr ? 2000 : static_cast<int>(std::strtol(rounds, nullptr, 10));
}

}  // namespace

TEST(formats_written_scores_equal_the_source_scores) {
  for (int seed = 0; seed < 40; ++seed) {
    const Model model = random_model(seed);
    const Model logs = read_uai(written(model, true), true);
    const Model weights = read_uai(written(model, false), false);
    for_each_assignment(model, [&](const Assignment& assignment) {
      CHECK(logs.score(assignment) == model.score(assignment));
      CHECK(near(weights.score(assignment), model.score(assignment), 1e-14));
    });
  }
}

TEST(formats_mutated_files_give_a_valid_model_or_a_line) {
  Random random(1);
  for (const Sample& sample : kSamples) {
    CHECK(outcome(sample, sample.text, 1).starts_with("MARKOV"));
    for (int round = fuzz_rounds(); round > 0; --round) {
      outcome(sample, mutated(std::string(sample.text), random), 1);
    }
  }
}

TEST(formats_two_threads_read_and_refuse_as_one_does) {
  Random random(2);
  Model model;
  for (Var variable = 0; variable < 12; ++variable) model.add_variable(2 + 3 * variable);
  for (Var factor = 0; factor < 40; ++factor) {
    for (double& entry : model.new_factor(std::array{factor % 11, 11})) entry = random.uniform();
  }
  const std::string text = written(model, true);
  CHECK(text.size() > 400'000 && outcome(kSamples[1], text, 2) == text);
  for (int round = fuzz_rounds() / 200; round > 0; --round) {
    const std::string damaged = mutated(text, random);
    CHECK(outcome(kSamples[1], damaged, 2) == outcome(kSamples[1], damaged, 1));
  }
}
