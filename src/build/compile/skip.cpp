// What cmake/Modules.cmake points the set-up of unwanted code generators at.
extern "C" void wavekiln_skip() {}
