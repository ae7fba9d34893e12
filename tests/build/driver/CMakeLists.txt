# A miniature of how AWS's modules build: KERNEL_VER picks the kernel and defaults to the running one, configuring
# runs test compiles, and the module appears in src/. The test that packs this tree sets MODULE in module.cmake.
cmake_minimum_required(VERSION 3.10)
project(miniature NONE)
include(module.cmake)

if(NOT KERNEL_VER)
  set(KERNEL_VER ${CMAKE_HOST_SYSTEM_VERSION})
endif()
if(PROBES)
  execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/probes.sh ${PROBES} WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
endif()

configure_file(src/${MODULE}.c src/${MODULE}.c COPYONLY)
configure_file(src/modinfo.h src/modinfo.h COPYONLY)
file(WRITE ${CMAKE_BINARY_DIR}/src/Kbuild "obj-m := ${MODULE}.o\n")
add_custom_target(modules ALL COMMAND make -C /lib/modules/${KERNEL_VER}/build M=${CMAKE_BINARY_DIR}/src modules)
