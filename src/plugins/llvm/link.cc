#include "plugins/llvm/link.h"

#include <elf.h>

#include <cstring>

#include "core/base/error.h"

// The relocations are those of the two processors' ELF ABIs for small position-independent code. A call of an outside
// function goes to a stub, which jumps to the address that the loader writes after it.

namespace ramie::detail::cpu {
namespace {

using std::int64_t, std::uint32_t;

constexpr std::uint64_t kX86Stub = 0xcccc0000000225ff;      // jmp *2(%rip)
constexpr std::uint64_t kAArch64Stub = 0xd61f020058000050;  // ldr x16, .+8; br x16

class Linker {
 public:
  explicit Linker(std::string_view object)
      : object_(object),
        header_(all<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0]),
        sections_(all<Elf64_Shdr>(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr))) {
    code_.bytes.resize(64);  // A sanitizer reads what comes before a function.
    for (const Elf64_Shdr& section : sections_) {
      const bool is_loaded = section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_ALLOC) != 0;
      starts_.push_back(is_loaded ? append(object.substr(section.sh_offset, section.sh_size), section.sh_addralign)
                                  : 0);
    }
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB) place_symbols(section);
    }
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA || starts_[section.sh_info] == 0) continue;
      for (const Elf64_Rela& entry : all<Elf64_Rela>(section.sh_offset, section.sh_size)) {
        relocate(ELF64_R_TYPE(entry.r_info), static_cast<int64_t>(starts_[section.sh_info] + entry.r_offset),
                 static_cast<int64_t>(symbols_.at(ELF64_R_SYM(entry.r_info))) + entry.r_addend);
      }
    }
  }

  MachineCode finish() { return std::move(code_); }

 private:
  template <class T>
  std::vector<T> all(size_t offset, size_t bytes) const {
    std::vector<T> records(bytes / sizeof(T));
    object_.copy(reinterpret_cast<char*>(records.data()), bytes, offset);
    return records;
  }

  size_t append(std::string_view bytes, size_t alignment) {
    while (alignment > 1 && code_.bytes.size() % alignment != 0) code_.bytes += '\0';
    code_.bytes += bytes;
    return code_.bytes.size() - bytes.size();
  }

  void place_symbols(const Elf64_Shdr& table) {
    for (const Elf64_Sym& symbol : all<Elf64_Sym>(table.sh_offset, table.sh_size)) {
      const std::string name = &object_.at(sections_[table.sh_link].sh_offset + symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF && !name.empty()) {
        const std::array<std::uint64_t, 2> stub = {header_.e_machine == EM_X86_64 ? kX86Stub : kAArch64Stub, 0};
        symbols_.push_back(append({reinterpret_cast<const char*>(stub.data()), sizeof stub}, sizeof stub));
        code_.imports[name] = symbols_.back() + sizeof stub[0];
        continue;
      }
      symbols_.push_back(symbol.st_shndx < starts_.size() ? starts_[symbol.st_shndx] + symbol.st_value : 0);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const size_t number = std::stoul(name.substr(1));
      code_.entries.resize(std::max(code_.entries.size(), number + 1));
      code_.entries[number] = symbols_.back();
    }
  }

  /// Sets so many bits of the word at a place, from the `first` on.
  void patch(int64_t place, int64_t value, int bits, int first = 0) {
    const uint32_t field = static_cast<uint32_t>((int64_t{1} << bits) - 1) << first;
    uint32_t word = 0;
    std::memcpy(&word, &code_.bytes.at(place), sizeof word);
    word = (word & ~field) | (static_cast<uint32_t>(value) << first & field);
    std::memcpy(&code_.bytes[place], &word, sizeof word);
  }

  // The two processors' numbers do not overlap.
  void relocate(size_t type, int64_t place, int64_t target) {
    const auto within_page = [&](int size_bits) { patch(place, (target & 0xfff) >> size_bits, 12, 10); };
    const int64_t pages = (target >> 12) - (place >> 12);
    switch (type) {
      case R_X86_64_PC32:
      case R_X86_64_PLT32:
      case R_AARCH64_PREL32: return patch(place, target - place, 32);
      case R_AARCH64_CALL26:
      case R_AARCH64_JUMP26: return patch(place, (target - place) >> 2, 26);
      case R_AARCH64_ADR_PREL_PG_HI21: patch(place, pages, 2, 29); return patch(place, pages >> 2, 19, 5);
      case R_AARCH64_ADD_ABS_LO12_NC:
      case R_AARCH64_LDST8_ABS_LO12_NC: return within_page(0);
      case R_AARCH64_LDST16_ABS_LO12_NC: return within_page(1);
      case R_AARCH64_LDST32_ABS_LO12_NC: return within_page(2);
      case R_AARCH64_LDST64_ABS_LO12_NC: return within_page(3);
      case R_AARCH64_LDST128_ABS_LO12_NC: return within_page(4);
      default: internal_error(fmt::format("generated code has a relocation of the unknown type {}", type));
    }
  }

  std::string_view object_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<size_t> starts_;  ///< Of the sections, or 0 for one that is left out.
  std::vector<size_t> symbols_;
  MachineCode code_;
};

}  // namespace

MachineCode link(std::string_view object) { return Linker(object).finish(); }

}  // namespace ramie::detail::cpu
