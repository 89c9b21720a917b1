#include "observe/cause/data_flow.h"

#include "observe/archive.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

void transfer_flow(auto& flow, auto& archive) {
  archive.count(flow.codes);
  for (auto& code : flow.codes) {
    archive(code.text);
    archive(code.location.file);
    archive(code.location.line);
    archive(code.opcode);
    archive(code.form);
    archive(code.first_agpr);
  }
  archive.plain(flow.waves);
  archive.plain(flow.executions);
  archive.plain(flow.operands);
  archive.plain(flow.rows);
  archive.plain(flow.ends);
  archive(flow.is_cut);
}

}  // namespace

Bytes DataFlow::encode() const {
  ArchiveWriter writer;
  transfer_flow(*this, writer);
  return std::move(writer.bytes);
}

std::optional<DataFlow> DataFlow::decode(ByteView bytes) {
  ArchiveReader reader{bytes};
  DataFlow flow;
  transfer_flow(flow, reader);
  return reader.is_cut ? std::nullopt : std::optional(std::move(flow));
}

std::string FlowRequest::to_string() const {
  std::string text = cat(launch, ',', address, ',', size, ',', bits);
  for (const u64 group : groups) text += cat(',', group);
  return cat(text, ' ', kernel);
}

std::optional<FlowRequest> FlowRequest::parse(std::string_view text) {
  const std::size_t space = text.find(' ');
  std::vector<u64> numbers;
  for (const std::string_view item : split(text.substr(0, space), ','))
    numbers.push_back(parse_number<u64>(item).value_or(0));
  if (numbers.size() < 4) return std::nullopt;
  return FlowRequest{numbers[0],
                     numbers[1],
                     numbers[2],
                     numbers[3],
                     {numbers.begin() + 4, numbers.end()},
                     std::string(text.substr(space + 1))};
}

}  // namespace wavekiln::observe
