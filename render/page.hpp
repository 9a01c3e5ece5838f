#pragma once

// The content of an HTML report: its conclusion, statements and charts.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ringside {

struct Axis {
  /// `bytes` and `doublings` are logarithmic, with ticks at powers of two. `days` count from 1970.
  enum class Scale : std::uint8_t { linear, from_zero, logarithmic, bytes, doublings, days };

  std::string title;  ///< with its unit
  Scale scale = Scale::linear;
};

struct Dot {
  double x = 0;
  double y = 0;
  std::string label;
  std::optional<std::pair<double, double>> range;  ///< of y; those of a trace form a band
};

struct Trace {
  /// Predictions are dashed and hollow, and measurements solid and filled, on every page. A guide is a thin grey line.
  enum class Source : std::uint8_t { predicted, measured, guide };
  /// Of a palette that the colour-blind can tell apart. Each colour has its own marker too.
  enum class Colour : std::uint8_t { blue, vermilion, green, purple, orange, sky, grey };

  std::string name;  ///< the legend adds its source
  Source source = Source::predicted;
  Colour colour = Colour::blue;
  bool joined = true;
  std::vector<Dot> dots;
};

struct Plot {
  Axis x;
  Axis y;
  std::vector<Trace> traces;
  std::vector<std::pair<double, std::string>> marks;  ///< labelled vertical lines
  /// Dots stand for separate things: each has its label beside it where there is room, and its range as a bar.
  bool names_dots = false;
};

/// One bar for each total, split into its parts in percent.
struct StackedBars {
  std::string axis;
  std::vector<std::string> wholes;
  std::vector<std::pair<std::string, std::vector<double>>> parts;  ///< with a value for each whole
};

/// A measured value for some pairs of a row and a column.
struct HeatMap {
  struct Tile {
    std::size_t row = 0;
    std::size_t column = 0;
    double value = 0;
  };
  /// A tile belongs to the class with the largest `from` that its value reaches.
  struct Class {
    double from = 0;
    std::string name;
  };
  /// From light to dark. One further class is black.
  static constexpr std::size_t shades = 5;

  std::string row_title;
  std::string column_title;
  std::string unit;
  std::vector<Class> classes;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<Tile> tiles;
};

struct Figure {
  std::string title;
  std::variant<Plot, StackedBars, HeatMap> drawing;
};

/// Figures that belong together.
struct Gallery {
  std::string title;
  std::string caption;
  std::vector<Figure> figures;
};

struct Statement {
  std::string lead;
  std::string text;
  std::vector<std::string> details;
};

/// What a reader of the HTML report sees before the tables, and after them.
struct Page {
  enum class Tone : std::uint8_t { neutral, good, doubtful, bad };

  std::string title;
  std::string badge;  ///< the verdict, or that all of it is predicted
  Tone tone = Tone::neutral;
  std::string conclusion;
  std::vector<Statement> statements;
  std::vector<std::string> signatures;  ///< who signs below the statements
  std::vector<Gallery> galleries;
  std::vector<std::string> conditions;
  std::vector<Statement> origin;  ///< inputs, versions and the command
  std::string scenario;           ///< the text of its file
};

}  // namespace ringside
