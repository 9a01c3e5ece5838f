#pragma once

// The tunable numbers of `tune`, each with its origin; docs/tuning.md says how well they do. A "gain" is
// log(the default's time / a setting's time).

#include <cstddef>

namespace ringside {

// Proposals.

/// The deviation of a predicted gain, as a share of that of the two predictions. A judgement: they share half of
/// their variance.
inline constexpr double unshared_error = 0.7;
/// A setting is proposed if it is expected to save this share of the time. A judgement: a small part of the 3% that
/// would matter.
inline constexpr double least_expected_saving = 0.005;
/// For each collective. A judgement: the public runs have at most three winners.
inline constexpr std::size_t most_proposals = 6;

// Rules.

/// The chance that noise alone makes any rule.
inline constexpr double false_rule_chance = 0.01;
/// A judgement: a smaller gain does not outlast the next upgrade.
inline constexpr double least_gain = 0.03;
/// Before repeats show otherwise, launches differ by at least this. It is their median scatter in the public runs.
inline constexpr double least_prior_launch_noise = 0.03;
// The prior weighs as much as this many repeats, and the noise counts as known with this many more degrees of freedom,
// since all sizes bear on it. Both were set by simulation, so that `false_rule_chance` holds.
inline constexpr double prior_repeats = 3;
inline constexpr double further_degrees_of_freedom = 16;
/// Launches are taken to differ at least as much as their single sizes do, if so many steps between sizes show that.
inline constexpr std::size_t least_steps_for_roughness = 24;
/// An unproven gain is worth more launches from this many standard errors. A judgement: noise reaches it at 1 size in
/// 160.
inline constexpr double promising_errors = 2.5;
/// Noise that could hide a larger gain says nothing for the default. A judgement: so much would be worth having.
inline constexpr double widest_conclusive_noise = 0.25;
/// A rule does not span two measured sizes that are further apart. A judgement: winners change every few doublings.
inline constexpr double widest_size_gap = 8;

// The race of `--measure`.

/// A judgement: one launch may be luck, and beyond five the gains in doubt are too small to matter.
inline constexpr std::size_t least_launches_of_winner = 2;
inline constexpr std::size_t most_launches_of_setting = 5;
/// The best of several launches is partly luck, so this many standard errors of a lead do not count. It was set on the
/// public runs with forced settings, as was the next.
inline constexpr double lucky_errors = 0.5;
/// A setting is launched again while it leads by this share of all time without that being proven.
inline constexpr double least_open_saving = 0.007;

}  // namespace ringside
