wavekiln_module(disasm
  SOURCES code_references.cpp descriptor_text.cpp dictionary.cpp jump_tables.cpp layout.cpp lift.cpp
          listing.cpp metadata_text.cpp outline.cpp piece_text.cpp register_use.cpp scalar_role.cpp
  EXPOSES object
  USES isa
  LLVM AMDGPUAsmParser BinaryFormat Object)
