/* A Windows program is linked as a DLL and loaded into Node.js, whose executable exports libuv.
 * Node calls this, which runs the program in its place. */
#include <stdlib.h>

int main(int argc, char **argv);

/* The command is: node.exe -e SCRIPT PROGRAM ARGUMENT... */
__declspec(dllexport) void *napi_register_module_v1(void *environment, void *exports) {
    exit(main(__argc - 3, __argv + 3));
}
