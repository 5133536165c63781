// A fight in a Dear ImGui window, with forecasts and undo. It is built with no exceptions or RTTI.
#include <SDL.h>
#include <SDL_opengl.h>
#include <backends/imgui_impl_opengl2.h>
#include <backends/imgui_impl_sdl.h>

#include "screen.hpp"

// Gives false to quit. It waits a while for input, as nothing moves by itself.
static bool take_input() {
    SDL_Event event;
    for (int wait = 50; SDL_WaitEventTimeout(&event, wait); wait = 0) {
        ImGui_ImplSDL2_ProcessEvent(&event);
        if (event.type == SDL_QUIT) return false;
        if (event.type == SDL_MOUSEBUTTONDOWN || event.type == SDL_MOUSEBUTTONUP) break;
    }
    return true;
}

static void play(SDL_Window *window) {
    qv::world w;
    add_rules(w);
    Screen screen(w, set_the_scene(w));
    qv::scoped title = qv::effect(w, [&] { SDL_SetWindowTitle(window, screen.summary().c_str()); });

    while (take_input()) {
        ImGui_ImplOpenGL2_NewFrame();
        ImGui_ImplSDL2_NewFrame();
        ImGui::NewFrame();
        screen.draw();
        ImGui::Render();
        glClear(GL_COLOR_BUFFER_BIT);
        ImGui_ImplOpenGL2_RenderDrawData(ImGui::GetDrawData());
        SDL_GL_SwapWindow(window);
    }
}

int main(int, char **) {
    SDL_Window *window = SDL_CreateWindow("Party", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                          640, 300, SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE);
    SDL_GLContext context = window ? SDL_GL_CreateContext(window) : nullptr;
    if (!context) {
        std::fprintf(stderr, "party needs a display with OpenGL: %s\n", SDL_GetError());
        return 1;
    }
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetStyle().ItemSpacing = {8, 8};
    ImGui::GetStyle().Colors[ImGuiCol_PlotHistogram] = {0.15F, 0.5F, 0.3F, 1};
    ImGui_ImplSDL2_InitForOpenGL(window, context);
    ImGui_ImplOpenGL2_Init();

    play(window);

    ImGui_ImplOpenGL2_Shutdown();
    ImGui_ImplSDL2_Shutdown();
    ImGui::DestroyContext();
    SDL_GL_DeleteContext(context);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return 0;
}
