// Tuning parameters, and one run's settings of them. None can make an answer false.
#pragma once

#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace summax {

// Define each as an `inline const`, which makes it known by name before main() starts.
class Parameter {
 public:
  Parameter(const char* key, double usual, double low, double high, const char* text) noexcept
      : name(key), standard(usual), lowest(low), highest(high), help(text) {}
  // A switch. Where several stages share one, only the first needs help.
  Parameter(const char* key, const char* text = "") noexcept : Parameter(key, 1, 0, 1, text) {
    is_switch = true;
  }
  Parameter(const Parameter&) = delete;
  Parameter& operator=(const Parameter&) = delete;

  static std::map<std::string_view, const Parameter*> all() {
    std::map<std::string_view, const Parameter*> named;
    for (const Parameter* each = newest_; each != nullptr; each = each->older_) {
      if (!named.contains(each->name) || !each->help.empty()) named[each->name] = each;
    }
    return named;
  }

  std::string_view name;
  double standard;
  double lowest;
  double highest;
  std::string_view help;
  bool is_switch = false;

 private:
  static inline const Parameter* newest_ = nullptr;
  const Parameter* older_ = std::exchange(newest_, this);
};

class Parameters {
 public:
  // Throws std::invalid_argument for an unknown name, or a value out of range.
  void set(const std::string& name, double value) {
    const auto known = Parameter::all();
    const auto found = known.find(name);
    if (found == known.end()) throw std::invalid_argument("there is no parameter '" + name + "'");
    if (const Parameter& row = *found->second; !(row.lowest <= value && value <= row.highest)) {
      std::ostringstream cause;
      cause << "parameter '" << name << "' is " << value << ", not from " << row.lowest << " to "
            << row.highest;
      throw std::invalid_argument(cause.str());
    }
    if (found->second->is_switch && value != 0 && value != 1)
      throw std::invalid_argument("parameter '" + name + "' is a switch, and takes 0 or 1");
    settings_[found->first] = value;
  }
  double operator[](const Parameter& parameter) const {
    const auto found = settings_.find(parameter.name);
    return found == settings_.end() ? parameter.standard : found->second;
  }

 private:
  std::map<std::string_view, double> settings_;
};

}  // namespace summax
