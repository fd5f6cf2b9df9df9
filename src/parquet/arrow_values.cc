#include "parquet/arrow_values.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>
#include <fmt/format.h>

#include "base/datetime.h"
#include "parquet/hot_loop.h"

namespace silt {
namespace {

using Id = arrow::Type;

template <size_t kCount>
using Words = std::array<int64_t, kCount>;

// Calls convert(from, to) for each element. It returns whether the value is bad, and so does this.
template <typename From, typename To, typename Convert>
SILT_HOT_LOOP bool ConvertEach(const uint8_t* from, Positions positions, To* __restrict to,
                               Convert convert) {
  uint64_t bad = 0;
  if (positions.list) {
    for (size_t i = 0; i < positions.count; ++i)
      bad |= convert(Load<From>(from + positions.list[i] * sizeof(From)), to[i]);
  } else {
    from += positions.begin * sizeof(From);
    for (size_t i = 0; i < positions.count; ++i)
      bad |= convert(Load<From>(from + i * sizeof(From)), to[i]);
  }
  return bad != 0;
}

// Redirects strings that start near the end of their buffer to a padded copy.
class TextPadder {
 public:
  explicit TextPadder(LeafBuffer& buffer) : buffer_(buffer) { buffer.tails.clear(); }

  std::string_view operator()(const char* text, size_t size, const char* begin, const char* end) {
    if (end - text >= static_cast<ptrdiff_t>(kPadding)) [[likely]]
      return {text, size};
    if (end != end_ || !tail_end_) CopyTail(begin, end);
    return {tail_end_ - (end - text), size};
  }

 private:
  [[gnu::noinline]] void CopyTail(const char* begin, const char* end) {
    end_ = end;
    tail_end_ = buffer_.tails[end].data() + kPadding;
    const size_t size = std::min<size_t>(end - begin, kPadding);
    std::copy_n(end - size, size, tail_end_ - size);
  }

  LeafBuffer& buffer_;
  const char* end_ = nullptr;
  char* tail_end_ = nullptr;
};

class Converter {
 public:
  const arrow::ArrayData& array;
  const Positions positions;
  const LeafColumn& column;
  const ParquetOptions& options;
  const std::string& name;
  LeafBuffer& buffer;

  const uint8_t* Run() {
    switch (array.type->id()) {
      case Id::BOOL:
        return Booleans();
      case Id::INT8:
        return Cast<int8_t, int32_t>();
      case Id::UINT8:
        return Cast<uint8_t, int32_t>();
      case Id::INT16:
        return Cast<int16_t, int32_t>();
      case Id::UINT16:
        return Cast<uint16_t, int32_t>();
      case Id::INT32:
      case Id::DATE32:
        return Cast<int32_t, int32_t>();
      case Id::UINT32:
        return Cast<uint32_t, int64_t>();
      case Id::INT64:
        return Cast<int64_t, int64_t>();
      case Id::UINT64:
        return Cast<uint64_t, Int128>();
      case Id::HALF_FLOAT:
        return HalfFloats();
      case Id::FLOAT:
        return Cast<float, float>();
      case Id::DOUBLE:
        return Cast<double, double>();
      case Id::DATE64:
        return Dates();
      case Id::TIMESTAMP:
        return Timestamps();
      case Id::DECIMAL32:
        return Decimals<std::array<int32_t, 1>>();
      case Id::DECIMAL64:
        return Decimals<Words<1>>();
      case Id::DECIMAL128:
        return Decimals<Words<2>>();
      case Id::DECIMAL256:
        return Decimals<Words<4>>();
      case Id::STRING:
      case Id::BINARY:
        return OffsetTexts<int32_t>();
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY:
        return OffsetTexts<int64_t>();
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return ViewTexts();
      case Id::FIXED_SIZE_BINARY:
        return FixedTexts();
      default:
        throw WrongArrowType(*array.type, name);
    }
  }

 private:
  template <typename To>
  void Expect() const {
    const bool floating =
        column.physical == Physical::kFloat || column.physical == Physical::kDouble;
    if (sizeof(To) != WidthOf(column.physical) || std::is_floating_point_v<To> != floating ||
        std::is_same_v<To, std::string_view> != (column.physical == Physical::kText)) {
      throw WrongArrowType(*array.type, name);
    }
  }

  template <typename To>
  To* Output() {
    Expect<To>();
    return buffer.Values<To>(positions.count);
  }

  template <typename From>
  const uint8_t* Input() const {
    return array.buffers[1]->data() + array.offset * sizeof(From);
  }

  template <typename From, typename To>
  const uint8_t* Convert(auto convert) {
    To* out = Output<To>();
    if (SILT_RUN_HOT(ConvertEach<From>(Input<From>(), positions, out, convert))) {
      throw Error(
          "CAST_OVERFLOW_IN_TABLE_INSERT",
          fmt::format("Column {} has a value that does not fit {}.", name, column.type.ToSql()));
    }
    return buffer.data.data();
  }

  template <typename From, typename To>
  const uint8_t* Cast() {
    if (std::is_same_v<From, To> && !positions.list) {
      Expect<To>();
      return Input<From>() + positions.begin * sizeof(From);
    }
    return Convert<From, To>([](From from, To& to) {
      to = from;
      return false;
    });
  }

  const uint8_t* Booleans() {
    uint8_t* out = Output<uint8_t>();
    const uint8_t* bits = array.buffers[1]->data();
    const int64_t offset = array.offset;
    const Positions at = positions;
    for (size_t i = 0; i < at.count; ++i) out[i] = arrow::bit_util::GetBit(bits, offset + at[i]);
    return out;
  }

