include(${CMAKE_CURRENT_LIST_DIR}/ramieTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ramie_export.cmake)
