// What "auto" does for find_map and all_optima.
#pragma once

#include "summax/optima/clear_gap.hpp"
#include "summax/solve/stages/annealing.hpp"
#include "summax/solve/stages/backtracking.hpp"
#include "summax/solve/stages/components.hpp"
#include "summax/solve/stages/cuts.hpp"
#include "summax/solve/stages/images.hpp"
#include "summax/solve/stages/lns.hpp"
#include "summax/solve/stages/map_presolve.hpp"
#include "summax/solve/stages/mini_buckets.hpp"
#include "summax/solve/stages/restriction.hpp"

namespace summax {
namespace stages {

inline void first_bound(Workspace<Map>& work, const Round&) {
  work.best().at_most({trivial_bound(work.model)});
}

// Cheap and decisive stages come first.
inline const Stage<Map> kMap[] = {
    {When::once, {"trws", "sequential TRW and expansion moves, on images"}, trws},
    {When::route, {"quick_elimination", "eliminates a narrow model at once"}, quick_elimination},
    {When::presolve, {"components", "solves independent parts apart"}, components},
    {When::presolve, {"symmetry", "fixes one variable where labels rotate"}, symmetry},
    {When::presolve, {"locality", "renumbers a large, scattered model"}, locality},
    {When::presolve, {"arc_consistency", "finds impossible states"}, arc_consistency},
    {When::presolve, {"dominance", "finds states that another always beats"}, dominance},
    {When::presolve,
     {"restriction", "drops impossible and dominated states"},
     restriction<Numbering::compact>},
    {When::start, {"trivial_bound", "adds up each table's best entry"}, first_bound},
    {When::start, {"dual", "dual ascent over triangles and squares"}, dual_ascent},
    {When::round, {"islands", "solves exactly what the dual leaves open"}, close_islands},
    {When::round, {"pruning", "drops states whose reduced cost exceeds the gap"}, pruning},
    {When::round, {"ordering", "seeks a narrow elimination order"}, ordering},
    {When::round, {"elimination", "exact bucket elimination"}, elimination},
    {When::round, {"cuts", "adds frustrated cycles of any length, on binary edges"}, cuts},
    {When::round, {"rins", "solves the edges on which the cuts and the best differ"}, rins},
    {When::round, {"contraction", "merges the ends of edges that the cuts fix"}, contraction},
    {When::round, {"annealing", "simulated annealing"}, annealing},
    {When::round, {"lns", "solves windows exactly"}, lns},
    {When::round, {"cutset_lns", "solves all but a cutset exactly"}, cutset_lns},
    {When::round, {"tightening", "more sweeps and cycles for the dual"}, tightening},
    {When::round, {"reduced_cost_lns", "solves the dual's favourite states"}, reduced_cost_lns},
    {When::round, {"pruning"}, pruning},
    {When::round, {"backtracking", "search that maintains arc consistency"}, backtracking},
    {When::round, {"mini_buckets", "a mini-bucket bound, and search under it"}, mini_buckets},
};

}  // namespace stages

inline OptimaResult maximise(const Model& model, const Assignment& start, const Goal& goal,
                             RoundLimit last, Budget& budget) {
  return drive<Map>({model, goal, start, budget, {stages::kMap, last, SIZE_MAX}});
}

// Every optimum, or the best assignment and bound with the reason for stopping.
inline OptimaResult all_optima(const Model& model, Budget& budget, const TieRule& ties = {}) {
  return with_clear_gap(ties, budget, [&](const TieRule& rule) {
    return drive<Map>({model, {true, rule}, zeros_for(model), budget, {stages::kMap}});
  });
}

inline Solution find_map(const Model& model, Budget& budget, RoundLimit last = kUntilDone) {
  return drive<Map>({model, {}, zeros_for(model), budget, {stages::kMap, last}}).best;
}

}  // namespace summax