  const uint8_t* HalfFloats() {
    return Convert<uint16_t, float>([](uint16_t bits, float& to) {
      to = arrow::util::Float16::FromBits(bits).ToFloat();
      return false;
    });
  }

  const uint8_t* Dates() {
    return Convert<int64_t, int32_t>([](int64_t millis, int32_t& to) {
      const int64_t days = FloorDiv(millis, kMicrosPerDay / 1000);
      to = static_cast<int32_t>(days);
      return to != days;
    });
  }

  const uint8_t* Timestamps() {
    const auto unit = static_cast<const arrow::TimestampType&>(*array.type).unit();
    if (unit == arrow::TimeUnit::MICRO) return Cast<int64_t, int64_t>();
    if (unit != arrow::TimeUnit::NANO) {
      const int64_t factor = unit == arrow::TimeUnit::SECOND ? kMicrosPerSecond : 1000;
      return Convert<int64_t, int64_t>([factor](int64_t from, int64_t& to) {
        return __builtin_mul_overflow(from, factor, &to);
      });
    }
    const bool cut = ConvertEach<int64_t>(Input<int64_t>(), positions, Output<int64_t>(),
                                          [](int64_t nanos, int64_t& to) {
                                            to = FloorDiv(nanos, 1000);
                                            return nanos % 1000 != 0;
                                          });
    if (cut && !options.truncate_nanoseconds) {
      throw Error(
          "DELTA_TIMESTAMP_PRECISION_LOSS",
          fmt::format("Column {} has a timestamp finer than the microseconds that Delta stores.",
                      name),
          "SET silt.truncateNanoseconds = true cuts such values.");
    }
    return buffer.data.data();
  }

  // Arrow does not enforce a decimal's precision, and narrowing an oversized value would change it.
  template <typename From, typename To>
  const uint8_t* NarrowDecimals() {
    const auto most = static_cast<uint64_t>(PowerOfTen(column.type.precision()) - 1);
    return Convert<From, To>([most](const From& words, To& to) {
      const int64_t low = words[0];
      to = static_cast<To>(low);
      uint64_t bad = static_cast<uint64_t>(low) + most > 2 * most;
      for (size_t i = 1; i < words.size(); ++i) bad |= words[i] ^ (low >> 63);
      return bad;
    });
  }

  template <typename From>
  const uint8_t* Decimals() {
    if (!column.type.is(TypeKind::kDecimal)) throw WrongArrowType(*array.type, name);
    if (column.physical == Physical::kInt32) return NarrowDecimals<From, int32_t>();
    if (column.physical == Physical::kInt64) return NarrowDecimals<From, int64_t>();
    if constexpr (sizeof(From) >= sizeof(Int128)) {
      const Int128 limit = PowerOfTen(column.type.precision());
      return Convert<From, Int128>([limit](const From& words, Int128& to) {
        to = Load<Int128>(words.data());
        uint64_t bad = to >= limit || to <= -limit;
        for (size_t i = 2; i < words.size(); ++i) bad |= words[i] ^ (words[1] >> 63);
        return bad;
      });
    }
    throw WrongArrowType(*array.type, name);
  }

  std::pair<const char*, const char*> Extent(size_t index) const {
    const auto& bytes = array.buffers[index];
    if (!bytes) return {};
    return {bytes->data_as<char>(), bytes->data_as<char>() + bytes->size()};
  }

  const uint8_t* Texts(auto text_at) {
    std::string_view* out = Output<std::string_view>();
    TextPadder pad(buffer);
    const Positions at = positions;
    if (at.list) {
      for (size_t i = 0; i < at.count; ++i) out[i] = text_at(at.list[i], pad);
    } else {
      for (size_t i = 0; i < at.count; ++i) out[i] = text_at(at.begin + i, pad);
    }
    return buffer.data.data();
  }

  template <typename Offset>
  const uint8_t* OffsetTexts() {
    const Offset* offsets = array.GetValues<Offset>(1);
    const auto [begin, end] = Extent(2);
    return Texts([=](int64_t i, TextPadder& pad) {
      return pad(begin + offsets[i], offsets[i + 1] - offsets[i], begin, end);
    });
  }

  const uint8_t* ViewTexts() {
    const auto* views = array.GetValues<arrow::BinaryViewType::c_type>(1);
    const auto [views_begin, views_end] = Extent(1);
    return Texts([=, this](int64_t i, TextPadder& pad) {
      const auto& view = views[i];
      if (view.is_inline()) {
        return pad(reinterpret_cast<const char*>(view.inline_data()), view.size(), views_begin,
                   views_end);
      }
      const auto [begin, end] = Extent(2 + view.ref.buffer_index);
      return pad(begin + view.ref.offset, view.size(), begin, end);
    });
  }

  const uint8_t* FixedTexts() {
    const int64_t width = array.type->byte_width();
    const auto [begin, end] = Extent(1);
    return Texts([=, this](int64_t i, TextPadder& pad) {
      return pad(begin + (array.offset + i) * width, width, begin, end);
    });
  }
};

}  // namespace

const uint8_t* ConvertValues(const arrow::ArrayData& array, Positions positions,
                             const LeafColumn& column, const ParquetOptions& options,
                             const std::string& name, LeafBuffer& buffer) {
  if (positions.count == 0) return buffer.data.Resize(0);
  return Converter{array, positions, column, options, name, buffer}.Run();
}

Error WrongArrowType(const arrow::DataType& type, const std::string& name) {
  return Error("DELTA_METADATA_MISMATCH",
               fmt::format("Column {} cannot hold the Arrow type {}.", name, type.ToString()));
}

}  // namespace silt
