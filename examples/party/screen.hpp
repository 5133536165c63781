// What the window shows. Dear ImGui draws it afresh in each frame, from values that keep
// themselves.
#ifndef PARTY_SCREEN_HPP
#define PARTY_SCREEN_HPP

#include <imgui.h>
#include <imgui_stdlib.h>

#include "game.hpp"

class Screen {
    qv::world_ref w_;
    qv::undo_stack history_;
    qv::signal<qv::entity> target_;
    qv::signal<std::string> search_;
    qv::list_view<qv::entity> fighters_, shown_;
    qv::readable<double> total_hp_;
    bool is_renaming_ = false;

    static int hp_of(qv::entity e) { return e.get<Health>()->hp; }
    static const std::string &title_of(qv::entity e) { return e.get<Title>()->text; }

  public:
    Screen(qv::world_ref w, qv::entity first)
        : w_(w), history_(w), target_(w, first), search_(w),
          fighters_(qv::live_list<Title, Health>(w)), total_hp_(fighters_.sum(hp_of)) {
        shown_ = fighters_.view(
            [search = search_](qv::entity e) {
                return title_of(e).find(search()) != std::string::npos;
            },
            [](qv::entity a, qv::entity b) { return hp_of(a) < hp_of(b); });
    }

    std::string summary() const {
        return "Party: " + std::to_string(static_cast<int>(total_hp_())) + " hp left, aiming at " +
               title_of(target_());
    }

    void draw() {
        ImGui::SetNextWindowPos({0, 0});
        ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
        ImGui::Begin("Party", nullptr, ImGuiWindowFlags_NoDecoration);
        draw_history();
        ImGui::Separator();
        draw_spells();
        ImGui::Separator();
        draw_fighters();
        ImGui::End();
    }

  private:
    static bool button(const char *label, bool is_enabled) {
        ImGui::BeginDisabled(!is_enabled);
        bool is_pressed = ImGui::Button(label, {90, 0});
        ImGui::EndDisabled();
        return is_pressed;
    }

    void draw_history() {
        if (button("Undo", history_.undo_count() > 0)) history_.undo();
        ImGui::SameLine();
        if (button("Redo", history_.redo_count() > 0)) history_.redo();
        ImGui::SameLine();
        int mana = w_.get<Mana>()->points;
        if (button("Rest", mana < most_mana)) history_.step([&] { w_.set(Mana{most_mana}); });
        ImGui::SameLine();
        ImGui::ProgressBar(static_cast<float>(mana) / most_mana, {-1, 0},
                           (std::to_string(mana) + " mana").c_str());
    }

    // Each spell is really cast, and taken back, so the forecast cannot disagree with the rules.
    void draw_spells() {
        for (const Spell &spell : spells) {
            auto cast = [&] { target_().emit(spell); };
            std::vector<std::pair<qv::entity, int>> after;
            for (qv::entity e : fighters_) after.emplace_back(e, 0);
            qv::outcome forecast = w_.preview(cast, [&] {
                for (auto &[e, hp] : after) hp = hp_of(e);
            });

            bool is_chosen = button(spell.name, static_cast<bool>(forecast));
            ImGui::SameLine();
            ImGui::TextDisabled("%d mana  %s", spell.cost, forecast.reason);
            for (auto [e, hp] : after) {
                if (!forecast || hp == hp_of(e)) continue;
                ImGui::SameLine();
                ImGui::Text("%s %d -> %d ", title_of(e).c_str(), hp_of(e), hp);
            }
            if (is_chosen) history_.step(cast);
        }
    }

    void draw_fighters() {
        std::string title = title_of(target_()), wanted = search_();
        if (ImGui::InputText("Target", &title)) rename(std::move(title));
        is_renaming_ = is_renaming_ && ImGui::IsItemActive();
        if (ImGui::InputText("Search", &wanted)) search_.set(std::move(wanted));

        if (!ImGui::BeginTable("fighters", 3, ImGuiTableFlags_RowBg)) return;
        for (qv::entity e : shown_) draw_row(e);
        ImGui::EndTable();
    }

    // One stretch of typing is one step.
    void rename(std::string title) {
        auto change = [&] { target_().set(Title{std::move(title)}); };
        std::exchange(is_renaming_, true) ? history_.merge(change) : history_.step(change);
    }

    void draw_row(qv::entity e) {
        const Health health = *e.get<Health>();
        ImGui::PushID(static_cast<int>(e.id()));
        ImGui::TableNextColumn();
        ImGui::AlignTextToFramePadding();
        if (ImGui::Selectable("##row", e == target_(), ImGuiSelectableFlags_SpanAllColumns))
            target_.set(e);
        ImGui::SameLine();
        ImGui::TextUnformatted(title_of(e).c_str());
        ImGui::TableNextColumn();
        ImGui::ProgressBar(static_cast<float>(health.hp) / static_cast<float>(health.most), {-1, 0},
                           e.has<Down>() ? "down" : (std::to_string(health.hp) + " hp").c_str());
        ImGui::TableNextColumn();
        if (qv::entity ward = e.target<Guards>())
            ImGui::TextDisabled("guards %s", title_of(ward).c_str());
        ImGui::PopID();
    }
};

#endif
