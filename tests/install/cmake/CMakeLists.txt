cmake_minimum_required(VERSION 3.16)
project(first C)

find_package(quiver ${WANTED} REQUIRED COMPONENTS ${PARTS})

add_executable(first ../first.c)
target_link_libraries(first PRIVATE quiver::quiver)

foreach(part IN LISTS PARTS)
  add_executable(uses-${part} ../uses-${part}.c)
  target_link_libraries(uses-${part} PRIVATE quiver::${part})
endforeach()
