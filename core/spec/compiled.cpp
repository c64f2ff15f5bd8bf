#include "core/spec/compiled.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kLongestName = 200;

std::string place_of(const Spec& spec, const std::string& key) {
  const auto line = spec.lines.find(key);
  return line == spec.lines.end() ? key : cat("line ", line->second, ": ", key);
}

class FormulaReader {
 public:
  FormulaReader(const Spec& spec, std::span<const std::string> names)
      : spec_(spec), names_(names) {}

  Result<std::vector<Formula>> list(const char* key, std::span<const std::string> texts) {
    if (texts.size() > CompiledSpec::kMostFormulas) {
      return too_large(place_of(spec_, key), ": more than ", CompiledSpec::kMostFormulas);
    }
    std::vector<Formula> formulas;
    for (const std::string& text : texts) {
      formulas.push_back(GPUPROBE_TRY(read(cat(key, '[', formulas.size(), ']'), text)));
    }
    return formulas;
  }

  Result<std::vector<Formula>> costs() {
    std::vector<Formula> formulas;
    GPUPROBE_TRY(add_costs(0, spec_.kernel, "kernel.", spec_.launch, "launch.", formulas));
    for (std::size_t i = 0; i < spec_.other_kernels.size(); ++i) {
      const OtherKernel& other = spec_.other_kernels[i];
      const std::string table = cat("kernels.", other.name, '.');
      GPUPROBE_TRY(add_costs(i + 1, other.kernel, table, other.launch, table, formulas));
    }
    return formulas;
  }

  Count steps() const { return steps_; }

 private:
  Result<> add_costs(std::size_t index, const SpecKernel& kernel, const std::string& kernel_table,
                     const SpecLaunch& launch, const std::string& launch_table,
                     std::vector<Formula>& formulas) {
    using Scalar = std::pair<std::string, const std::optional<std::string>*>;
    using Triple = std::pair<std::string, const std::vector<std::string>*>;
    // Both lists are in the order of Demand's slots.
    int slot = 0;
    for (const auto& [key, text] : {Scalar{kernel_table + "registers", &kernel.registers},
                                    {kernel_table + "static_shared", &kernel.static_shared},
                                    {kernel_table + "stack", &kernel.stack},
                                    {kernel_table + "launch_bounds", &kernel.launch_bounds},
                                    {launch_table + "dynamic_shared", &launch.dynamic_shared},
                                    {launch_table + "global_memory", &launch.global_memory}}) {
      if (*text) formulas.push_back(GPUPROBE_TRY(read(key, **text, slot, index)));
      ++slot;
    }
    for (const auto& [key, texts] : {Triple{launch_table + "grid", &launch.grid},
                                     {launch_table + "block", &launch.block},
                                     {launch_table + "cluster", &launch.cluster}}) {
      if (texts->size() > 3) return invalid(place_of(spec_, key), ": more than three dimensions");
      for (int axis = 0; axis < std::ssize(*texts); ++axis) {
        formulas.push_back(GPUPROBE_TRY(read(key, (*texts)[axis], slot + axis, index)));
      }
      slot += 3;
    }
    return {};
  }

  Result<Formula> read(const std::string& key, const std::string& text, int slot = 0,
                       std::size_t kernel = 0) {
    std::string place = cat(place_of(spec_, key), ' ', quoted(text));
    Expression expression = GPUPROBE_TRY(at(place, Expression::parse(text, names_)));
    steps_ += expression.cost();
    return Formula{std::move(expression), std::move(place), slot, kernel};
  }

  const Spec& spec_;
  std::span<const std::string> names_;
  Count steps_ = 0;
};

bool is_printable_name(const std::string& name) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  return name.size() <= kLongestName && std::ranges::none_of(name, is_control);
}

Result<> validate_images(const char* key, std::span<const Kernel> images) {
  for (const Kernel& image : images) GPUPROBE_TRY(at(key, validate(image)));
  return {};
}

Result<> validate_kernels(const Spec& spec) {
  if (spec.other_kernels.size() >= CompiledSpec::kMostKernels) {
    return too_large(place_of(spec, "kernels"), ": a spec has at most ", CompiledSpec::kMostKernels,
                     " kernels");
  }
  for (const OtherKernel& other : spec.other_kernels) {
    if (other.name.empty() || !is_printable_name(other.name)) {
      return invalid(place_of(spec, "kernels"), ": name each kernel with 1 to ", kLongestName,
                     " printable characters");
    }
    const std::string place = place_of(spec, cat("kernels.", other.name));
    if (std::ranges::count(spec.other_kernels, other.name, &OtherKernel::name) > 1) {
      return invalid(place, ": it is given twice");
    }
    if (other.launch.global_memory) {
      return invalid(place, ": give all of the program's global_memory under [launch]");
    }
    GPUPROBE_TRY(validate_images("other_kernels", other.kernel.images));
  }
  if (spec.memory) GPUPROBE_TRY(at(place_of(spec, "memory"), validate(*spec.memory)));
  GPUPROBE_TRY(validate_images("file_kernels", spec.file_kernels));
  return validate_images("kernel.images", spec.kernel.images);
}

}  // namespace

