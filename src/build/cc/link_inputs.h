// What the objects and archives of a link hold: device code that the host's linker would choke on,
// and the host's side of the kernels in it.
#pragma once

#include <map>
#include <set>

#include "build/cc/declarations.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "wavekiln/compile.h"

namespace wavekiln::cc {

class LinkInputs {
 public:
  explicit LinkInputs(const TemporaryFolder& scratch) : scratch_(scratch) {}

  // Gives what the host's linker should have in the file's place: itself, a copy of an archive
  // without its device objects, or nothing. Diagnostics call it `name`.
  Result<std::optional<std::string>> add(const std::string& path, const std::string& name);

  // A host-only object asks for its bundle under a name with a hash in it, while Makefiles that
  // embed a bundle themselves still give it the plain name of older clangs. Gives "HASHED=PLAIN".
  [[nodiscard]] Words bundle_aliases() const;

  std::vector<Source> device_objects;
  std::vector<Declaration> declarations;
  std::map<std::string, std::string> undefined;  // With the first input that needs each.
  std::set<std::string> defined;

 private:
  // Whether it was device code.
  Result<bool> add_member(std::string_view contents, const std::string& name);
  Result<std::optional<std::string>> add_archive(std::string_view contents,
                                                 const std::string& path);

  const TemporaryFolder& scratch_;
  unsigned copies_ = 0;
};

}  // namespace wavekiln::cc
