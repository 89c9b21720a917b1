wavekiln_module(object
  SOURCES code_object.cpp line_table.cpp line_table_writer.cpp listing_header.cpp
          message_pack.cpp metadata.cpp
          metadata_edit.cpp names.cpp occupancy.cpp parameter_types.cpp register_grant.cpp
          sections.cpp version2.cpp version3.cpp
  EXPOSES support target
  LLVM BinaryFormat DebugInfoDWARF Demangle Object)
