// The table of parameters: name, default, range and help. Each stage's switch is beside its place
// in its question's list. Work is counted in steps, each about a nanosecond or a table entry.
#pragma once

#include "summax/base/parameters.hpp"

namespace summax::tuning {

inline const Parameter kFirstWork{"rounds.first_work", 1e6, 1e2, 1e9,
                                  "the work of MAP's first round"};
inline const Parameter kWorkPerTerm{"rounds.work_per_term", 300, 0, 1e4,
                                    "the least work of MAP's first round, for each term"};
inline const Parameter kGrowth{"rounds.growth", 4, 2, 16,
                               "the ratio of a MAP round's work to the last's"};
inline const Parameter kLargestWork{"rounds.largest_work", 7e10, 1e3, 1e12,
                                    "the work at which MAP's rounds stop growing"};
inline const Parameter kPatience{
    "rounds.patience", 1e9, 0, 1e12,
    "with no time limit, the work from which a round must earn the next"};
inline const Parameter kClosing{
    "rounds.closing", 0.8, 0, 1,
    "the share of the gap that a round may leave and still earn the next"};
inline const Parameter kNearProof{
    "rounds.near_proof", 25, 0, 1e9,
    "the gap, in typical losses, within which bounds come before search"};
inline const Parameter kWorthwhile{
    "reduction.worth", 0.15, 0.01, 1,
    "the share of the states that a round must remove to start afresh"};
inline const Parameter kFewStates{"restriction.worth", 0.05, 0.01, 1,
                                  "the share of the states that MAP's presolve must remove"};
inline const Parameter kManyLabels{"dominance.labels", 3, 0, 1e5,
                                   "the mean label count above which dominance is tried"};
inline const Parameter kCacheFactors{"locality.factors", 4e4, 0, 1e9,
                                     "how many factors fit in the cache in any order"};
inline const Parameter kQuickOrdering{"quick_elimination.work_per_link", 1700, 0, 1e9,
                                      "the estimated work of seeking a quick order, for each link"};
inline const Parameter kOrderingWork{
    "ordering.work_per_pair", 0.25, 0, 1e9,
    "what an order of any width costs, for each pair of variables"};
inline const Parameter kSampleVariables{
    "ordering.sample", 4096, 1, 1e9,
    "the variables of a part that is tried first, in a model 8 times as large"};
inline const Parameter kOverrun{"elimination.overrun", 3, 0, 1e9,
                                "how many times a round's work an elimination may take"};
inline const Parameter kTrwsPatience{"trws.patience", 2, 1, 1e3,
                                     "the rounds without gain that end TRW-S"};
inline const Parameter kProofWork{
    "trws.proof_work_per_state", 3.05e4, 0, 1e12,
    "the estimated work of an image's first round of proof, for each state"};
inline const Parameter kPersistStates{
    "trws.persist_states", 0x1p21, 0, 1e18,
    "with a time limit, the states of an image above which TRW-S persists"};
inline const Parameter kBlockWork{"dual.block_work", 4000, 1, 1e18,
                                  "a large dual has sqrt(entries / this) blocks for its threads"};
inline const Parameter kCycleDegree{"dual.degree", 128, 0, 1e4,
                                    "the most neighbours through which early rounds seek cycles"};
inline const Parameter kIslandShare{"islands.smallness", 3, 1.5, 1e3,
                                    "how many times smaller than its model an island must be"};
inline const Parameter kSmallIsland{"islands.smallest_model", 160, 2, 1e9,
                                    "the variables below which a model is as quickly solved whole"};
inline const Parameter kRedoWork{"tightening.work_per_term", 400, 0, 1e9,
                                 "the estimated work of closing the islands again, for each term"};
inline const Parameter kLeastGain{"tightening.least_gain", 0.03, 0, 1,
                                  "the share of the gap that tightening must close to go on"};
inline const Parameter kCutShare{"cuts.share", 2, 0, 100, "the work of the cuts, in rounds"};
inline const Parameter kCutWorth{
    "cuts.worth", 0.7, 0.01, 1,
    "the share of the states that a contraction must remove in mid-round"};
inline const Parameter kAnnealingShare{"annealing.share", 2, 0, 100,
                                       "the work of MAP's annealing, in rounds"};
inline const Parameter kLongestAnnealing{"annealing.largest_work", 4e9, 0, 1e12,
                                         "the most work of MAP's annealing in one round"};
inline const Parameter kFirstWindow{"lns.first_window", 20, 1, 1e5,
                                    "the variables in a window, which double each round"};
inline const Parameter kBucketPasses{"mini_buckets.passes", 16, 2, 1e3,
                                     "the passes over the messages that a round's work must cover"};
inline const Parameter kMarginalFirstWork{"marginal.first_work", 2e6, 1e2, 1e9,
                                          "the table entries of marginal MAP's first round"};
inline const Parameter kMarginalWorkPerVariable{
    "marginal.work_per_variable", 300, 0, 1e4,
    "the least entries of marginal MAP's first round, for each variable"};
inline const Parameter kMarginalGrowth{"marginal.growth", 3, 2, 16,
                                       "as rounds.growth, for marginal MAP"};
inline const Parameter kMarginalLargestWork{"marginal.largest_work", 1e10, 1e3, 1e12,
                                            "as rounds.largest_work, for marginal MAP"};
inline const Parameter kMarginalPatience{"marginal.patience", 5e7, 0, 1e12,
                                         "as rounds.patience, for marginal MAP"};
inline const Parameter kMarginalLastWork{
    "marginal.last_work", 1e9, 0, 1e12,
    "with no time limit, the work of marginal MAP's last round"};
inline const Parameter kMaxSumWork{"marginal.exact_work", 2e9, 0, 1e12,
                                   "the most table entries in an exact score"};
inline const Parameter kTinyTable{"marginal.tiny_table", 0x1p10, 1, 1e12,
                                  "the largest table that is eliminated before simplifying"};
inline const Parameter kCheapTable{"marginal.cheap_table", 0x1p20, 1, 1e12,
                                   "the largest table that is eliminated after simplifying"};
inline const Parameter kWorkPerFactor{
    "marginal.work_per_factor", 40, 0, 1e9,
    "the estimated work of further starts and backtracking, for each factor"};
inline const Parameter kSimplifyingWork{
    "simplification.work_per_byte", 0.03, 0, 1e9,
    "the estimated work of simplifying, for each byte of tables"};
inline const Parameter kSmallBlock{"blocks.small", 0x1p14, 16, 1e6,
                                   "the table entries in solving a small block"};
inline const Parameter kLargestBlock{"blocks.largest", 4e7, 16, 1e10,
                                     "the most table entries in solving a large block"};
inline const Parameter kMapShare{
    "map_start.share", 2, 0, 100,
    "MAP's work for each of a round's entries; 8 times that if no sum is left"};
inline const Parameter kSynchronousWork{
    "messages.synchronous_work", 65536, 0, 1e18,
    "the work in a sweep from which all messages change at once"};
inline const Parameter kColouredWork{
    "messages.coloured_work", 0x1p18, 0, 1e18,
    "the work in a sweep from which links go by colours, on all threads"};
inline const Parameter kRoundedRows{"rounded_rows",
                                    "takes a wide network's rounded rows to sum to 1"};

}  // namespace summax::tuning
