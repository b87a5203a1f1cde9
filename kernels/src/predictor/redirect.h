// Sends a loaded library's calls of one of its own exported functions to another function.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace paddle_kernels {

class Redirector {
 public:
  explicit Redirector(void* library) : library_(library) {
    dlinfo(library, RTLD_DI_LINKMAP, &map_);
  }

  // Changes the vtables and the linkage table. `original` is set before any call can arrive.
  template <class Function>
  void Redirect(const char* name, Function* replacement, Function*& original) const {
    original = reinterpret_cast<Function*>(dlsym(library_, name));
    if (!original) return;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(original) - map_->l_addr;
    const auto* symbols = Table<ElfW(Sym)>(DT_SYMTAB);
    for (auto [start, bytes] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
      const auto* relocations = Table<ElfW(Rela)>(start);
      for (size_t i = 0; i < Entry(bytes) / sizeof *relocations; ++i) {
        if (symbols[ELF64_R_SYM(relocations[i].r_info)].st_value == offset) {
          Write(map_->l_addr + relocations[i].r_offset, reinterpret_cast<uintptr_t>(replacement));
        }
      }
    }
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
  static void Write(uintptr_t slot, uintptr_t value) {
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    if (mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE) == 0) {
      *reinterpret_cast<uintptr_t*>(slot) = value;
    }
  }

  void* library_;
  link_map* map_ = nullptr;
};

}  // namespace paddle_kernels
