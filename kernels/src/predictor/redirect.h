// Sends a loaded library's calls of an exported function to another function.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <utility>

namespace paddle_kernels {

class Redirector {
 public:
  explicit Redirector(void* library) : library_(library) {
    dlinfo(library, RTLD_DI_LINKMAP, &map_);
  }

  // The first name that could not be found or redirected, or null.
  const char* missing() const { return missing_; }

  template <class Function>
  void Find(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (!function && !missing_) missing_ = name;
  }

  // Changes the vtables and the linkage table. `original` is set before any call can arrive.
  // A replacement may need all that was asked for before it, so nothing changes after a failure.
  template <class Function>
  void Redirect(const char* name, Function* replacement, Function*& original) {
    Find(name, original);
    if (missing_) return;
    missing_ = name;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(original) - map_->l_addr;
    const auto* symbols = Table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = Table<char>(DT_STRTAB);
    for (auto [start, bytes] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
      const auto* relocations = Table<ElfW(Rela)>(start);
      for (size_t i = 0, count = Entry(bytes) / sizeof *relocations; i < count; ++i) {
        const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
        // The library's own functions go by address, because a destructor has several names.
        const bool matches = symbol.st_shndx == SHN_UNDEF
                                 ? symbol.st_name && !std::strcmp(names + symbol.st_name, name)
                                 : symbol.st_value == offset;
        if (matches && Write(map_->l_addr + relocations[i].r_offset,
                             reinterpret_cast<uintptr_t>(replacement))) {
          missing_ = nullptr;
        }
      }
    }
  }

  // For a class with the static members `Call` and `original`.
  template <class Replacement>
  void Redirect(const char* name) {
    Redirect(name, Replacement::Call, Replacement::original);
  }

 private:
  uintptr_t Entry(int tag) const {
    const ElfW(Dyn)* entry = map_->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_un.d_val;
  }

  // glibc turns these offsets into addresses, except on RISC-V.
  template <class Row>
  const Row* Table(int tag) const {
    const uintptr_t place = Entry(tag);
    return reinterpret_cast<const Row*>(place < map_->l_addr ? place + map_->l_addr : place);
  }

  // The page stays writable, since it may also hold ordinary data.
  static bool Write(uintptr_t slot, uintptr_t value) {
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    void* first = reinterpret_cast<void*>(slot / page * page);
    if (mprotect(first, page, PROT_READ | PROT_WRITE) != 0) return false;
    *reinterpret_cast<uintptr_t*>(slot) = value;
    return true;
  }

  void* library_;
  link_map* map_ = nullptr;
  const char* missing_ = nullptr;
};

}  // namespace paddle_kernels
