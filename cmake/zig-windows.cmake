# Builds for 64-bit Windows, on Windows or on Linux, with the Clang in PyPI's ziglang.
# MSVC lacks the vector extensions, and GCC is reported to misalign AVX values on Windows' stack.
if(NOT CMAKE_HOST_WIN32)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR AMD64)
endif()

if(NOT PDFAST_ZIG_FOLDER)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import ziglang; print(ziglang.__path__[0], end='')"
    OUTPUT_VARIABLE folder COMMAND_ERROR_IS_FATAL ANY)
  file(TO_CMAKE_PATH "${folder}" PDFAST_ZIG_FOLDER)
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PDFAST_ZIG_FOLDER)
find_program(PDFAST_ZIG zig PATHS "${PDFAST_ZIG_FOLDER}" NO_DEFAULT_PATH REQUIRED)

set(CMAKE_CXX_COMPILER "${PDFAST_ZIG}" c++ -target x86_64-windows-gnu)
set(CMAKE_CXX_FLAGS_RELEASE_INIT -g0)  # Otherwise zig writes debugging symbols, and takes longer.
set(CMAKE_RC_COMPILER "${PDFAST_ZIG}")  # CMake asks for one, and nothing uses it.
set(CMAKE_CXX_ARCHIVE_CREATE "\"${PDFAST_ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
set(CMAKE_CXX_LINKER_DEPFILE_SUPPORTED OFF)
