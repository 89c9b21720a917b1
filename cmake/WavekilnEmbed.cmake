# A script that writes the file `input` to the header `output`, as the array `symbol`.
file(READ "${input}" digits HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "(${line})" "\\1\n" digits "${digits}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
file(WRITE "${output}.new"
  "#pragma once\n__attribute__((aligned(4096))) static const unsigned char ${symbol}[] = {\n${bytes}\n};\n")
file(RENAME "${output}.new" "${output}")
