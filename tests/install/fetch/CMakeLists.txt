cmake_minimum_required(VERSION 3.18)
project(first CXX)
set(CMAKE_CXX_STANDARD 17)

if(URL)
  include(FetchContent)
  FetchContent_Declare(quiver GIT_REPOSITORY ${URL} GIT_TAG HEAD SOURCE_SUBDIR src)
  FetchContent_MakeAvailable(quiver)
else()
  # The clone that FetchContent has made, built in the same place so that nothing compiles twice.
  add_subdirectory(${CMAKE_BINARY_DIR}/_deps/quiver-src/src _deps/quiver-build)
endif()

add_executable(first first.cpp)
target_link_libraries(first PRIVATE quiver::quiver)

if(TARGET quiver::json)
  add_executable(saves EXCLUDE_FROM_ALL saves.cpp)
  target_link_libraries(saves PRIVATE quiver::json)
endif()
