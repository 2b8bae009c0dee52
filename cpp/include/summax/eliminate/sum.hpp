// The documented header for exact_sum. No part of the engine includes it.
#pragma once

#include "summax/solve/sums.hpp"
