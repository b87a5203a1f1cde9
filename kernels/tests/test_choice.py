"""The vectors are used on just the CPUs, and under just the kernels, that can run them."""

import pytest

from machines import emulator, output_of

NOT_RVV_1 = "the CPU's vectors are not RVV 1.0"


@pytest.mark.parametrize(
    ("cpu", "linux", "answer"),
    [
        ("VLEN 256", "today", "RVV 1.0"),
        ("VLEN 256", "no-hwprobe", "RVV 1.0"),
        ("VLEN 256", "hwprobe-no-v", NOT_RVV_1),
        ("no V", "today", "Linux reports no V extension"),
        ("no V", "no-hwprobe", "Linux reports no V extension"),
        ("NEON", "today", "NEON"),
        ("AVX2", "today", "AVX2"),
        ("no AVX2", "today", "the CPU lacks AVX2 or FMA"),
    ],
)
def test_choice(command, cpu, linux, answer):
    assert output_of(*command("test_choice", cpu), linux).splitlines()[-1] == answer


def test_the_draft_is_refused_where_only_the_cpu_can_tell(build, tmp_path):
    """qemu has no RVV 0.7.1, so the probe is changed to set a bit that 1.0 reserves.

    A CPU of the draft meets such a bit in the probe as it is.
    """
    probe = 0x0C007057  # vsetvli zero, zero, e8, m1, ta, ma
    forms = [probe | register << 7 for register in range(1, 32)]
    program = build("test_choice", "riscv64")
    code = program.read_bytes()
    read_vtype = b"\x10\xc2"
    for form in forms:
        old, new = (word.to_bytes(4, "little") for word in (form, form | 1 << 28))
        start = code.find(old)
        if start >= 0 and code[start + 6 : start + 8] == read_vtype:
            code = code[:start] + new + code[start + 4 :]
    draft = tmp_path / "draft"
    draft.write_bytes(code)
    draft.chmod(0o755)
    assert output_of(*emulator("VLEN 128"), draft, "no-hwprobe").strip() == NOT_RVV_1


@pytest.mark.parametrize("variable", ["PADDLE_RVV", "PADDLE_KERNELS"])
def test_a_variable_turns_the_vectors_off(command, variable):
    output = output_of(*command("test_choice", "VLEN 256"), env={variable: 0})
    assert output.strip() == f"{variable}=0"
