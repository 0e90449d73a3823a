cmake_minimum_required(VERSION 3.20)
project(pdfast LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang"
   OR (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12))
  message(FATAL_ERROR "pdfast's kernels use vector extensions, and need GCC 12 or later, or Clang")
endif()

option(PDFAST_PYTHON "Build the Python extension" ON)
option(PDFAST_NATIVE_TESTS "Build the tests in tests/native" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra)
find_package(Threads REQUIRED)

# The kernels know nothing of Python.
add_library(pdfast_kernels STATIC
  src/cpp/acquire/acquirer.cpp
  src/cpp/acquire/band_pass.cpp
  src/cpp/acquire/halving.cpp
  src/cpp/acquire/traces.cpp
  src/cpp/pulses/lags.cpp
  src/cpp/acquire/coverage.cpp
  src/cpp/acquire/meter.cpp
  src/cpp/acquire/pulse_table.cpp
  src/cpp/level/baseline.cpp
  src/cpp/level/level_trigger.cpp
  src/cpp/pattern/delays.cpp
  src/cpp/pattern/dependence.cpp
  src/cpp/pattern/regularity.cpp
  src/cpp/pattern/swell.cpp
  src/cpp/pulses/pulse.cpp
  src/cpp/pulses/windows.cpp
  src/cpp/runtime/tasks.cpp
  src/cpp/search/background.cpp
  src/cpp/search/bands.cpp
  src/cpp/search/converter.cpp
  src/cpp/search/crest.cpp
  src/cpp/search/drift.cpp
  src/cpp/search/echoes.cpp
  src/cpp/search/events.cpp
  src/cpp/search/search.cpp
  src/cpp/simd/dispatch.cpp
  src/cpp/sources/density.cpp
  src/cpp/sync/edges.cpp
  src/cpp/sync/sync.cpp
  src/cpp/sync/tracker.cpp
  src/cpp/sync/wave.cpp
  src/cpp/text/rows.cpp)
target_include_directories(pdfast_kernels PUBLIC src/cpp)
target_link_libraries(pdfast_kernels PUBLIC Threads::Threads)

# Compiles the one source of the vectorised kernels with the flags that follow the name.
function(add_instruction_set name)
  add_library(pdfast_${name} OBJECT src/cpp/simd/kernel_set.cpp)
  target_include_directories(pdfast_${name} PRIVATE src/cpp)
  target_compile_definitions(pdfast_${name} PRIVATE
    PDFAST_ISA=${name} PDFAST_KERNEL_SET=${name}_kernels)
  target_compile_options(pdfast_${name} PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
  target_sources(pdfast_kernels PRIVATE $<TARGET_OBJECTS:pdfast_${name}>)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  target_compile_definitions(pdfast_kernels PRIVATE PDFAST_X86)
endif()

if(PDFAST_PYTHON)
  set(bindings
    src/cpp/bindings/acquire.cpp
    src/cpp/bindings/arrays.cpp
    src/cpp/bindings/main.cpp
    src/cpp/bindings/pattern.cpp
    src/cpp/bindings/pulses.cpp
    src/cpp/bindings/sources.cpp
    src/cpp/bindings/spectrum.cpp
    src/cpp/bindings/text.cpp
    src/cpp/bindings/wavelet.cpp)
  if(PDFAST_WINDOWS_PYTHON)  # the folder of a Python that cannot run here
    set(PYBIND11_NOPYTHON ON)
    find_package(pybind11 CONFIG REQUIRED)
    file(GLOB python_library "${PDFAST_WINDOWS_PYTHON}/libs/python3?*.lib")
    add_library(_core MODULE ${bindings})
    set_target_properties(_core PROPERTIES PREFIX "" SUFFIX .pyd)
    target_include_directories(_core SYSTEM PRIVATE "${PDFAST_WINDOWS_PYTHON}/include")
    target_link_libraries(_core PRIVATE pybind11::headers "${python_library}")
  else()
    find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
    find_package(pybind11 CONFIG REQUIRED)
    pybind11_add_module(_core NO_EXTRAS ${bindings})
  endif()
  target_link_libraries(_core PRIVATE pdfast_kernels)
  install(TARGETS _core DESTINATION pdfast)
  include(cmake/licences.cmake)
endif()

if(PDFAST_NATIVE_TESTS)
  add_executable(test_tasks tests/native/test_tasks.cpp)
  target_link_libraries(test_tasks PRIVATE pdfast_kernels)
endif()
