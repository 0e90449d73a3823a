# Puts into a wheel the licence of everything that is linked into its extension.
if(NOT SKBUILD_METADATA_DIR)
  return()
endif()
set(licences "${SKBUILD_METADATA_DIR}/licenses")

file(GLOB pybind11_licence "${pybind11_DIR}/../../../../pybind11-*.dist-info/licenses/LICENSE")
install(FILES ${pybind11_licence} DESTINATION "${licences}/pybind11")

if(PDFAST_ZIG_FOLDER)  # On Linux and macOS, the C++ runtime is the system's own.
  install(FILES "${PDFAST_ZIG_FOLDER}/LICENSE" DESTINATION "${licences}/zig")
  install(FILES "${PDFAST_ZIG_FOLDER}/lib/libc/mingw/COPYING" DESTINATION "${licences}/mingw-w64")
  foreach(library libcxx libcxxabi libunwind)
    install(FILES "${PDFAST_ZIG_FOLDER}/lib/${library}/LICENSE.TXT" DESTINATION "${licences}/${library}")
  endforeach()
endif()
