#include "fields.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "tensor.h"

namespace paddle_kernels::engine {
namespace {

std::string_view Take(std::string_view& rest, int64_t size) {
  Require(size >= 0 && size <= static_cast<int64_t>(rest.size()), "the description is cut short");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

int64_t TakeWord(std::string_view& rest) {
  int64_t word;
  std::memcpy(&word, Take(rest, sizeof word).data(), sizeof word);
  return word;
}

}  // namespace

Array Array::Dense(const float* data, const Shape& shape) {
  return {data, Type::kFloat32, shape, DenseStrides(shape, RowMajor(shape.rank()))};
}

void Array::Release() const {
  if (!is_mapped || shape.count() == 0) return;
  int64_t span = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) span += (shape[axis] - 1) * strides[axis];
  const uintptr_t start = reinterpret_cast<uintptr_t>(data), slack = start % getpagesize();
  madvise(reinterpret_cast<void*>(start - slack), slack + span * SizeOf(type), MADV_DONTNEED);
}

Field Field::Parse(std::string_view bytes, uintptr_t base) {
  return Read(bytes, std::make_shared<Context>(Context{base, {}}));
}

// A field is a tag and a word. For a text, a list or a record, the word counts what follows.
Field Field::Read(std::string_view& rest, const std::shared_ptr<Context>& context) {
  Field field;
  field.tag_ = static_cast<Tag>(TakeWord(rest));
  field.word_ = TakeWord(rest);
  if (field.tag_ == kText) field.text_ = Take(rest, field.word_);
  if (field.tag_ == kRecord) field.context_ = context;
  for (int64_t left = field.tag_ >= kList ? field.word_ : 0; left > 0; --left) {
    const std::string_view key = field.tag_ == kRecord ? Read(rest, context).text() : "";
    field.items_.push_back(Read(rest, context));
    field.items_.back().key_ = key;
  }
  return field;
}

const Field& Field::Expect(Tag tag) const {
  Require(tag_ == tag, "the field '", std::string(key_), "' is of the wrong kind");
  return *this;
}

const Field* Field::Find(std::string_view key) const {
  for (const Field& item : Expect(kRecord).items_) {
    if (item.key_ == key) return &item;
  }
  return nullptr;
}

bool Field::has(std::string_view key) const { return Find(key); }

const Field& Field::operator[](std::string_view key) const {
  if (const Field* found = Find(key)) return *found;
  Fail("the description lacks the field '", std::string(key), "'");
}

int64_t Field::integer() const { return Expect(kInteger).word_; }
std::string_view Field::text() const { return Expect(kText).text_; }
const std::vector<Field>& Field::items() const { return Expect(kList).items_; }

double Field::real() const {
  if (tag_ == kInteger) return word_;
  double number;
  std::memcpy(&number, &Expect(kReal).word_, sizeof number);
  return number;
}

std::vector<int64_t> Field::integers() const {
  std::vector<int64_t> numbers;
  for (const Field& item : items()) numbers.push_back(item.integer());
  return numbers;
}

Shape Field::shape() const {
  Shape numbers;
  for (const Field& item : items()) numbers.push_back(item.integer());
  return numbers;
}

Type Field::type() const {
  for (const TypeInfo& info : kTypes) {
    if (info.name == text()) return static_cast<Type>(&info - kTypes);
  }
  Fail("the engine has no type ", std::string(text()));
}

Array Field::array() const {
  const Field& fields = *this;
  const uintptr_t address = fields["address"].integer();
  return {reinterpret_cast<const void*>(context_->base + address), fields["type"].type(),
          fields["shape"].shape(), fields["strides"].shape(), fields["is_mapped"].flag()};
}

}  // namespace paddle_kernels::engine
