add_custom_target(extern_gloo COMMAND echo "error: gloo does not compile" COMMAND false)
