#include "cli/sarif.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <set>

#include "support/text.h"
#include "wavekiln/version.h"

namespace wavekiln::cli {
namespace {

namespace json = llvm::json;

std::string uri_of(llvm::StringRef path) {
  std::string uri = path.starts_with("/") ? "file://" : "";
  for (const char c : path) {
    const bool is_plain = llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c);
    uri += is_plain ? std::string(1, c) : '%' + llvm::toHex(llvm::StringRef(&c, 1));
  }
  return uri;
}

// In a message, brackets would start a link, and braces a placeholder.
std::string as_message(std::string text) {
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}})
    text = replace_all(std::move(text), plain, escaped);
  return text;
}

json::Object location_of(const json::Object& finding, const std::string& subject) {
  json::Object physical{
      {"artifactLocation",
       json::Object{{"uri", uri_of(finding.getString("file").value_or(subject))}}}};
  if (const auto line = finding.getInteger("line"))
    physical["region"] = json::Object{{"startLine", *line}};
  if (const auto address = finding.getInteger("address"))
    physical["address"] = json::Object{{"absoluteAddress", *address}};
  json::Object location{{"physicalLocation", std::move(physical)}};
  if (const auto kernel = finding.getString("kernel"))
    location["logicalLocations"] =
        json::Array{json::Object{{"name", kernel->str()}, {"kind", "function"}}};
  return location;
}

json::Object result_of(const json::Object& finding, const std::string& subject) {
  const auto text = [&](llvm::StringRef key) { return finding.getString(key).value_or("").str(); };
  std::string message = text("message");
  if (!text("detail").empty()) message += cat('\n', text("detail"));
  if (!text("fix").empty()) message += cat("\nfix: ", text("fix"));
  json::Object result{{"ruleId", text("rule")},
                      {"level", text("severity")},
                      {"message", json::Object{{"text", as_message(message)}}},
                      {"locations", json::Array{location_of(finding, subject)}}};
  if (const json::Object* fingerprints = finding.getObject("fingerprints");
      fingerprints != nullptr && !fingerprints->empty()) {
    const auto least =
        llvm::min_element(*fingerprints, [](auto& a, auto& b) { return a.first < b.first; });
    result["partialFingerprints"] = json::Object{
        {"wavekiln/v1", cat(text("kernel"), ':', text("target"), ':', least->first.str())}};
  }
  return result;
}

}  // namespace

std::string as_sarif(const json::Array& findings, const std::string& subject) {
  json::Array results;
  std::set<std::string> names;
  for (const json::Value& finding : findings) {
    results.push_back(result_of(*finding.getAsObject(), subject));
    names.insert(finding.getAsObject()->getString("rule").value_or("").str());
  }
  json::Array rules;
  for (const std::string& name : names) rules.push_back(json::Object{{"id", name}});
  json::Object driver{
      {"name", "wavekiln"}, {"version", std::string(version())}, {"rules", std::move(rules)}};
  json::Object run{{"tool", json::Object{{"driver", std::move(driver)}}},
                   {"results", std::move(results)}};
  return llvm::formatv("{0:2}\n", json::Value(json::Object{
                                      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                                      {"version", "2.1.0"},
                                      {"runs", json::Array{std::move(run)}}}));
}

}  // namespace wavekiln::cli
