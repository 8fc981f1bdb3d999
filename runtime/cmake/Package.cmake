# What other builds use to find Proteus. Nothing here holds an absolute path, so
# an install can be moved.

configure_file(${CMAKE_CURRENT_LIST_DIR}/proteus.pc.in lib/pkgconfig/proteus.pc
               @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/proteus.pc
        DESTINATION lib/pkgconfig)

install(DIRECTORY include/proteus DESTINATION include)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/proteus
     ${PROJECT_BINARY_DIR}/include/proteus SYMBOLIC)
