// A qemu plugin that counts guest instructions. At each getsid system call it prints
// "counted INSTRUCTIONS WEIGHTED" for all that ran since the last one.
//
// The weighted count is for RISC-V: a vector instruction counts once for each register of its
// group.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Debian does not package qemu-plugin.h. This is the part of its version 1 that is needed here.
const int qemu_plugin_version = 1;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*callback)(unsigned, void*), int flags,
                                          void* data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id,
                                          void (*callback)(uint64_t, unsigned, int64_t));
size_t qemu_plugin_tb_n_insns(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t place);
const void* qemu_plugin_insn_data(const void* instruction);
size_t qemu_plugin_insn_size(const void* instruction);

// The same number on riscv64 and aarch64.
enum { GETSID = 156 };
enum { OPCODE_LOAD = 0x07, OPCODE_STORE = 0x27, OPCODE_VECTOR = 0x57 };

// qemu ends a block at each instruction that sets LMUL, so one LMUL holds all through a block.
typedef struct {
  uint64_t instructions, fixed_weight, weighing_lmul;
  // Zero if the block leaves LMUL as it was.
  uint64_t next_lmul;
} Block;

static uint64_t instructions, weighted, lmul = 1;

static unsigned bits(uint32_t word, int high, int low) {
  return word >> low & ((1u << (high - low + 1)) - 1);
}

// The encodings are those of the RISC-V "V" extension, version 1.0.
static void weigh(Block* block, uint32_t word) {
  const unsigned opcode = bits(word, 6, 0), kind = bits(word, 14, 12);
  const int is_memory =
      (opcode == OPCODE_LOAD || opcode == OPCODE_STORE) && (kind == 0 || kind > 4);
  if (opcode == OPCODE_VECTOR && kind == 7) {
    // vsetvli and vsetivli hold log2(LMUL), and vsetvl does not. A fraction counts as one register.
    const unsigned exponent = bits(word, 22, 20);
    if (bits(word, 31, 30) != 2) block->next_lmul = exponent < 4 ? 1 << exponent : 1;
    block->fixed_weight += 1;
  } else if (opcode == OPCODE_VECTOR && kind == 3 && bits(word, 31, 26) == 0x27) {
    // A move of whole registers says how many it moves. So does a load or a store of them.
    block->fixed_weight += bits(word, 19, 15) + 1;
  } else if (is_memory && bits(word, 27, 26) == 0 && bits(word, 24, 20) == 8) {
    block->fixed_weight += bits(word, 31, 29) + 1;
  } else if (is_memory || opcode == OPCODE_VECTOR) {
    block->weighing_lmul += 1;
  } else {
    block->fixed_weight += 1;
  }
}

static void on_run(unsigned cpu, void* data) {
  const Block* block = data;
  instructions += block->instructions;
  weighted += block->fixed_weight + block->weighing_lmul * lmul;
  if (block->next_lmul) lmul = block->next_lmul;
}

static void on_translation(uint64_t id, void* translated) {
  Block* block = calloc(1, sizeof(Block));
  block->instructions = qemu_plugin_tb_n_insns(translated);
  for (size_t place = 0; place < block->instructions; ++place) {
    const void* instruction = qemu_plugin_tb_get_insn(translated, place);
    uint32_t word = 0;
    memcpy(&word, qemu_plugin_insn_data(instruction), qemu_plugin_insn_size(instruction));
    weigh(block, word);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_run, 0, block);
}

static void on_system_call(uint64_t id, unsigned cpu, int64_t number) {
  if (number != GETSID) return;
  fprintf(stderr, "counted %" PRIu64 " %" PRIu64 "\n", instructions, weighted);
  instructions = weighted = 0;
}

int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}
