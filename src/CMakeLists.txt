# Builds Quiver inside a CMake project, by FetchContent with SOURCE_SUBDIR src or by add_subdirectory.
# It defines quiver::quiver, and quiver::json, quiver::lua and quiver::sqlite where their
# dependencies are found. Only those that are linked are built.
#
# The version, the sources and the dependencies' versions are read from the meson.build files.
cmake_minimum_required(VERSION 3.16...3.31)

# Gives the text of a folder's meson.build, without comments.
function(quiver_read folder result)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/meson.build")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(REGEX REPLACE "#[^\n]*" "" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Gives what is in the first group of each match.
function(quiver_find_all pattern text result)
  string(REGEX MATCHALL "${pattern}" matches "${text}")
  list(TRANSFORM matches REPLACE "${pattern}" "\\1")
  set(${result} ${matches} PARENT_SCOPE)
endfunction()

# Gives the first of the parent project's targets that exists, or else asks pkg-config for the
# folder's first dependency. The result is empty if there is neither.
function(quiver_find_dependency folder result)
  set(${result} "" PARENT_SCOPE)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      set(${result} ${target} PARENT_SCOPE)
      return()
    endif()
  endforeach()

  quiver_read(${folder} text)
  string(REGEX MATCH "dependency\\(([^)]*)version: .?'(>=[0-9.]+)'" found "${text}")
  set(version "${CMAKE_MATCH_2}")
  quiver_find_all("'([^']+)'" "${CMAKE_MATCH_1}" modules)
  list(GET modules 0 name)
  list(TRANSFORM modules APPEND "${version}")
  if(PKG_CONFIG_FOUND)
    pkg_search_module(quiver_${name} QUIET IMPORTED_TARGET GLOBAL ${modules})
  endif()
  if(TARGET PkgConfig::quiver_${name})
    set(${result} PkgConfig::quiver_${name} PARENT_SCOPE)
  endif()
endfunction()

# quiver_add_library(TARGET NAME FOLDER...) defines quiver::NAME.
function(quiver_add_library target name)
  add_library(${target} EXCLUDE_FROM_ALL)
  add_library(quiver::${name} ALIAS ${target})
  foreach(folder IN LISTS ARGN)
    quiver_read(${folder} text)
    quiver_find_all("'([^']+\\.c)'" "${text}" sources)
    list(TRANSFORM sources PREPEND "${folder}/")
    target_sources(${target} PRIVATE ${sources})
  endforeach()

  # As a system folder, its headers are spared the parent's warnings.
  target_include_directories(${target} SYSTEM INTERFACE "${quiver_include}")
  target_include_directories(${target} PRIVATE "${quiver_include}" .)
  target_compile_definitions(${target} PRIVATE QV_BUILDING_ _GNU_SOURCE)
  target_compile_options(${target} PRIVATE ${quiver_speed_flags})
  if(WIN32 AND NOT BUILD_SHARED_LIBS)
    target_compile_definitions(${target} PUBLIC QV_STATIC)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /experimental:c11atomics /utf-8)
  endif()
  target_link_libraries(${target} PRIVATE ${quiver_uv} ${quiver_math})
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD OFF
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION})
endfunction()

quiver_read(.. quiver_top)
string(REGEX MATCH " version: '([0-9.]+)'" quiver_version "${quiver_top}")
project(quiver VERSION ${CMAKE_MATCH_1} LANGUAGES C)
get_filename_component(quiver_include ../include ABSOLUTE)

include(CheckCCompilerFlag)
include(CheckLibraryExists)
find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)
check_library_exists(m floor "" quiver_has_libm)
if(quiver_has_libm)
  set(quiver_math m)
endif()

# The core's folders are those that come before its library.
quiver_read(. quiver_text)
string(REGEX REPLACE "\nspeed_args = .*" "" quiver_core_text "${quiver_text}")
quiver_find_all("subdir\\('([a-z_]+)'\\)" "${quiver_core_text}" quiver_core_folders)

string(REGEX MATCH "\nspeed_args = [^\n]*" quiver_speed_line "${quiver_text}")
quiver_find_all("'(-f[a-z=-]+)'" "${quiver_speed_line}" quiver_wanted_flags)
foreach(flag IN LISTS quiver_wanted_flags)
  string(MAKE_C_IDENTIFIER "quiver_has${flag}" has_flag)
  check_c_compiler_flag(${flag} ${has_flag})
  if(${has_flag})
    list(APPEND quiver_speed_flags ${flag})
  endif()
endforeach()

set(quiver_uv_targets libuv::uv_a libuv::uv uv_a uv)
quiver_find_dependency(. quiver_uv ${quiver_uv_targets})
if(NOT quiver_uv)
  find_package(libuv CONFIG QUIET)
  quiver_find_dependency(. quiver_uv ${quiver_uv_targets})
endif()
if(NOT quiver_uv)
  message(FATAL_ERROR "Quiver needs libuv: install it, or add it to the project before Quiver")
endif()

quiver_add_library(quiver quiver ${quiver_core_folders})
target_link_libraries(quiver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

quiver_find_dependency(json quiver_jansson jansson::jansson jansson)
if(quiver_jansson)
  quiver_add_library(quiver-json json json)
  target_link_libraries(quiver-json PUBLIC quiver ${quiver_jansson})
endif()

quiver_find_dependency(lua quiver_lua Lua::Lua lua)
if(quiver_lua AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  quiver_add_library(quiver-lua lua lua)
  target_link_libraries(quiver-lua PUBLIC quiver ${quiver_lua})
endif()

quiver_find_dependency(sqlite quiver_sqlite SQLite::SQLite3)
if(quiver_sqlite AND quiver_jansson)
  quiver_add_library(quiver-sqlite sqlite sqlite)
  target_link_libraries(quiver-sqlite PUBLIC quiver-json PRIVATE ${quiver_sqlite})
endif()