Result<CompiledSpec> CompiledSpec::of(Spec spec) {
  if (!is_printable_name(spec.name)) {
    return invalid(place_of(spec, "name"), ": use at most ", kLongestName, " printable characters");
  }
  if (spec.parameters.empty() || spec.parameters.size() > Expression::kMostNames) {
    return invalid(place_of(spec, "parameters"), ": a spec has 1 to ", Expression::kMostNames);
  }
  CompiledSpec compiled;
  std::vector<std::string>& names = compiled.names_;
  for (const Parameter& parameter : spec.parameters) {
    const std::string place = place_of(spec, cat("parameters.", parameter.name));
    if (!is_identifier(parameter.name) || parameter.name.size() > kLongestName) {
      const auto line = spec.lines.find(cat("parameters.", parameter.name));
      return invalid(line == spec.lines.end() ? "" : cat("line ", line->second, ": "),
                     quoted(parameter.name), " cannot name a parameter; use letters, digits and _");
    }
    if (std::count(names.begin(), names.end(), parameter.name) > 0) {
      return invalid(place, ": it is given twice");
    }
    names.push_back(parameter.name);
    compiled.domains_.push_back(GPUPROBE_TRY(at(place, Domain::of(parameter))));
    compiled.combinations_ =
        saturating_multiply(compiled.combinations_, compiled.domains_.back().size());
    if (compiled.combinations_ > kMostCombinations) {
      return too_large(place, ": this makes more than the limit of ", kMostCombinations,
                       " combinations; use a larger step or power_of_two");
    }
  }
  GPUPROBE_TRY(validate_kernels(spec));
  FormulaReader reader(spec, names);
  compiled.objectives_ = GPUPROBE_TRY(reader.list("maximize", spec.maximize));
  compiled.constraints_ = GPUPROBE_TRY(reader.list("constraints", spec.constraints));
  compiled.costs_ = GPUPROBE_TRY(reader.costs());
  if (reader.steps() * compiled.combinations_ > kMostSteps) {
    return too_large(place_of(spec, "parameters"), ": ", compiled.combinations_,
                     " combinations of ", reader.steps(), " steps each are over the limit of ",
                     kMostSteps, " steps");
  }
  compiled.steps_ = reader.steps();
  compiled.spec_ = std::move(spec);
  return compiled;
}

const Formula* CompiledSpec::cost(Demand::Slot slot, std::size_t kernel) const {
  const auto found = std::ranges::find_if(costs_, [&](const Formula& formula) {
    return formula.slot == slot && formula.kernel == kernel;
  });
  return found == costs_.end() ? nullptr : &*found;
}

Values CompiledSpec::values_of(const Point& point) const {
  Values values;
  for (std::size_t i = 0; i < names_.size(); ++i) values[names_[i]] = point[i];
  return values;
}

Result<> CompiledSpec::validate(const Values& values) const {
  for (const auto& [name, value] : values) {
    const std::size_t i = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (i == names_.size()) {
      return invalid("no parameter is named ", quoted(name), "; the spec has ", join(names_, ", "));
    }
    if (!domains_[i].index_of(value)) {
      return invalid_field(name, '=', value,
                           " is not among the spec's values: ", domains_[i].text());
    }
  }
  return {};
}

Result<Point> CompiledSpec::point_of(const Values& values) const {
  GPUPROBE_TRY(validate(values));
  Point point;
  for (const std::string& name : names_) {
    const auto value = values.find(name);
    if (value == values.end()) return invalid("a value for ", name, " is missing");
    point.push_back(value->second);
  }
  return point;
}

Result<const Formula*> CompiledSpec::broken_constraint(const Point& point) const {
  for (const Formula& constraint : constraints_) {
    const char* fault = nullptr;
    const bool met = constraint.expression.evaluate(point, fault) != 0;
    if (fault != nullptr) return mistake(constraint, fault, point);
    if (!met) return &constraint;
  }
  return static_cast<const Formula*>(nullptr);
}

Result<Demand> CompiledSpec::demand_of(const Point& point) const {
  Demand demand;
  GPUPROBE_TRY(update(demand, point, kEveryParameter));
  return demand;
}

Result<> CompiledSpec::update(Demand& demand, const Point& point, std::uint64_t changed) const {
  if (changed == kEveryParameter) demand.others.resize(spec_.other_kernels.size());
  for (const Formula& cost : costs_) {
    if ((cost.expression.uses() & changed) == 0 && changed != kEveryParameter) continue;
    const char* fault = nullptr;
    const std::int64_t value = cost.expression.evaluate(point, fault);
    demand.of(cost.kernel).slots[cost.slot] = value;
    if (fault == nullptr && value < 0) fault = "is negative";
    if (fault != nullptr) return mistake(cost, fault, point);
  }
  return {};
}

Error CompiledSpec::mistake(const Formula& formula, std::string_view fault,
                            const Point& point) const {
  Values used;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if ((formula.expression.uses() >> i & 1) != 0) used[names_[i]] = point[i];
  }
  return invalid(formula.place, ' ', fault, used.empty() ? "" : " at ", to_text(used));
}

std::string to_text(const Values& values) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : values) pairs.push_back(cat(name, '=', value));
  return join(pairs, " ");
}

}  // namespace gpuprobe
